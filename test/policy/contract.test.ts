import { expect, test } from 'vitest'
import { contractHash } from '../../src/policy/contract'

const pay = { effect: 'irreversible', once: 'args.id' }
const stream = { actors: ['clerk'], contracts: { pay, twin: pay } }
const hashWith = (changes) => contractHash('payables', { ...stream, ...changes }, 'pay')
const rule = { id: 'r', that: 'true' }
const budget = { id: 'b', max: 1, per: 'run' }

test('the hash covers the names of the stream and the action', () => {
  expect(contractHash('refunds', stream, 'pay')).not.toBe(hashWith({}))
  expect(contractHash('payables', stream, 'twin')).not.toBe(hashWith({}))
})

test.each([
  { contracts: { pay: { ...pay, ask: true } } },
  { actors: ['intern'] },
  { approvers: { role: 'controller' } },
  { require: [rule] },
  { ensure: [rule] },
  { budgets: [budget] },
  { screen: { max_length: 9 } },
  { containment: 'strict' },
])('the hash changes with %j', (changes) => {
  expect(hashWith(changes)).not.toBe(hashWith({}))
})

test.each([
  { contracts: { pay: { once: 'args.id', effect: 'irreversible' } } },
  { budgets: [{ ...budget, actions: ['twin'] }] },
  { description: 'Pays suppliers.' },
])('the hash stays with %j', (changes) => {
  expect(hashWith(changes)).toBe(hashWith({}))
})
