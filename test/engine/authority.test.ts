import { expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { Draft } from '../../src/engine/state/store'
import { tally } from '../../src/receipts/tally'
import { outside, paying } from './payment'
import { stateOf, streamWith } from './stream'

function asking(approvers = {}) {
  const pay = { ...outside, ask: true, require: [{ id: 'positive', that: 'args.n > 0' }] }
  const budgets = [{ id: 'total', sum: 'args.n', max: 100, per: 'stream' }]
  const { simulator, open, send } = streamWith({
    contracts: { pay },
    budgets,
    approvers: { role: 'boss', ...approvers },
  })
  const run = open()
  const approve = (id, key, { id: step }) =>
    simulator.call({ id, key, environment: null }, { type: 'approval', run: run.id, step, decision: 'approve' })
  const revoke = (key) => simulator.addPrincipal({ id: 'boss', kind: 'human', roles: ['boss'], revokedKeys: [key] })
  return { simulator, run, send, approve, revoke, receipt: () => simulator.entries.at(-1).receipt }
}

test('an approval that a budget denies names the budget, its key and what was asked', () => {
  const { run, approve, receipt } = asking()
  const steps = [run.propose('pay', { n: 60 }), run.propose('pay', { n: 61 })]
  approve('boss', 'k1', steps[0])
  expect(receipt()).toMatchObject({ verdict: 'allow', rules: ['ask'], asked: ['ask'], key: 'k1' })
  approve('boss', 'k1', steps[1])
  expect(receipt()).toMatchObject({ verdict: 'deny', rules: ['ask', 'total'], asked: ['ask'] })
  expect(tally(receipt()).filter(([metric]) => metric === 'ended_by_rule')).toEqual([['ended_by_rule', 'ask', 1]])
})

test.each([[{ n: -1 }], [{ n: 101 }], [{}]])('an edit to %j is refused, and the request still waits', (args) => {
  const { run, simulator } = asking()
  const step = run.propose('pay', { n: 60 })
  const { size } = simulator.head
  expect(run.as('boss', 'approval', { step: step.id, decision: 'edit', args })).toBe('edit-denied')
  expect([run.now(step).status, simulator.head.size]).toEqual(['pending', size])
  expect(run.as('boss', 'approval', { step: step.id, decision: 'edit', args: { n: 5 } }).status).toBe('allowed')
})

test('an approval lapses with the key that it was given with', () => {
  const { run, approve, revoke } = asking()
  const step = run.propose('pay', { n: 1 })
  approve('boss', 'k1', step)
  revoke('k1')
  expect([run.as('runner', 'claim', { step: step.id }), run.now(step).status]).toEqual(['no-longer-allowed', 'pending'])
  expect(approve('boss', 'k2', step).status).toBe('allowed')
})

test('whoever approved with a revoked key is asked again, and counts once', () => {
  const { run, send, approve, revoke } = asking({ quorum: 2 })
  const step = run.propose('pay', { n: 1 })
  approve('boss', 'k1', step)
  const inbox = () => send('boss', { type: 'inbox', limit: 10 }).items.length
  expect(inbox()).toBe(0)
  revoke('k1')
  expect(inbox()).toBe(1)
  expect(approve('boss', 'k2', step)).toMatchObject({ status: 'pending', approved_by: ['boss'] })
})

const monitor = (then) => ({ id: 'probing', denials: 1, window: '1m', then })

test('nothing that a suspended agent proposes pauses or ends its run', () => {
  const { simulator, open } = streamWith({ contracts: { pay: outside }, monitors: [monitor('halt')] })
  const run = open()
  simulator.addPrincipal({ id: 'agent', kind: 'agent', roles: ['agent'], status: 'suspended' })
  const steps = [run.as('agent', 'propose', { action: 'pay', args: {}, contract: 'other' }), run.propose('unheard-of')]
  expect([...steps.map(stateOf), run.status()]).toEqual(['denied suspended', 'denied suspended', 'open'])
})

test("a monitor's suspension is announced as one, since the run stays open", () => {
  const { run, webhooks } = paying({ monitors: [monitor('suspend')] })
  run.propose('unheard-of')
  expect([webhooks(), run.status()]).toEqual([['principal.suspended'], 'open'])
})

test('a read that is never reported has failed, and its late result reopens nothing', () => {
  const { simulator, open } = streamWith({ ttl: '1d', contracts: { look: { effect: 'read' } } })
  const run = open()
  const step = run.propose('look')
  simulator.advance(HOUR)
  expect(stateOf(run.now(step))).toBe('failed timeout')
  expect([run.perform(step).status, run.status()]).toEqual(['failed', 'open'])
  expect(run.as('agent', 'complete').accepted).toBe(true)
})

test('ending a run neither reads nor rewrites large args, and keeps only those of unknown steps', () => {
  const { simulator, open } = streamWith({ contracts: { now: { effect: 'reversible' }, later: outside } })
  const run = open()
  const [kept, erased] = ['k'.repeat(5000), 'e'.repeat(5000)]
  const [running] = [run.propose('now', { kept }), run.propose('later', { erased })]
  const read = []
  const get = (key) => read[read.push(Draft.prototype.get.call(simulator.state, key)) - 1]
  Object.assign(simulator.state, { get })
  const { changes } = simulator.decide([
    { caller: { id: 'boss', key: null, environment: null }, command: { type: 'halt', run: run.id } },
  ])
  expect(JSON.stringify([read, [...changes.writes]])).not.toMatch(/kkkk|eeee/)
  const stored = () => JSON.stringify([...simulator.state.scan('')])
  expect([run.now(running).args, stored().includes(erased)]).toEqual([{ kept }, false])
  run.as('boss', 'resolve', { step: running.id, outcome: 'failed' })
  expect(stored()).not.toContain(kept)
})
