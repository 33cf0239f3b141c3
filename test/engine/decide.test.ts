import { expect, test } from 'vitest'
import { DAY } from '../../src/base/duration'
import { decide, overdueCalls } from '../../src/engine/decide'
import { NOT_LOADED } from '../../src/engine/directory'
import { streamWith } from './stream'

function scene(pay, overrides = {}) {
  const { simulator, open } = streamWith({ contracts: { pay: { effect: 'irreversible', ...pay } } })
  const run = open()
  const directory = {
    tenant: simulator.tenant,
    policy: () => simulator.policy,
    principal: (id) => simulator.principals.get(id),
    grants: () => [],
    ...overrides,
  }
  const world = { log: simulator.log, now: simulator.now, directory, kid: '', random: () => '' }
  const call = (command) => ({ caller: { id: 'agent', key: null }, command: { run: run.id, ...command } })
  return { simulator, run, world, call }
}

test.each([
  ['policy', 1],
  ['principal', 'agent'],
  ['grants', 'agent'],
])('nothing is decided while the %s that a call needs is not loaded', (kind, id) => {
  const pay = { require: [{ id: 'granted', that: 'false', else: 'grant' }] }
  const { simulator, world, call } = scene(pay, { [kind]: () => NOT_LOADED })
  const calls = [call({ type: 'propose', action: 'pay', args: {} })]
  expect(decide(simulator.state, simulator.head, world, calls)).toEqual({ missing: [{ kind, id }] })
})

test('a query changes nothing, and the deadlines that it should see are calls of their own', () => {
  const { simulator, run, world, call } = scene({})
  const later = { ...world, now: world.now + 365 * DAY }
  const calls = [call({ type: 'getRun' })]
  const { changes, entries } = decide(simulator.state, simulator.head, later, calls)
  expect([changes.writes.size, changes.cleared, entries]).toEqual([0, [], []])

  expect(overdueCalls(simulator.state, world, calls)).toEqual([])
  const overdue = overdueCalls(simulator.state, later, [...calls, ...calls])
  expect(overdue).toEqual([{ caller: null, command: { type: 'sweep', run: run.id } }])
  expect(decide(simulator.state, simulator.head, later, [...overdue, ...calls]).replies[1].value.status).toBe('expired')
})
