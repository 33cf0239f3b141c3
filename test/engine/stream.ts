import { lostFrom } from '../../src/engine/recovery/lost'
import { Simulator } from '../../src/offline/simulator'
import { Policy } from '../../src/policy/compile'

const CAST = {
  agent: ['agent', 'agent'],
  app: ['service', 'app'],
  runner: ['service', 'runner'],
  checker: ['service', 'checker'],
  boss: ['human', 'boss'],
  admin: ['human', 'admin'],
}

/** The engine in memory on one stream with these keys. Each principal is named for its role. */
export function streamWith(keys) {
  const stream = { openers: ['app'], actors: ['agent'], supervisors: ['boss'], approvers: { role: 'boss' }, ...keys }
  const policy = new Policy({ version: 1, streams: { work: stream } })
  const simulator = new Simulator(policy, { stream: 'work', shard: 0 }, Date.UTC(2026, 0, 1))
  for (const [id, [kind, ...roles]] of Object.entries(CAST)) simulator.addPrincipal({ id, kind, roles })

  /** Gives the reply, or the code of its problem. */
  function send(who: string, command) {
    const [reply] = simulator.decide([{ caller: { id: who, key: null, environment: null }, command }]).replies
    return 'problem' in reply ? reply.problem.code : reply.value
  }

  function open(opening = {}) {
    const run = send('app', { type: 'open', stream: 'work', origin: '', participants: ['agent'], ...opening })
    const as = (who: string, type: string, fields = {}) => send(who, { type, run: run.id, ...fields })
    const propose = (action: string, args = {}) => as('agent', 'propose', { action, args })
    function perform(step, result = {}) {
      const executor = step.status === 'running' ? 'agent' : 'runner'
      if (executor === 'runner') as(executor, 'claim', { step: step.id })
      return as(executor, 'result', { step: step.id, result })
    }
    const now = (step) => as('boss', 'getStep', { step: step.id })
    return { ...run, as, propose, perform, now, status: () => as('boss', 'getRun').status }
  }

  return { simulator, send, open }
}

/** Brings a stream that stopped early up to the whole one, from receipts and, unless they are gone, payloads. */
export function recover({ simulator }, whole, { payloads = true } = {}) {
  const entries = whole.simulator.entries.slice(simulator.entries.length)
  const lost = entries.map(({ receipt, payload }) => lostFrom(receipt, payloads ? payload?.value : undefined))
  Object.assign(simulator, { now: whole.simulator.now, head: whole.simulator.head })
  simulator.call(null, { type: 'absorb', lost })
  simulator.call('admin', { type: 'haltRecovered' })
  return lost
}

export { stateOf } from '../http/treasury'
