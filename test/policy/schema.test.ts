import { expect, test } from 'vitest'
import { compileSchema } from '../../src/policy/schema'

const check = (schema, value) => compileSchema(schema)(value, 'args')
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const wide = (count) => Object.fromEntries(many(count, (index) => [`k${index}`, index]))

test.each([
  [
    { properties: { id: { pattern: '^INV-' } } },
    { id: 'INV-1' },
    { id: 'x' },
    'args.id: String does not match pattern "^INV-"',
  ],
  [{ pattern: '^(a+)+$' }, 'aaa', `${'a'.repeat(60)}!`, 'pattern'],
  [{ properties: { pattern: { const: 1 } } }, { pattern: 1 }, { pattern: 2 }, 'args.pattern'],
  [{ required: ['constructor'] }, { constructor: 1 }, {}, 'constructor'],
  [{ additionalProperties: false }, {}, JSON.parse('{"__proto__": 1}'), 'args.__proto__: Not allowed.'],
  [{ multipleOf: 0.01 }, 19.99, 19.991, 'multiple'],
  [{ format: 'uri' }, 'https://example.com/', `https://example.com/${'a'.repeat(2048)}`, 'up to 2048 characters'],
  [{ format: 'date' }, '2028-02-29', '2026-02-29', 'format "date"'],
  [{ maxLength: 1 }, '😀', 'ab', 'too long'],
  [{ items: true, unevaluatedItems: false, uniqueItems: true }, [1, '1'], [{ a: 1 }, { a: 1 }], 'Duplicate'],
  [{ $defs: { n: { minimum: 1 } }, items: { $ref: '#/$defs/n' } }, [1], [1, 0], 'args.1'],
  [{ items: { additionalProperties: { minimum: 0 } } }, [wide(5000)], [{ ...wide(5000), bad: -1 }], 'args.0.bad'],
  [{ items: { type: 'string' } }, many(20_000, String), many(9, Number), 'And 4 more.'],
])('%j', (schema, good, bad, cause) => {
  expect(check(schema, good)).toBeUndefined()
  expect(check(schema, bad)).toContain(cause)
})

test('a reference to nothing is refused when compiling', () => {
  expect(() => compileSchema({ $ref: '#/$defs/gone' })).toThrow(/points at nothing/)
})

test('a schema that refers to itself forever refuses the value', () => {
  expect(check({ $ref: '#' }, 1)).toMatch(/could not be checked/)
})

/** Applies `leaf` 2^40 times. */
function doubling(leaf) {
  const level = (index) => (index === 40 ? leaf : { allOf: many(2, () => ({ $ref: `#/$defs/d${index + 1}` })) })
  return { $defs: Object.fromEntries(many(41, (index) => [`d${index}`, level(index)])), $ref: '#/$defs/d0' }
}

test.each([
  ['a number', doubling({}), 1],
  ['a long string', doubling({ minLength: 1 }), 'a'.repeat(2 ** 20)],
  ['a wide object', doubling({}), wide(50_000)],
  ['a long list', doubling({ items: true }), many(100_000, Number)],
  ['a large constant', { items: { not: { const: 'a'.repeat(100_000) } } }, many(100_000, Number)],
  ['unique items', { uniqueItems: true }, many(100_000, Number)],
])('the work limit stops a costly check of %s', (_, schema, value) => {
  expect(check(schema, value)).toMatch(/work limit/)
})

test('a long list that fits is not charged for errors because of a keyword elsewhere', () => {
  const row = {
    required: [...'abcdef'],
    properties: Object.fromEntries([...'abcdef'].map((key) => [key, { type: 'number' }])),
  }
  const rows = many(10_000, () => ({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 }))
  const schema = { properties: { rows: { items: row } }, unevaluatedProperties: false }
  expect(check(schema, { rows })).toBeUndefined()
  expect(check(schema, { rows: [...rows, {}] })).toContain('args.rows.10000')
})

test.each([
  [225_000, 0, true],
  [235_000, 0, false],
  [1600, wide(300), true],
  [1700, wide(300), false],
])('the work limit stays where it was, so old verdicts replay: %d items', (length, item, fits) => {
  expect(check({ items: { type: ['number', 'object'] } }, Array(length).fill(item)) === undefined).toBe(fits)
})

test('a `uniqueItems` that the value never reaches is charged all the same, so old denials replay', () => {
  expect(check({ properties: { tags: { uniqueItems: true } } }, { ids: Array(8000).fill(1) })).toContain('work limit')
})
