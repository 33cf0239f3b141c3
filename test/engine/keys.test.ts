import { expect, test } from 'vitest'
import { sha256 } from '../../src/base/hash'
import { outside } from './payment'
import { stateOf, streamWith } from './stream'

const onceBy = (once: string) => streamWith({ contracts: { pay: { ...outside, once } } })
const CAP = { id: 'cap', sum: 'args.amount', max: 100, per: 'stream', key: 'args.id', window: '1h' }
const capped = (keys = {}) => streamWith({ contracts: { pay: outside }, budgets: [{ ...CAP, ...keys }] })
const pay = (stream, id, amount = 60) => stateOf(stream.open().propose('pay', { id, amount }))

test.each([
  ['A1', 'a1'],
  ['A1', ' A1\u00A0\n'],
  ['A1', 'Ａ１'],
  ['A1', 'A\u200B1'],
  ['INV-7', 'inv\u20117'],
  ['INV-7', 'INV–7'],
  ['José', 'JOSE\u0301'],
  ['Straße', 'STRASSE'],
  [
    ['A', 7],
    ['a ', '7'],
  ],
  [{ order: 'A1' }, { order: 'a1' }],
])('%j and %j are one key, unless it is exact', (first, second) => {
  const twice = (stream) => [pay(stream, first), pay(stream, second)]
  expect(twice(onceBy('args.id'))).toEqual(['allowed', 'denied once'])
  expect(twice(capped())).toEqual(['allowed', 'denied cap'])
  expect(twice(onceBy('exact(args.id)'))).toEqual(['allowed', 'allowed'])
  expect(twice(capped({ key: 'exact(args.id)' }))).toEqual(['allowed', 'allowed'])
})

test('different names stay different, and exact covers only its own item of a list', () => {
  const folded = onceBy('args.id')
  expect(['A1', 'A 1', 'A-1', 'Á1'].map((id) => pay(folded, id))).toEqual(Array(4).fill('allowed'))
  const mixed = onceBy('[exact(args.id[0]), args.id[1]]')
  expect(['ab', 'Ab', 'aB'].map((id) => pay(mixed, [...id]))).toEqual(['allowed', 'allowed', 'denied once'])
})

test('a map is one key whatever the order of its members, and whether its numbers are text', () => {
  for (const stream of [onceBy('args.id'), onceBy('args.id.map(name, args.id[name])')])
    expect([pay(stream, { a: 7, b: 8 }), pay(stream, { b: '8', a: 7 })]).toEqual(['allowed', 'denied once'])
})

const storedAccount = (name: string, key: string) => `ledger/${name}/all/${sha256(key).slice(0, 32)}/`

test('a total that was stored under an unfolded key adds to the new one, until it lapses', () => {
  const stream = capped()
  const { state, now } = stream.simulator
  state.put(storedAccount('budget/cap', 'Ann'), { total: '60', spent: [[now, now, '60']] })
  expect([41, 30, 11].map((amount) => pay(stream, 'Ann', amount))).toEqual(['denied cap', 'allowed', 'denied cap'])
  stream.simulator.now += 3_600_000
  expect(pay(stream, 'Ann', 70)).toBe('allowed')
})

test('a renamed action and budget go on with the accounts of their first names', () => {
  const before = streamWith({ contracts: { send: { ...outside, once: 'args.id' } }, budgets: [{ ...CAP, id: 'old' }] })
  before.open().propose('send', { id: 'A1', amount: 60 })
  const contracts = { pay: { ...outside, once: 'args.id', renamed_from: 'send' } }
  const after = streamWith({ contracts, budgets: [{ ...CAP, renamed_from: 'old' }] })
  for (const [key, value] of before.simulator.state.scan('ledger/')) after.simulator.state.put(key, value)
  expect(pay(after, 'A1')).toBe('denied cap once')
  expect(after.send('admin', { type: 'activity' }).budgets).toMatchObject([{ id: 'cap', used: '60' }])
})
