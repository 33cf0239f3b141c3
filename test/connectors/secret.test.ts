import fc from 'fast-check'
import { expect, test } from 'vitest'
import { withoutSecret } from '../../src/connectors/secret'

const SECRET = 'sk/Live+"9f?>~\\x y'
const eachByte = (prefix) => Buffer.from(SECRET).toString('hex').replace(/../g, `${prefix}$&`)

test.each([
  SECRET,
  JSON.stringify(SECRET).slice(1, -1),
  JSON.stringify(SECRET).slice(1, -1).replace('/', '\\/').replace('>', '\\u003E'),
  eachByte('\\u00'),
  eachByte('%'),
  encodeURIComponent(SECRET),
  encodeURI(SECRET),
  String(new URLSearchParams({ '': SECRET })).slice(1),
  btoa(SECRET),
  encodeURIComponent(btoa(SECRET)),
  Buffer.from(SECRET).toString('base64url'),
  eachByte(''),
  eachByte('').toUpperCase(),
])('removes %s and nothing else', (form) => {
  expect(withoutSecret(`50% a%20b \\T ${form} \\n`, SECRET)).toBe('50% a%20b \\T [secret] \\n')
})

test('removes it from keys, lists and numbers', () => {
  const echoed = JSON.parse('{"__proto__": [{"48151623": 48151623}], "other": 42}')
  expect(JSON.stringify(withoutSecret(echoed, '48151623'))).toBe('{"__proto__":[{"[secret]":"[secret]"}],"other":42}')
})

test('finds it at any offset inside base64', () => {
  const holds = (before, secret, after) => withoutSecret(btoa(before + secret + after), secret).includes('[secret]')
  fc.assert(fc.property(fc.string(), fc.string({ minLength: 8 }), fc.string(), holds), { seed: 1 })
})

test('leaves other JSON as it is', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => JSON.stringify(withoutSecret(value, SECRET)) === JSON.stringify(value)),
    { seed: 1 },
  )
})

test('removes a secret that was stored with its scheme, and is echoed without it', () => {
  expect(withoutSecret('Token 9944b091 is a bad Token: 9944b091', 'Token 9944b091')).toBe(
    '[secret] is a bad Token: [secret]',
  )
})
