import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decodeText, parseJson } from '../../src/base/json'
import { LIMITS } from '../../src/base/limits'

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)

test.each([
  '9007199254740991',
  '-9007199254740991',
  '1e21',
  '[0.1, 12.50, 1.0e2, 0.000001230, 0.30000000000000004, 1234567890123.45, 0e5]',
  '["9007199254740993", "\\"9007199254740993", 1e300]',
  '{"__proto__": {"admin": true}}',
  '"\\ud83d\\ude00"',
  nested(LIMITS.jsonDepth),
])('reads %s', (text) => {
  expect(JSON.stringify(parseJson(text))).toBe(JSON.stringify(JSON.parse(text)))
})

test.each([
  ['nothing', '', 'malformed'],
  ['a trailing comma', '[1,]', 'malformed'],
  ['half a pair in a value', '["\\ud83d"]', 'malformed'],
  ['half a pair in a key', '{"\\ud83d": 1}', 'malformed'],
  ['a decimal that would be rounded', '123456789012345.678', 'inexact-number'],
  ['a decimal too small to hold', '1e-999', 'inexact-number'],
  ['infinity', '1e999', 'inexact-number'],
  ['a large integer written with a point', '9007199254740993.0', 'inexact-number'],
  ['a large integer after many escapes', `["${'\\\\'.repeat(500_000)}", 9007199254740993]`, 'inexact-number'],
  ['one level too many', nested(LIMITS.jsonDepth + 1), 'too-deep'],
  ['a whole body of brackets', nested(LIMITS.bodyBytes / 2), 'too-deep'],
])('refuses %s', (_, text, code) => {
  expect(() => parseJson(text)).toThrow(expect.objectContaining({ code }))
})

test('an integer is read exactly or refused', () => {
  const exactOrRefused = (integer) => {
    const read = () => parseJson(`{"id":[${integer}]}`).id[0]
    if (Number.isSafeInteger(Number(integer))) expect(BigInt(read())).toBe(integer)
    else expect(read).toThrow(/exactly/)
  }
  fc.assert(fc.property(fc.bigInt(-(2n ** 55n), 2n ** 55n), exactOrRefused), { seed: 1 })
})

test('text loses its byte order mark, and bad bytes are refused', () => {
  expect(decodeText(Buffer.from('\uFEFFé'))).toBe('é')
  expect(() => decodeText(Buffer.from('é', 'latin1'))).toThrow(/UTF-8/)
})

test('-0 is read as the 0 that is stored and sent on', () => {
  expect(parseJson('[-0, {"a": -0.0}]')).toEqual([0, { a: 0 }])
})

test('any double is read as it is printed', () => {
  const double = fc.double({ noNaN: true, min: -9e15, max: 9e15 })
  fc.assert(
    fc.property(double, (value) => parseJson(JSON.stringify(value)) === value),
    { seed: 1 },
  )
})

test('an outcome keeps every digit as a string, where the rest of the text is still refused', () => {
  const read = (text) => parseJson(text, ([first]) => first === 'result')
  expect(read('{"result":[1234567890123456789,123456789012345.678,0.10000000000000001,7,"\\ud83d"]}')).toEqual({
    result: ['1234567890123456789', '123456789012345.678', 0.1, 7, '\uFFFD'],
  })
  expect(() => read('{"result":1,"args":1234567890123456789}')).toThrow(/exactly/)
})
