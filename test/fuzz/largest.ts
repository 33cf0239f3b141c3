// Run under a cap on the heap, which the local Workers runtime does not have. It exits with an error if it fails.
import assert from 'node:assert/strict'
import { checkPolicy } from '../../src/authoring/check'
import { parseJson } from '../../src/base/json'
import { LIMITS } from '../../src/base/limits'
import { compileSchema } from '../../src/policy/schema'
import { streamWith } from '../engine/stream'

const filled = (piece: string) => piece.repeat((LIMITS.bodyBytes - 200) / Buffer.byteLength(piece))

for (const piece of ['[', '- ', 'a: b\n', '- {}\n', '? ', '"a" ', '#\n', '\n', '&a ', '- *a\n', '---\n', '...\n']) {
  const { findings } = checkPolicy(filled(piece))
  assert.ok(findings.some(({ severity }) => severity === 'error'))
  assert.ok(findings.every(({ code }) => code !== 'check-failed'))
}

assert.throws(() => parseJson(filled('[')))

const TEXTS = ['a', 'a.', '://', '&#46;', 'www.', '™', '%2e', '1,'].map((piece) => JSON.stringify(filled(piece)))
const LISTS = ['0,', '[],', '{},', '"a",', '{"a":{}},'].map((piece) => `[${filled(piece)}0]`)
const RULES = [
  ["hosts(args.x) == ['b.co']", TEXTS],
  ['said(args.x)', TEXTS],
  ["args.x.matches('(a+)+b')", TEXTS],
  ["size(args.x.replace('a', args.x)) < 0", TEXTS],
  ['args.x.map(a, args.x.map(b, [a, b])) == []', LISTS],
  ['args.x != args.x', LISTS],
  ['args.x.all(a, a in args.x) && false', LISTS],
] as const

function verdictOn(that: string, value: string) {
  const { open } = streamWith({ contracts: { act: { effect: 'read', require: [{ id: 'rule', that }] } } })
  return open({ message: `${filled('a')}b` }).propose('act', parseJson(`{"x":${value}}`)).verdict
}

for (const [that, values] of RULES) for (const value of values) assert.equal(verdictOn(that, value), 'deny', that)

const ROW = { type: 'object', required: [...'abcdefghij'] }
const ROWS = `{"x":[${filled('{},')}{}]}`
const LONG_KEY = `{"${'k'.repeat(15_000)}":[${'0,'.repeat(100_000)}0]}`
const MISFITS = [
  [{ additionalProperties: { items: { type: 'string' } } }, LONG_KEY],
  [{ additionalProperties: { contains: { type: 'string' } } }, LONG_KEY],
  [{ properties: { x: { items: ROW } } }, ROWS],
  [{ properties: { x: { contains: ROW } } }, ROWS],
  [{ properties: { x: { unevaluatedItems: ROW } } }, ROWS],
  [{ properties: { x: { items: { anyOf: [ROW, ROW, ROW] } } } }, ROWS],
  [
    { properties: { x: { items: { required: Array.from({ length: 2000 }, (_, n) => `k${n}`) } } } },
    `{"x":[${'{},'.repeat(2500)}{}]}`,
  ],
] as const

for (const [schema, value] of MISFITS) assert.ok(compileSchema(schema)(parseJson(value), 'args'))
