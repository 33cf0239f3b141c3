import { OUTBOX } from '../../src/engine/state/tables'
import { stateOf, streamWith } from './stream'

export const outside = { effect: 'irreversible', executor: { role: 'runner' } }

/** A run that has asked to pay invoice 7, which a refund of the bank's reference undoes. */
export function paying({ pay = {}, refund = {}, ...keys } = {}) {
  const rollback = { action: 'refund', args: "{'ref': result.ref}", within: '90d' }
  const contracts = { pay: { ...outside, once: 'args.id', rollback, ...pay }, refund: { ...outside, ...refund } }
  const notify = { url: 'https://hooks.example', secret: 'hooks' }
  const { simulator, open, send } = streamWith({ ttl: '1d', contracts, notify, ...keys })
  const run = open({ input: { customer: 'ann' } })
  const { id: step } = run.propose('pay', { id: 7 })
  run.as('runner', 'claim', { step })
  const on = (who, type, fields = {}) => run.as(who, type, { step, ...fields })
  const report = (result = { ref: 'r1' }) => on('runner', 'result', { result })
  const tasks = () =>
    send('boss', { type: 'inbox', limit: 10 }).items.map(({ kind, step }) => [kind, step?.action].join(' ').trim())
  const webhooks = () =>
    Array.from(simulator.state.scan(OUTBOX), ([, { body }]) => (body ? [JSON.parse(body).type] : []))
      .flat()
      .sort()
  return {
    simulator,
    run,
    open,
    on,
    report,
    tasks,
    webhooks,
    payAgain: (id = 7) => stateOf(open().propose('pay', { id })),
  }
}
