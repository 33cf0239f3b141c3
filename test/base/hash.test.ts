import { createHash } from 'node:crypto'
import canonicalize from 'canonicalize'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { canonical, newSalt, sha256 } from '../../src/base/hash'

test("the canonical form is the reference library's", () => {
  const values = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.jsonValue({ stringUnit: 'binary-ascii' }))
  fc.assert(
    fc.property(values, (value) => canonical(value) === canonicalize(value)),
    { seed: 1, numRuns: 2000 },
  )
})

test('a remembered order of keys is never used for an object of another shape', () => {
  const objects = fc.array(fc.dictionary(fc.constantFrom('a', 'b', 'a,b', '', '1', '__proto__'), fc.nat(9)))
  fc.assert(
    fc.property(objects, (value) => canonical(value) === canonicalize(value)),
    { seed: 1, numRuns: 500 },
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

test('a text of any length hashes as its UTF-8 does, whatever was hashed before it', () => {
  const texts = fc.tuple(fc.nat(130), fc.string({ unit: 'binary' }), fc.constantFrom(1, 2, 5000))
  fc.assert(
    fc.property(texts, ([padding, part, times]) => {
      const text = 'a'.repeat(padding) + part.repeat(times)
      return sha256(text) === createHash('sha256').update(text).digest('hex')
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('a text that just fits the reused buffer, or just does not, is hashed whole', () => {
  for (let length = 16_378; length <= 16_386; length++) {
    const text = `${'a'.repeat(length)}😀`
    expect(sha256(text)).toBe(createHash('sha256').update(text).digest('hex'))
  }
})

test('salts are whole and never repeat, across refills of their pool', () => {
  const salts = Array.from({ length: 1000 }, newSalt)
  expect(new Set(salts).size).toBe(1000)
  expect(salts.filter((salt) => !/^[\da-f]{32}$/.test(salt))).toEqual([])
})
