import { expect, onTestFinished, test, vi } from 'vitest'
import { DAY } from '../../src/base/duration'
import { dueRetirements } from '../../src/engine/runs/retire'
import { streamWith } from './stream'

const keys = {
  tags: { customer: 'input.customer' },
  rate: { max: 1e6, window: '1m' },
  contracts: { refund: { effect: 'read', tags: { order: 'args.orders', code: 'exact(args.code)' } } },
}

test('a run is found by any spelling of a tag, which no receipt and no key holds', () => {
  const { simulator, open, send } = streamWith(keys)
  const find = (tag, who = 'boss') => send(who, { type: 'listRuns', tag, limit: 10 }).items.map(({ id }) => id)
  const [untagged, first] = [open(), open({ input: { customer: ' Ann@Example.com' } })]
  simulator.now++
  const second = open({ input: { customer: 'ann@example.com' } })
  first.propose('refund', { orders: [7, 'X-1', null], code: 'aB' })
  expect(untagged.propose('refund').status).toBe('running')

  expect(find('customer:ANN@example.com')).toEqual([second.id, first.id])
  expect(['order:7', 'order:x-1', 'code:aB'].map((tag) => find(tag))).toEqual(Array(3).fill([first.id]))
  expect([find('code:ab'), find('customer:7'), find('order:7', 'runner')]).toEqual([[], [], []])
  const stored = () => [...simulator.state.scan('tag')]
  expect(JSON.stringify([stored(), simulator.entries.map(({ receipt }) => receipt)])).not.toMatch(/example/i)

  for (const run of [first, second]) run.as('app', 'halt')
  second.as('admin', 'erase')
  expect(find('customer:ann@example.com')).toEqual([first.id])
  simulator.advance(90 * DAY)
  simulator.advance(90 * DAY)
  for (const { timer } of dueRetirements(simulator.state, simulator.now, 10))
    simulator.call(null, { type: 'retire', timer, archived: true })
  expect(stored()).toEqual([])
})

test('finding a run reads as much among many as among few', () => {
  const { simulator, open, send } = streamWith(keys)
  onTestFinished(() => vi.restoreAllMocks())
  let opened = 0
  const [few, many] = [20, 200].map((runs) => {
    while (opened < runs) open({ input: { customer: opened++ } })
    const [get, scan] = [vi.spyOn(simulator.state, 'get'), vi.spyOn(simulator.state, 'scan')]
    expect(send('boss', { type: 'listRuns', tag: 'customer:3', limit: 10 }).items).toHaveLength(1)
    const reads = [get.mock.calls.length, scan.mock.calls.length]
    vi.restoreAllMocks()
    return reads
  })
  expect(many).toEqual(few)
})
