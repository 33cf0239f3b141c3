import { expect, test } from 'vitest'
import { compilePattern, matches } from '../../src/policy/pattern'
import { Meter } from '../../src/policy/work'

test.each([
  ['^INV-\\d+$', 'INV-7', true],
  ['^INV-\\d+$', 'INV-7\n', false],
  ['^\\u00e9$', 'é', true],
  ['^\\\\u00e9$', '\\u00e9', true],
  ['(?i)^[а-я\\p{Greek}]+$', 'ДаΩ', true],
  ['^(a+)+$', `${'a'.repeat(60)}!`, false],
])('%s on %j gives %s', (pattern, text, matched) => {
  expect(matches(pattern, text, new Meter())).toBe(matched)
})

test.each([
  ['(a)\\1', /escape/],
  ['a'.repeat(1025), /1024 characters/],
  ['a{1000}'.repeat(6), /repeats too much/],
  [`(?i)${'[B-\\x{1E942}]'.repeat(70)}`, /ignores case/],
])('pattern %# is refused', (pattern, cause) => {
  expect(() => compilePattern(pattern)).toThrow(cause)
})

test('costs the same whether or not it is cached', () => {
  const spent = []
  for (const _ of [1, 2]) matches('(?i)fresh \\pL', 'text', { spend: (units) => spent.push(units) })
  expect(spent).toEqual([spent[0], spent[0]])
})
