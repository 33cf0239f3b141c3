import { Validator } from '@cfworker/json-schema'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { editorSchema } from '../../src/authoring/editor-schema'
import { policyFormat } from '../../src/policy/format'
import { CASES, sourceOf, withContract } from './check/policies'

const validator = new Validator(JSON.parse(JSON.stringify(editorSchema('A policy', policyFormat))), '7')
const fits = (source) => validator.validate(parse(source, { merge: true })).valid

test("every policy that the analyser's cases accept fits", () => {
  expect(CASES.filter((each) => !fits(sourceOf(each, 'twin')))).toEqual([])
})

test('every format error of those cases is also one to an editor', () => {
  const mistakes = CASES.filter(({ code }) => ['unknown-key', 'missing-key', 'bad-value'].includes(code))
  expect(mistakes.length).toBeGreaterThan(5)
  expect(mistakes.filter((each) => fits(sourceOf(each, 'finding')))).toEqual([])
})

test('a keyword that is not enforced does not fit', () => {
  expect(fits(withContract('args: { patternProperties: {} }'))).toBe(false)
})
