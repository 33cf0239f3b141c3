import fc from 'fast-check'
import { expect, test } from 'vitest'
import { redact } from '../../src/policy/redact'

test.each([
  ['patient.ssn', { patient: { ssn: 1, name: 2 }, ssn: 3 }, { patient: { name: 2 }, ssn: 3 }],
  ['items.*.card', { items: [{ card: 1, id: 2 }, 'note'] }, { items: [{ id: 2 }, null] }],
  ['items.card', { items: [[{ card: 1, id: 2 }]] }, { items: [[{ id: 2 }]] }],
  ['*.card', { a: { card: 1 }, b: { id: 2 } }, { a: {}, b: { id: 2 } }],
  ['items.0', { items: [1, 2] }, { items: [null, 2] }],
  ['patient.ssn', { patient: '{"ssn": 1}' }, { patient: null }],
  ['ssn', '{"ssn": 9007199254740993}', null],
  ['rows.2024', { rows: [{ 2024: 1, 2025: 2 }] }, { rows: [{ 2025: 2 }] }],
  ['absent.path', { id: 1 }, { id: 1 }],
])('%s, from %j', (path, value, expected) => {
  expect(redact(value, [path])).toEqual(expected)
})

test('the hidden value has no effect on what is left, and the original is untouched', () => {
  const hides = (hidden, rest) => {
    const value = { rows: [{ hidden, rest }] }
    expect(redact(value, ['rows.hidden'])).toEqual({ rows: [{ rest }] })
    expect(value.rows[0].hidden).toBe(hidden)
  }
  fc.assert(fc.property(fc.jsonValue(), fc.jsonValue(), hides), { seed: 1 })
})
