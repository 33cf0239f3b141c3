import fc from 'fast-check'
import Stripe from 'stripe'
import { describe, expect, test } from 'vitest'
import { httpRequestOf, secretNameOf } from '../../src/policy/executor'
import { upstream } from '../support/upstream'

const API = 'https://api.example.com'
const request = (url, args, more = {}, input = {}) => httpRequestOf({ url: API + url, ...more }, args, input)

test('args fill the path and the query, and the rest are the body', () => {
  const args = { owner: 'a b', repo: 'x/y', label: ['p&q', 'r'], title: 'Hi' }
  expect(request('/repos/{owner}/{repo}/issues{?label*,state}', args, { headers: { 'Api-Version': '7' } })).toEqual({
    method: 'POST',
    url: `${API}/repos/a%20b/x%2Fy/issues?label=p%26q&label=r`,
    headers: { 'content-type': 'application/json', 'api-version': '7' },
    body: '{"title":"Hi"}',
  })
})

test('a body is worked out from args and input, and null sends none', () => {
  const body = "{'amount': args.cents, 'for': input.customer}"
  expect(request('/pay', { cents: 5 }, { body }, { customer: 'c1' }).body).toBe('{"amount":5,"for":"c1"}')
  expect(request('/pay', { cents: 5 }, { body: 'null' }).body).toBeUndefined()
  expect(request('/cards/{id}', { id: 1 }, { method: 'DELETE' }).body).toBeUndefined()
  expect(() => request('/pay', {}, { body })).toThrow('`body` could not be worked out')
})

test.each(['..', '.', '', ' ', 'a/../b', '/etc', 'a//b', '..\\x', '..;', null, undefined, {}, [], [['a']]])(
  '%j cannot stand in a path',
  (id) => expect(() => request('/charges/{id}/refund', id === undefined ? {} : { id })).toThrow('args.id'),
)

test('no args change the origin, leave their segment or add a parameter', () => {
  const piece = fc.constantFrom(
    '.',
    '..',
    '/',
    '\\',
    '?',
    '#',
    '@',
    '%2e',
    '%2F',
    '&',
    '=',
    ':',
    '\r\n',
    'é',
    'a',
    '{x}',
  )
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(''))
  let sent = 0
  const confined = (id, q) => {
    let url: URL
    try {
      url = new URL(request('/v1/{id:3}/x/{id}?fixed=1{&q}', { id, q }).url)
    } catch {
      return
    }
    sent++
    const [, first, , third, last, ...more] = url.pathname.split('/')
    expect([url.origin, first, third, decodeURIComponent(last), more]).toEqual([API, 'v1', 'x', id, []])
    expect([...url.searchParams]).toEqual(Object.entries({ fixed: '1', q }))
  }
  fc.assert(fc.property(text, text, confined), { seed: 1, numRuns: 2000 })
  expect(sent).toBeGreaterThan(500)
})

test("an arg cannot set a parameter of the policy's again", () => {
  for (const args of [{ org: 2 }, { 'org[]': 2 }])
    expect(() => request('/find?org=1', args, { method: 'GET' })).toThrow('already sets')
  expect(() => request('/find{?filter*}', { filter: { org: 2 } })).toThrow('plain value')
})

describe('a form', () => {
  test('is what the stripe package sends', async () => {
    const { url, requests } = await upstream()
    const { hostname: host, port } = new URL(url)
    const stripe = new Stripe('sk_test_1', { host, port, protocol: 'http', telemetry: false })
    const text = fc.string({ unit: 'grapheme', maxLength: 6 })
    const key = text.filter((name) => /^[^[\]]+$/.test(name) && name !== '__proto__')
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(text, fc.string(), fc.integer(), fc.boolean(), fc.constantFrom(null, 0.5)),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
      ),
    }))
    for (const metadata of fc.sample(value, { seed: 1, numRuns: 60 })) {
      const args = { amount: 5, metadata, expand: ['charge'] }
      await stripe.refunds.create(args)
      const { body, headers } = requests.at(-1)
      expect(request('/v1/refunds', args, { encoding: 'form' })).toMatchObject({
        body,
        headers: { 'content-type': headers['content-type'] },
      })
    }
  })

  test('refuses a key that the upstream would read as a path', () => {
    expect(() => request('/pay', { 'items[0][price]': 1 }, { encoding: 'form' })).toThrow('cannot carry the key')
  })
})

test("a secret's name takes only plain values from the input", () => {
  const secret = 'shop-{{ input.customer }}'
  expect([secretNameOf({ secret }, { customer: 7 }), secretNameOf({}, {})]).toEqual(['shop-7', undefined])
  for (const input of [{}, { customer: '' }, { customer: null }, undefined])
    expect(() => secretNameOf({ secret }, input)).toThrow('`secret`')
})
