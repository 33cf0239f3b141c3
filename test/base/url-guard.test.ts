import fc from 'fast-check'
import { expect, test } from 'vitest'
import { urlProblem } from '../../src/base/url-guard'

test.each([
  'https://api.example.com',
  'https://API.Example.com:8443/pay?to=127.0.0.1#local',
  'https://bücher.de/',
  'https://пример.рф/',
  'https://1password.com/',
  'https://internal.example.com/',
  'https://localhost.example.com/',
])('admits %s', (url) => {
  expect(urlProblem(url, false)).toBeUndefined()
})

test.each([
  ['', /cannot be read/],
  ['api.example.com/pay', /cannot be read/],
  ['http://api.example.com', /https/],
  ['ftp://localhost/', /https/],
  ['file:///etc/hosts', /https/],
  ['https://user:pass@api.example.com', /credentials/],
  ['https://api.example.com@10.0.0.1', /credentials/],
  ['http://user@127.0.0.1', /credentials/],
  ['https://10.0.0.1', /IP address/],
  ['https://10.1', /IP address/],
  ['https://012.0.0.1.', /IP address/],
  ['https://１０。０。０。１', /IP address/],
  ['https://0.0.0.0', /IP address/],
  ['https://[::]', /IP address/],
  ['https://[::ffff:127.0.0.1]', /IP address/],
  ['https://[fd00::1]', /IP address/],
  ['https://billing', /single label/],
  ['https://billing.', /single label/],
  ['https://localhost.', /trailing dot/],
  ['https://db.internal.', /trailing dot/],
  ['https://db.internal..', /trailing dot/],
  ['https://app.localhost', /private/],
  ['https://printer.LOCAL', /private/],
  ['https://db%2Einternal', /private/],
  ['https://router.home.arpa', /private/],
  ['http://127.0.0.1.example.com', /https/],
])('refuses %j, with or without loopback', (url, cause) => {
  expect(urlProblem(url, false)).toMatch(cause)
  expect(urlProblem(url, true)).toMatch(cause)
})

test.each(['http://127.0.0.1:9000/x', 'https://127.9.8.7', 'http://[::1]:80', 'http://LOCALHOST', 'http://0x7f.1'])(
  'admits %s only when loopback is allowed',
  (url) => {
    expect(urlProblem(url, true)).toBeUndefined()
    expect(urlProblem(url, false)).toMatch(/loopback/)
  },
)

test('refuses every address, in every base', () => {
  const address = fc.oneof(
    fc.ipV4Extended(),
    fc.ipV6().map((host) => `[${host}]`),
  )
  fc.assert(
    fc.property(address, (host) => urlProblem(`https://${host}/`, false) !== undefined),
    { seed: 1, numRuns: 1000 },
  )
})

test('an accented name is still read after many calls', () => {
  const problems = new Set(Array.from({ length: 30_000 }, () => urlProblem('https://bücher.de/', false)))
  expect([...problems]).toEqual([undefined])
})
