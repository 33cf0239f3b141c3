import { expect, test, vi } from 'vitest'
import { DAY } from '../../src/base/duration'
import { dueRetirements } from '../../src/engine/runs/retire'
import { topicsOf } from '../../src/engine/tasks'
import { paying } from './payment'
import { streamWith } from './stream'
import { VARIED, walk } from './walk'

/** How many rows `work` reads. */
function rowsRead({ state }, work) {
  const scan = state.scan.bind(state)
  let scanned = 0
  const get = vi.spyOn(state, 'get')
  vi.spyOn(state, 'scan').mockImplementation(function* (...range) {
    for (const row of scan(...range)) if (++scanned) yield row
  })
  work()
  const count = scanned + get.mock.calls.length
  vi.restoreAllMocks()
  return count
}

const rowsUnder = ({ state }, prefix) =>
  new Map(Array.from(state.scan(prefix), ([key, row]) => [key.slice(prefix.length), row]))

test('an empty inbox reads none of the steps that can be rolled back', () => {
  const { simulator, run, report, tasks } = paying()
  const read = () => rowsRead(simulator, () => expect(tasks()).toEqual([]))
  const before = read()
  report()
  for (let id = 100; id < 300; id++) run.perform(run.propose('pay', { id }), { ref: id })
  expect(rowsUnder(simulator, 'watch/').size).toBe(201)
  expect(read()).toBe(before)
})

test("a rule that reads a fact's size reads none of its keys, and done still rests on them all", () => {
  const note = { effect: 'read', executor: { role: 'runner' }, learn: { seen: 'result' } }
  const count = { effect: 'read', require: [{ id: 'size', that: 'size(facts.seen) == args.size' }] }
  const { simulator, open } = streamWith({
    contracts: { note, count },
    done: [{ id: 'many', that: 'size(facts.seen) > 1' }],
  })
  const run = open()
  const notes = []
  function readAt(size) {
    notes.push(
      run.perform(
        run.propose('note'),
        Array.from({ length: size }, (_, key) => key),
      ),
    )
    return rowsRead(simulator, () => notes.push(run.propose('count', { size })))
  }
  expect(readAt(2000)).toBe(readAt(2001))
  expect(notes.map(({ status }) => status)).toEqual(['verified', 'running', 'verified', 'running'])
  for (const step of [notes[1], notes[3]]) run.perform(step)
  expect(run.as('agent', 'complete').accepted).toBe(true)
  expect(simulator.entries.at(-1).receipt.evidence[0].receipts).toContain(notes[2].receipt)
})

test('the tasks are the open items that wait for someone, under a topic of everyone who can do them', () => {
  const kinds = new Set()
  for (let seed = 0; seed < 30; seed++) {
    const stream = streamWith(VARIED)
    const { simulator } = stream
    for (const _ of walk(stream, seed, 40)) {
      const waiting = [...rowsUnder(simulator, 'watch/')].filter(([, { task }]) => task)
      const tasks = [...rowsUnder(simulator, 'task/')]
      expect(tasks.map(([key, { topics: _, ...item }]) => [key, item])).toEqual(waiting)
      for (const [, { task, topics, step, run }] of tasks) {
        const { action } = step ? stream.send('boss', { type: 'getStep', run, step }) : {}
        const role = { claim: 'runner', verify: VARIED.contracts[action]?.verifier?.role }[task] ?? 'boss'
        const own = topicsOf({ id: 'agent', roles: [role] }, task)
        expect(
          own.some((topic) => topics.includes(topic)),
          `${task} ${action}`,
        ).toBe(true)
        kinds.add(task)
      }
    }
  }
  expect([...kinds].sort()).toEqual(['approve', 'claim', 'escalation', 'resolve', 'verify'])
})

test('a run is not retired while a step of it can be rolled back', () => {
  const { simulator, run, report } = paying({ retain: '2d' })
  report()
  run.as('boss', 'halt')
  function retiresAfter(days) {
    simulator.advance(days * DAY)
    const [{ timer, run: row }] = dueRetirements(simulator.state, simulator.now, 10)
    return simulator.decide([{ caller: null, command: { type: 'retire', timer, archived: !!row } }]).replies[0].value
  }
  expect([retiresAfter(3), retiresAfter(80), retiresAfter(60)]).toEqual([false, false, true])
  expect(Array.from(simulator.state.scan(''), ([key]) => key).filter((key) => key.includes(run.id))).toEqual([])
})
