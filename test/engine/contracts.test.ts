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

test("a contract's obligations and event are on its receipts, and its obligations on its steps", () => {
  const labels = { obligations: ['tell-finance'], event: 'commit' }
  const { simulator, open } = streamWith({ contracts: { look: { ...look, ...labels } } })
  const command = { type: 'propose', run: open().id, action: 'look', args: {} }
  const { replies, entries } = simulator.decide([{ caller: { id: 'agent', key: null, environment: null }, command }])
  expect(entries).toMatchObject([{ receipt: labels }])
  expect(replies).toMatchObject([{ value: { obligations: labels.obligations } }])
})
