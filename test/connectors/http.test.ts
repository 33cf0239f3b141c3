import { gzipSync } from 'node:zlib'
import { Webhook } from 'standardwebhooks'
import { describe, expect, test } from 'vitest'
import { LIMITS } from '../../src/base/limits'
import { eventually } from '../support/eventually'
import { upstream } from '../support/upstream'
import { connectorsOnWorkerd, flood, LOCAL } from './workerd'

const connector = connectorsOnWorkerd()
const VALUE = 'sk-live/Zx9+q7=='
const step = { action: 'pay', step: 'step-1', args: { amount: 5 }, timeout: 20_000 }
const call = (http, more = {}, network = LOCAL) =>
  connector('execute', { ...step, executor: { http }, ...more }, network)
const withSecret = (url, http = {}) => call({ url, secret: 'bank', ...http }, { secret: { value: VALUE, origin: url } })

describe('the request', () => {
  test('carries the args, the step id and the secret', async () => {
    const bank = await upstream(() => ({ paid: true }))
    expect(await withSecret(bank.url)).toEqual({ result: { paid: true } })
    expect(bank.requests).toMatchObject([
      {
        method: 'POST',
        body: '{"amount":5}',
        headers: {
          authorization: `Bearer ${VALUE}`,
          'idempotency-key': 'step-1',
          'content-type': 'application/json',
          'user-agent': expect.stringMatching(/^interlock\//),
        },
      },
    ])
  })

  test('puts the bare secret in a named header', async () => {
    const bank = await upstream()
    await withSecret(bank.url, { header: 'X-Api-Key', method: 'PUT' })
    expect(bank.requests).toMatchObject([{ method: 'PUT', headers: { 'x-api-key': VALUE } }])
    expect(bank.requests[0].headers.authorization).toBeUndefined()
  })

  test("adds a GET's args to the query", async () => {
    const bank = await upstream()
    await call({ url: `${bank.url}/find?org=7`, method: 'GET' }, { args: { q: 'a&b=c', id: [1, 2], by: { x: null } } })
    expect(bank.requests).toMatchObject([
      { path: '/find?org=7&q=a%26b%3Dc&id=1&id=2&by=%7B%22x%22%3Anull%7D', body: '' },
    ])
  })

  test('is never answered from a cache', async () => {
    const bank = await upstream()
    await call({ url: bank.url, method: 'GET' })
    expect(bank.requests[0].headers['cache-control']).toBe('no-cache')
  })

  test('is not sent when it is refused', async () => {
    const { url, requests } = await upstream()
    const error = (cause) => ({ error: expect.stringMatching(cause) })
    const stored = (value, origin) => call({ url, secret: 'bank' }, { secret: { value, origin } })
    expect(await call({ url }, {}, { allowLoopback: false })).toEqual(error(/loopback/))
    expect(await call({ url, secret: 'bank' })).toEqual(error(/not stored/))
    expect(await stored(VALUE, url.replace('http', 'https'))).toEqual(error(/another origin/))
    expect(await stored('one\r\ntwo: three', url)).toEqual(error(/printable/))
    expect(await withSecret(url, { header: 'Idempotency-Key' })).toEqual(error(/cannot carry/))
    expect(await call({ url: `${url}?amount=1`, method: 'GET' })).toEqual(error(/already sets "amount"/))
    expect(requests).toEqual([])
  })
})

describe('the outcome, after one call', () => {
  const deep = `${'['.repeat(100)}${']'.repeat(100)}`
  const full = 'x'.repeat(LIMITS.upstreamReplyBytes)
  const unknown = (cause) => ({ unknown: expect.stringMatching(cause) })
  const zipped = () => new Response(gzipSync(`${full}x`), { headers: { 'content-encoding': 'gzip' } })
  const cut = (_, response) => void response.writeHead(200).write('{"paid":', () => response.destroy())

  test.each([
    ['text', () => new Response('done'), { result: 'done' }],
    ['no body', () => new Response(null, { status: 204 }), { result: null }],
    ['null', () => null, { result: null }],
    ['JSON after a BOM', () => new Response('\uFEFF[1]'), { result: [1] }],
    ['an inexact number', () => new Response('[9007199254740993]'), { result: ['9007199254740993'] }],
    [
      '202',
      () => Response.json({ job: 1 }, { status: 202 }),
      { result: { job: 1 }, doubt: expect.stringContaining('202') },
    ],
    ...[{ ok: false }, { success: false }, { error: 'no' }, { error: { code: 1 } }, { errors: ['no'] }].map((body) => [
      JSON.stringify(body),
      () => body,
      { result: body, doubt: expect.stringContaining('denies success') },
    ]),
    ...[
      { ok: true, error: null, errors: [] },
      { error: '', data: { ok: false } },
      { error: false, errors: {} },
    ].map((body) => [JSON.stringify(body), () => body, { result: body }]),
    ['deep JSON', () => new Response(deep), { result: deep }],
    ['the largest reply', () => new Response(full), { result: full }],
    ['402', () => new Response('no funds', { status: 402 }), { error: 'The upstream answered 402: no funds' }],
    ['502', () => new Response('', { status: 502 }), unknown(/502/)],
    ['307', () => new Response('', { status: 307, headers: { location: '/again' } }), unknown(/redirect/)],
    ['one byte too many', () => new Response(`${full}x`), unknown(/larger/)],
    ['too much, once escaped', () => new Response('\x01'.repeat(300_000)), unknown(/larger/)],
    ['too much, compressed', zipped, unknown(/larger/)],
    ['a dropped connection', (_, response) => void response.destroy(), unknown(/./)],
    ['half a body', cut, unknown(/./)],
  ])('%s', async (_, answer, outcome) => {
    const bank = await upstream(answer)
    expect(await call({ url: bank.url })).toEqual(outcome)
    expect(bank.requests).toHaveLength(1)
  })

  test.each([
    ['before its headers', () => undefined],
    ['inside its body', (_, response) => void response.writeHead(200).write('{')],
  ])('an upstream that hangs %s', async (_, answer) => {
    const bank = await upstream(answer)
    expect(await call({ url: bank.url }, { timeout: 300 })).toEqual(unknown(/within 0.3 s/))
  })

  test('a refused connection, which the runtime cannot tell from a broken one', async () => {
    const { url, stop } = await upstream()
    await stop()
    expect(await call({ url })).toEqual(unknown(/./))
  })

  test('100 MB is not read to its end', async () => {
    let sent = null
    const bank = await upstream((_, response) => flood(response, 'text/plain', (bytes) => (sent = bytes)))
    expect(await call({ url: bank.url })).toEqual(unknown(/larger/))
    expect(await eventually(() => sent)).toBeLessThan(50_000_000)
  })

  test('an echoed secret is removed, before a long error is cut', async () => {
    const echo = await upstream(({ headers }) => ({ [VALUE]: headers.authorization }))
    expect(await withSecret(echo.url)).toEqual({ result: { '[secret]': 'Bearer [secret]' } })
    const long = await upstream(() => new Response(VALUE.repeat(1000), { status: 401 }))
    const { error } = await withSecret(long.url)
    expect(error).toHaveLength(LIMITS.messageLength)
    expect(error).not.toContain('sk')
  })
})

test('boundedFetch throws on a refused URL', async () => {
  const { url, requests } = await upstream()
  const bounds = { allowLoopback: false, timeout: 1000, maxBytes: 10 }
  expect(await connector('boundedFetch', url, {}, bounds)).toEqual({ thrown: expect.stringMatching(/loopback/) })
  expect(requests).toEqual([])
})

describe('a webhook', () => {
  const send = (url, origin = url, value = VALUE) =>
    connector('sendWebhook', { url, id: 'm1', body: '{}', secret: { value, origin }, now: 1_700_000_000_999 }, LOCAL)

  test('is signed', async () => {
    const receiver = await upstream()
    expect(await send(receiver.url)).toBeNull()
    expect(receiver.requests[0].headers).toMatchObject({
      'webhook-id': 'm1',
      'webhook-timestamp': '1700000000',
      'webhook-signature': new Webhook(VALUE, { format: 'raw' }).sign('m1', new Date(1_700_000_000_000), '{}'),
    })
  })

  test.each([
    ['whsec_AP+AB8gJ', undefined],
    ['AP+AB8gJ', undefined],
    ['0123456789abcdef0123456789abcdef', undefined],
    ['0123456789abcdef0123456789abcdef', { format: 'raw' as const }],
  ])("passes the standard's own verifier with the secret %s and options %j", async (value, options) => {
    const { url, requests } = await upstream()
    const webhook = { url, id: 'm1', body: '{"to":"Zoë"}', secret: { value, origin: url }, now: Date.now() }
    await connector('sendWebhook', webhook, LOCAL)
    expect(new Webhook(value, options).verify(requests[0].body, requests[0].headers)).toEqual({ to: 'Zoë' })
  })

  test.each([302, 404, 500])('is undelivered on %i', async (status) => {
    const receiver = await upstream(() => new Response('', { status, headers: { location: '/again' } }))
    expect(await send(receiver.url)).toEqual({ thrown: `The receiver answered ${status}.` })
    expect(receiver.requests).toHaveLength(1)
  })

  test.each([
    ['another origin', 'https://hooks.example.com', VALUE],
    ['no key in base64', undefined, 'whsec_%%'],
  ])('is not sent, and says why, where its secret has %s', async (cause, origin, value) => {
    const receiver = await upstream()
    expect(await send(receiver.url, origin, value)).toEqual({ thrown: expect.stringContaining(cause) })
    expect(receiver.requests).toEqual([])
  })
})
