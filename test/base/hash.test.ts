import fc from 'fast-check'
import { expect, test } from 'vitest'
import { canonical, hashOf, newSalt, sha256 } from '../../src/base/hash'

/** RFC 8785, written naively. */
function reference(value) {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map(reference)}]`
  const keys = Object.keys(value).sort()
  return `{${keys.map((key) => `${JSON.stringify(key)}:${reference(value[key])}`)}}`
}

test("the canonical form is the standard's, whatever the keys are called", () => {
  const objects = fc.dictionary(fc.constantFrom('a', 'a,b', '', '1', '__proto__', 'toJSON'), fc.nat(9))
  const values = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.jsonValue({ stringUnit: 'binary-ascii' }), objects)
  fc.assert(
    fc.property(values, (value) => canonical(value) === reference(value)),
    { seed: 1, numRuns: 2000 },
  )
})

test('keys sort by UTF-16 unit, numeric ones too, and undefined members are left out', () => {
  expect(canonical({ 9: -0, 10: 1e21, '\ufb33': [undefined], '😀': 'a\n', gone: undefined })).toBe(
    '{"10":1e+21,"9":0,"😀":"a\\n","\ufb33":[null]}',
  )
})

test.each([Number.NaN, Infinity, '\ud800', { '\udc00': 1 }])('%j has none', (value) => {
  expect(() => canonical([value])).toThrow()
})

test('a text hashes as its UTF-8 does, and a value as its canonical form', () => {
  expect(sha256(`${'a'.repeat(16_382)}😀`)).toBe('878f2457cfcd64227044841ccc2b1ae8b5da7ce9eb20856aeb7c35c2c59267b6')
  expect(hashOf({ b: 'é', a: 1 })).toBe('sha256:09ad9fd2fb648cb2f62141215828ea00a62c299db05d20aa9ade2f527a301cc6')
})

test('salts are whole and never repeat', () => {
  const salts = Array.from({ length: 1000 }, newSalt)
  expect(new Set(salts).size).toBe(1000)
  expect(salts.filter((salt) => !/^[\da-f]{32}$/.test(salt))).toEqual([])
})
