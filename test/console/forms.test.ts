import { describe, expect, test } from 'vitest'
import { Problem } from '../../src/base/problem'
import { changesBetween } from '../../src/console/ui/changes'
import { inWords } from '../../src/console/ui/refusal'
import { fieldsOf, valueIn } from '../../src/console/ui/schema-fields'

const leavesOf = (field) => ('members' in field ? field.members.flatMap(leavesOf) : [field])

/** The value after typing into the fields at these paths. */
function filled(schema, value, typed: Record<string, string>) {
  const root = fieldsOf(schema, value)
  const form = leavesOf(root).map(({ path, input, initial }) => [input, typed[path.join('.')] ?? initial])
  return valueIn(root, Object.fromEntries(form))
}

describe('a form from a schema', () => {
  const ORDER = {
    type: 'object',
    required: ['lines'],
    properties: {
      lines: { type: 'array', items: { $ref: '#/$defs/line' } },
      speed: { enum: ['slow', 'fast'] },
      gift: { anyOf: [{ type: 'boolean' }, { type: 'null' }] },
      memo: { type: 'string' },
    },
    $defs: { line: { properties: { sku: { type: 'string' }, count: { type: 'integer' } } } },
  }
  const LINE = { sku: '7', count: 1 }

  test('changes only what was typed, and each value keeps its type', () => {
    const value = { id: '7', amount: 10, blank: '', none: null, empty: {}, to: ['x', ''], odd: 'a\r\u202e' }
    expect(filled(true, value, {})).toEqual(value)
    expect(filled(true, value, { id: '8', amount: ' 12.5', 'to.0': '1' })).toEqual({
      ...value,
      id: '8',
      amount: 12.5,
      to: ['1', ''],
    })
  })

  test('adds what the schema offers, and leaves out what was emptied', () => {
    const typed = { 'lines.1.sku': '8', 'lines.1.count': '2', speed: '"fast"', gift: 'false', memo: '' }
    expect(filled(ORDER, { lines: [LINE], memo: 'Hello' }, typed)).toEqual({
      lines: [LINE, { sku: '8', count: 2 }],
      speed: 'fast',
      gift: false,
    })
    expect(filled(ORDER, { lines: [LINE] }, { 'lines.0.sku': '', 'lines.0.count': '' })).toEqual({ lines: [] })
    expect(filled(ORDER, undefined, {})).toBeUndefined()
  })

  test('ends, though the schema refers to itself or the value is long', () => {
    expect(leavesOf(fieldsOf({ properties: { next: { $ref: '#' } } }, undefined))).toHaveLength(1)
    expect(leavesOf(fieldsOf({ $ref: '#' }, undefined))).toHaveLength(1)
    expect(leavesOf(fieldsOf(true, { ids: Array(5000).fill(1) }))).toHaveLength(1)
  })

  test.each([
    ['2.400', 'Write 2400 or 2.4.'],
    ['2,400', 'Write 2400 or 2.4.'],
    ['-12.125', 'Write -12125 or -12.1250.'],
    ['1.500.000', 'no grouping'],
    ['2,4', 'no grouping'],
    ['"2"', 'no grouping'],
    ['9007199254740993', 'more digits'],
  ])('does not guess at the number %s', (amount, advice) => {
    expect(() => filled(true, { amount: 1 }, { amount })).toThrow(advice)
  })

  test.each(['2400', '2.4', '0.125', '12.1250', '1234.567'])('takes the number %s', (amount) => {
    expect(filled(true, { amount: 1 }, { amount })).toEqual({ amount: Number(amount) })
  })
})

test('old against new names each place that differs, and no other', () => {
  const before = { amount: 1, to: { iban: 'A', name: 'N' }, cc: ['x'], gone: null }
  const after = { to: { name: 'N', iban: 'B' }, amount: '1', cc: ['x', 'y'], constructor: 0 }
  expect(changesBetween(before, after).map(({ path, before, after }) => [path.join('.'), before, after])).toEqual([
    ['amount', 1, '1'],
    ['to.iban', 'A', 'B'],
    ['cc', ['x'], ['x', 'y']],
    ['gone', null, undefined],
    ['constructor', undefined, 0],
  ])
})

test("a refusal names no field of the API's", () => {
  const problem = new Problem('halt-required', 'Activate with halt_open_runs: true.', { limits: ['cap'] })
  expect(inWords(problem)).toBe('Open runs would not honour cap. To go ahead, tick the box that halts them.')
})
