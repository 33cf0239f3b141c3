import { expect, test } from 'vitest'
import { checkPolicy } from '../../../src/authoring/check'
import { MAX_PER_SEVERITY } from '../../../src/authoring/check/report'
import { LIMITS } from '../../../src/base/limits'
import { codesIn, errorsIn, withContract, withStream } from './policies'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const errorCodes = (source) => errorsIn(source).map(({ code }) => code)

test('nesting is accepted up to the depth limit, written out or through aliases', () => {
  const nested = (depth, inner = '') => '['.repeat(depth) + inner + ']'.repeat(depth)
  // The schema is the sixth level of the policy.
  const room = LIMITS.jsonDepth - 6
  expect(errorCodes(withContract(`args: { default: ${nested(room)} }`))).toEqual([])
  expect(errorCodes(withContract(`args: { default: ${nested(room + 1)} }`))).toEqual(['too-deep'])
  expect(errorCodes(withContract(`args: { default: &a ${nested(room)}, examples: [*a] }`))).toEqual(['too-deep'])
  expect(errorCodes('['.repeat(200_000))).toEqual(['too-deep'])
  expect(errorCodes('- '.repeat(200_000))).toEqual(['too-deep'])
})

test('aliases that multiply are refused', () => {
  const doubling = (levels) =>
    withContract(`args: { default: [&a0 x, ${times(levels, (n) => `&a${n + 1} [*a${n}, *a${n}]`)}] }`)
  expect(errorCodes(doubling(8))).toEqual([])
  expect(errorCodes(doubling(40))).toContain('too-large')
})

test('an expression too deep for a stack is refused', () => {
  expect(errorCodes(withContract(`once: ${'('.repeat(1500)}1${')'.repeat(1500)}`))).toEqual(['cel-syntax'])
  expect(errorCodes(withContract(`once: 1${'+1'.repeat(1500)}`))).toEqual(['cel-syntax'])
})

test('short patterns that compile to long programs are bounded in total', () => {
  const patterns = (count) =>
    withContract(`args: { anyOf: [${times(count, (n) => `{ pattern: '${n}a{1000}b{1000}c{1000}d{1000}' }`)}] }`)
  expect(errorCodes(patterns(2))).toEqual([])
  expect(errorCodes(patterns(2000))).toEqual(['too-large'])
})

test('findings are capped, and the list says so', () => {
  const unknownKeys = (count) => codesIn(withContract(times(count, (n) => `key${n}: 1`).join('\n')))
  expect(unknownKeys(MAX_PER_SEVERITY)).not.toContain('incomplete')
  expect(unknownKeys(5000)).toEqual([...times(MAX_PER_SEVERITY, () => 'unknown-key'), 'incomplete'])
})

test('a chain of 1,000 contracts is followed to its end', () => {
  const link = (n) => `  a${n}: { effect: read, require: [{ id: r, that: "count('a${(n + 1) % 1000}') > 0" }] }`
  const [cycle, ...rest] = errorsIn(withStream(`contracts:\n${times(1000, link).join('\n')}`))
  expect(cycle.code).toBe('prerequisite-cycle')
  expect(cycle.example.length).toBeLessThan(30)
  expect(rest).toEqual([])
})

test('a search that would be quadratic stops, says so, and still finds a missing human path', () => {
  const rules = times(600, (n) => `  - { id: r${n}, that: args.n != ${n} }`).join('\n')
  const contracts = times(600, (n) => `  a${n}: { effect: ${n < 599 ? 'read' : 'irreversible'} }`).join('\n')
  const { findings } = checkPolicy(withStream(`require:\n${rules}\ncontracts:\n${contracts}`))
  expect(findings.map(({ code }) => code)).toEqual(expect.arrayContaining(['no-human-path', 'incomplete']))
})

test('a fault in the analyser refuses the policy instead of throwing', () => {
  expect(checkPolicy(undefined)).toMatchObject({ document: undefined, findings: [{ code: 'check-failed' }] })
})

test('more values, or more CEL, than an isolate could hold is refused', () => {
  expect(errorCodes(withContract(`args: { enum: [${'0,'.repeat(120_000)}] }`))).toEqual(['too-large'])
  const learn = times(61, (n) => `f${n}: '[${n}${',1'.repeat(2000)}]'`)
  expect(errorCodes(withContract(`learn: { ${learn} }`))).toEqual(['too-large'])
})

test('an error that repeats through the whole text is reported a few times', () => {
  expect(errorsIn(`[\n${'"a" "b",\n'.repeat(5000)}]`)).toHaveLength(100)
})
