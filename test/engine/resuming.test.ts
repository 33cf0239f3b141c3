import { expect, test } from 'vitest'
import { HOUR, MINUTE } from '../../src/base/duration'
import { streamWith } from './stream'

const contracts = { pay: { effect: 'irreversible', ask: true }, look: { effect: 'read' } }
const notify = { url: 'https://example.com/hook', secret: 'hook' }

function asked(keys = {}) {
  const { simulator, open } = streamWith({ contracts, notify, approvers: { role: 'boss', ttl: '8h' }, ...keys })
  const run = open()
  const step = run.propose('pay', { amount: 9 })
  const answer = (fields) => run.as('boss', 'approval', { step: step.id, ...fields })
  const decided = () =>
    Array.from(simulator.state.scan('errand/'), ([, job]) => JSON.parse(job.body))
      .filter(({ type }) => type === 'step.decided')
      .map(({ data }) => data)
  return { simulator, run, step, answer, decided }
}

test('the args of an approved step give that step until it is claimed', () => {
  const { run, step, answer, decided } = asked()
  answer({ decision: 'approve' })
  expect(decided()).toMatchObject([{ step: step.id, status: 'allowed' }])
  expect(run.propose('pay', { amount: 9 })).toMatchObject({ id: step.id, status: 'allowed' })
  expect(run.propose('pay', { amount: 8 }).status).toBe('pending')
  run.as('agent', 'claim', { step: step.id })
  const again = run.propose('pay', { amount: 9 })
  expect([again.status, again.id === step.id]).toEqual(['pending', false])
})

test("the approver's args lead to an edit, and the first args ask anew", () => {
  const { run, step, answer, decided } = asked()
  const edit = answer({ decision: 'edit', args: { amount: 5 } })
  expect(decided()).toMatchObject([{ step: edit.id, replaces: step.id, status: 'allowed' }])
  expect(run.propose('pay', { amount: 9 })).toMatchObject({ status: 'pending' })
  expect(run.propose('pay', { amount: 5 })).toMatchObject({ id: edit.id, status: 'allowed' })
})

test.each([
  ['a rejection', ({ answer }) => answer({ decision: 'reject' }), ['denied']],
  ['an expiry', ({ simulator }) => simulator.advance(8 * HOUR), ['expired']],
  ["a supervisor's cancelling", ({ run, step }) => run.as('boss', 'cancel', { step: step.id }), ['cancelled']],
  ["the proposer's own cancelling", ({ run, step }) => run.as('agent', 'cancel', { step: step.id }), []],
  ["the run's end", ({ run }) => run.as('boss', 'halt'), []],
])('step.decided after %s', (_, happen, statuses) => {
  const world = asked()
  happen(world)
  expect(world.decided().map(({ status }) => status)).toEqual(statuses)
})

test('step.decided waits for the quorum', () => {
  const { answer, decided } = asked({ approvers: { role: 'boss', quorum: 2 } })
  expect([answer({ decision: 'approve' }).status, decided()]).toEqual(['pending', []])
})

test("an approved step can be claimed for the approvers' ttl, while the run's clock stands still", () => {
  const { simulator, run, step, answer } = asked({ ttl: '10m', idle: '5m' })
  simulator.advance(2 * HOUR)
  answer({ decision: 'approve' })
  simulator.advance(7 * HOUR)
  expect(run.perform(run.as('agent', 'claim', { step: step.id })).status).toBe('verified')
  simulator.advance(4 * MINUTE)
  expect(run.status()).toBe('open')
  simulator.advance(2 * MINUTE)
  expect(run.status()).toBe('expired')
})

test('an approved step that nobody claims expires, and the clock goes on', () => {
  const { simulator, run, step, answer } = asked()
  answer({ decision: 'approve' })
  simulator.advance(8 * HOUR)
  expect(run.now(step).status).toBe('expired')
  simulator.advance(HOUR)
  expect(run.status()).toBe('expired')
})

test('a tool call has one step, which only a claim starts', () => {
  const { run } = asked()
  const call = (args = {}) => run.as('agent', 'propose', { action: 'look', args, tool_call: 'c1' })
  const listed = (who) => run.as(who, 'listSteps', { toolCall: 'c1', limit: 9 }).items.map(({ id }) => id)
  expect(listed('agent')).toEqual([])
  const { id, status } = call()
  expect([status, listed('agent'), listed('app')]).toEqual(['allowed', [id], []])
  const claimed = run.as('agent', 'claim', { step: id })
  expect(call()).toMatchObject({ id, status: 'running', waited: true })
  run.perform(claimed, { found: 1 })
  expect(call()).toMatchObject({ id, status: 'verified', result: { found: 1 } })
  expect(call({ other: true })).toBe('idempotency-mismatch')
})
