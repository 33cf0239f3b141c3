import { expect, test } from 'vitest'
import { MINUTE } from '../../src/base/duration'
import { stateOf, streamWith } from './stream'

const look = { effect: 'read' }

test("a stream's require rules hold for each of its actions", () => {
  const run = streamWith({ require: [{ id: 'ours', that: 'args.ours' }], contracts: { look, list: look } }).open()
  for (const action of ['look', 'list']) {
    const states = [true, false].map((ours) => stateOf(run.propose(action, { ours })))
    expect(states).toEqual(['running', 'denied ours'])
  }
})

test("a stream's rules keep their own else and message", () => {
  const require = [{ id: 'ours', that: 'args.ours', else: 'ask', message: 'Whose is it?' }]
  const ensure = [{ id: 'found', that: 'result.found', else: 'fail', message: 'Nothing was found.' }]
  const run = streamWith({ require, ensure, contracts: { look } }).open()
  const asked = run.propose('look', { ours: false })
  const failed = run.perform(run.propose('look', { ours: true }), { found: false })
  expect([asked, failed]).toMatchObject([
    { status: 'pending', reasons: [{ message: 'Whose is it?' }] },
    { status: 'failed', reasons: [{ message: 'Nothing was found.' }] },
  ])
})

test("a contract's approvers have their own time to answer", () => {
  const approvers = { role: 'boss', ttl: '3m' }
  const { simulator, open } = streamWith({ contracts: { look: { ...look, ask: true, approvers } } })
  const run = open()
  const step = run.propose('look')
  simulator.now += 3 * MINUTE - 1
  expect(run.now(step).status).toBe('pending')
  simulator.now += 1
  expect(run.now(step).status).toBe('expired')
})

test("a contract's actors stand in place of its stream's", () => {
  const run = streamWith({ contracts: { look: { ...look, actors: ['app'] } } }).open()
  expect(stateOf(run.propose('look'))).toBe('denied role')
  expect(stateOf(run.as('app', 'propose', { action: 'look', args: {} }))).toBe('running')
})

test('a result is held to its schema', () => {
  const run = streamWith({ contracts: { look: { ...look, result: { type: 'number' } } } }).open()
  expect([7, '7'].map((result) => stateOf(run.perform(run.propose('look'), result)))).toEqual([
    'verified',
    'violated result-schema',
  ])
})

test.each([
  [undefined, 'violated ok', 'paused'],
  ['escalate', 'violated ok', 'paused'],
  ['fail', 'failed ok', 'open'],
])('a broken ensure rule with else: %s leaves the step %s and the run %s', (otherwise, step, status) => {
  const ensure = [{ id: 'ok', that: 'result.ok', else: otherwise }]
  const run = streamWith({ contracts: { look: { ...look, ensure } } }).open()
  expect([stateOf(run.perform(run.propose('look'), { ok: false })), run.status()]).toEqual([step, status])
})

test('a rollback can be ordered until `within` has passed, and no longer', () => {
  const book = { effect: 'reversible', rollback: { action: 'look', args: '{}', within: '3m' } }
  const { simulator, open } = streamWith({ contracts: { look, book } })
  const run = open()
  const [first, second] = [1, 2].map(() => run.perform(run.propose('book')).id)
  simulator.now += 3 * MINUTE - 1
  expect(run.as('boss', 'rollback', { step: first })).toMatchObject({ undoes: first })
  simulator.now += 1
  expect(run.as('boss', 'rollback', { step: second })).toBe('no-rollback')
})

test('a rollback that is only a plan is refused with that plan', () => {
  const book = { effect: 'reversible', rollback: { plan: 'Phone the hotel.' } }
  const { simulator, open } = streamWith({ contracts: { book } })
  const run = open()
  const { id: step } = run.perform(run.propose('book'))
  expect(() => simulator.call('boss', { type: 'rollback', run: run.id, step })).toThrow('Phone the hotel.')
})

test("a contract's obligations and event are on its receipts, and its obligations on its steps", () => {
  const labels = { obligations: ['tell-finance'], event: 'commit' }
  const { simulator, open } = streamWith({ contracts: { look: { ...look, ...labels } } })
  const command = { type: 'propose', run: open().id, action: 'look', args: {} }
  const { replies, entries } = simulator.decide([{ caller: { id: 'agent', key: null, environment: null }, command }])
  expect(entries).toMatchObject([{ receipt: labels }])
  expect(replies).toMatchObject([{ value: { obligations: labels.obligations } }])
})
