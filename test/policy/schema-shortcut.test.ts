import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileSchema } from '../../src/policy/schema'
import { compileShortcut } from '../../src/policy/schema-shortcut'

const KEYS = ['a', 'b', 'constructor', '__proto__']
const key = fc.constantFrom(...KEYS)
const bound = fc.constantFrom(-1, 0, 1, 1.5, 2)
const scalar = fc.oneof(bound, fc.constantFrom(null, true, false, '', 'a', 'ab', '😀', '1', '2028-02-29'))
const type = fc.constantFrom('object', 'array', 'string', 'number', 'integer', 'boolean', 'null')
const mapOf = (member) => fc.array(fc.tuple(key, member), { maxLength: 3 }).map(Object.fromEntries)

const { value, schema } = fc.letrec((tie) => {
  const depth = { maxDepth: 3 }
  const keywords = {
    type: fc.oneof(type, fc.array(type, { minLength: 1, maxLength: 3 })),
    const: tie('value'),
    enum: fc.array(tie('value'), { minLength: 1, maxLength: 4 }),
    ...Object.fromEntries(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map((name) => [name, bound])),
    ...Object.fromEntries(['minLength', 'maxLength', 'minItems', 'maxItems'].map((name) => [name, fc.nat(2)])),
    pattern: fc.constantFrom('^a', 'b$'),
    format: fc.constant('date'),
    required: fc.uniqueArray(key, { maxLength: 2 }),
    properties: mapOf(tie('schema')),
    additionalProperties: tie('schema'),
    items: tie('schema'),
    allOf: fc.array(tie('schema'), { minLength: 1, maxLength: 2 }),
    // Two that it does not know, one of which changes what `items` means.
    prefixItems: fc.array(tie('schema'), { minLength: 1, maxLength: 1 }),
    not: tie('schema'),
  }
  const keyword = fc.oneof(...Object.entries(keywords).map(([name, given]) => fc.tuple(fc.constant(name), given)))
  return {
    value: fc.oneof(depth, scalar, fc.array(tie('value'), { maxLength: 3 }), mapOf(tie('value'))),
    schema: fc.oneof(depth, fc.boolean(), {
      arbitrary: fc.array(keyword, { maxLength: 3 }).map(Object.fromEntries),
      weight: 9,
    }),
  }
})

const passes = (given, instance) => compileSchema(given)(instance, 'args') === undefined
/** The shortcut does not know `anyOf`. */
const passesLibrary = (given, instance) => passes({ anyOf: [given] }, instance)

test('the shortcut passes nothing that the library refuses', () => {
  const agree = (given, instances) => instances.every((each) => passes(given, each) === passesLibrary(given, each))
  fc.assert(fc.property(schema, fc.array(value, { minLength: 8 }), agree), { seed: 1, numRuns: 3000 })
})

test('it passes a plain value by itself, and leaves a keyword that it does not know to the library', () => {
  const payment = { type: 'object', required: ['amount'], properties: { amount: { type: 'number', minimum: 1 } } }
  expect(compileShortcut(payment, () => {})({ amount: 2 })).toBe(true)
  expect(compileShortcut({ ...payment, maxProperties: 9 }, () => {})({ amount: 2 })).toBe(false)
})

const wide = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`k${index}`, 0]))

test.each([
  [225_000, 0, true],
  [235_000, 0, false],
  [1600, wide, true],
  [1700, wide, false],
])('it meets the work limit where the library does: %d items', (length, item, fits) => {
  const given = { items: { type: ['number', 'object'] } }
  const list = Array(length).fill(item)
  expect([passes(given, list), passesLibrary(given, list)]).toEqual([fits, fits])
})

test('a `uniqueItems` that the value never reaches is charged all the same, so old denials replay', () => {
  const given = { properties: { tags: { uniqueItems: true } } }
  const args = { ids: Array(8000).fill(1) }
  expect([passes(given, args), passesLibrary(given, args)]).toEqual([false, false])
})
