import { describe, expect, test } from 'vitest'
import { eventually, useGuard } from '../support/guard'
import { CLIENT, oauthProvider } from '../support/provider'
import { upstream } from '../support/upstream'

// The executor's keys, through the real Worker, object and storage.

const guard = useGuard()

/** A stream, in several objects, whose action `act` goes to a stand-in that gives `answers` in turn. */
async function calling(answers, http = {}, contract = {}) {
  const { url, requests } = await upstream((...request) =>
    typeof answers === 'function'
      ? answers(...request)
      : answers[Math.min(requests.length, answers.length) - 1](...request),
  )
  const executor = { http: { ...http, url: url + (http.url ?? '/act') } }
  const act = { effect: 'irreversible', autonomous: 'A test.', executor, ...contract }
  const settings = { openers: ['app'], actors: ['agent'], partition: { by: 'input.shop', shards: 4 } }
  const tenant = await guard.tenant(
    { version: 1, roles: ['app', 'agent'], streams: { work: { ...settings, contracts: { act } } } },
    { app: ['service', 'app'], agent: ['agent', 'agent'] },
  )
  async function propose(args = {}, shop = 'a') {
    const { id } = await tenant.app.post('/v1/runs', { stream: 'work', input: { shop }, participants: ['agent'] })
    return tenant.agent.post(`/v1/runs/${id}/steps`, { action: 'act', args })
  }
  const settled = ({ run, id }) => tenant.agent.get(`/v1/runs/${run}/steps/${id}?wait=30&status=running`)
  const store = (name, secret) => tenant.admin.put(`/v1/secrets/${name}`, { origin: url, ...secret })
  return {
    ...tenant,
    url,
    requests,
    propose,
    settled,
    store,
    act: async (...given) => settled(await propose(...given)),
  }
}

const reply =
  (status, body = {}, headers = {}) =>
  () =>
    Response.json(body, { status, headers })
const hang = () => undefined
const keysOf = (requests) => requests.map(({ headers }) => headers['idempotency-key'])

test('a request has its path, headers and form, and a result is taken from its reply', async () => {
  const http = {
    url: '/v1/charges/{charge}/refunds',
    encoding: 'form',
    headers: { 'Api-Version': '7' },
    result: 'response.body.data',
  }
  const { act, propose, requests } = await calling([reply(200, { data: { id: 're_1' } })], http)
  expect(await act({ charge: 'ch 1', meta: { a: 1 } })).toMatchObject({ status: 'verified', result: { id: 're_1' } })
  expect(await propose({ charge: '..' })).toMatchObject({ status: 'denied', reasons: [{ rule: 'args-schema' }] })
  expect(requests).toMatchObject([
    { path: '/v1/charges/ch%201/refunds', body: 'meta[a]=1', headers: { 'api-version': '7' } },
  ])
})

test.each([
  [{ ok: false, error: 'channel_not_found' }, 'failed', 'channel_not_found'],
  [{ ok: false, error: 'internal_error' }, 'unknown', 'internal_error'],
  [{ posted: true }, 'unknown', '`failed_when` could not be worked out'],
])('under failed_when, %j leaves the step %s', async (body, status, says) => {
  const failed_when = "!response.body.ok && response.body.error != 'internal_error'"
  const { act } = await calling([reply(200, body)], { failed_when })
  expect(await act()).toMatchObject({ status, error: expect.stringContaining(says) })
})

test('a redirect is named as one, with its target', async () => {
  const { act, url } = await calling([reply(301, {}, { location: '/new?token=x' })], { idempotent: true })
  expect((await act()).error).toContain(`a redirect to ${url}/new.`)
})

describe('a retry', () => {
  test('follows a 429, under the same key, and is on record', async () => {
    const { act, requests, admin } = await calling([reply(429, {}, { 'retry-after': '1' }), reply(200)])
    const { id, run, status } = await act()
    expect([status, keysOf(requests)]).toEqual(['verified', [id, id]])
    const { items } = await admin.get(`/v1/runs/${run}/receipts`)
    expect(items.slice(1)).toMatchObject([
      { type: 'step.proposed' },
      { type: 'call.postponed', decision: 'retry' },
      { type: 'step.result' },
    ])
  })

  test("is not waited for past the step's timeout", async () => {
    const { act, requests } = await calling([reply(429, {}, { 'retry-after': '60' })], {}, { timeout: '30s' })
    expect([(await act()).status, requests.length]).toEqual(['failed', 1])
  })

  test.each([
    [false, [500, 200], 'unknown', 1],
    [true, [500, 409, 200], 'verified', 3],
    [true, [500, 402], 'failed', 2],
    [true, [500, 409], 'unknown', 4],
  ])('with idempotent: %s, after %j the step is %s', async (idempotent, statuses, status, sends) => {
    const { act, requests } = await calling(
      statuses.map((each) => reply(each)),
      { idempotent },
    )
    const step = await act()
    expect([step.status, keysOf(requests)]).toEqual([status, Array(sends).fill(step.id)])
  })

  test('is not sent once its run has been halted', async () => {
    const { propose, requests, admin } = await calling([reply(429, {}, { 'retry-after': '2' }), reply(200)])
    const { id, run } = await propose()
    await admin.post(`/v1/runs/${run}/halt`)
    const late = await eventually(async () => (await admin.get(`/v1/runs/${run}/steps/${id}`)).late ?? null)
    expect([late.error, requests.length]).toEqual([expect.stringContaining('nothing was sent'), 1])
  })

  test('is not sent once its proposer has been suspended', async () => {
    const { propose, settled, requests, admin } = await calling([reply(429, {}, { 'retry-after': '2' }), reply(200)])
    const step = await propose()
    await admin.post('/v1/principals/agent/suspend')
    expect([await settled(step), requests.length]).toMatchObject([
      { status: 'failed', error: expect.stringContaining('suspended') },
      1,
    ])
  })
})

describe('a poll', () => {
  const poll = { url: 'response.headers.location', until: "response.body.state == 'done'", every: '1s' }
  const accepted =
    (location = 'jobs/1') =>
    () =>
      new Response(null, { status: 202, headers: { location } })
  const failed_when = "response.status >= 400 || response.body.state == 'failed'"

  test.each([
    [[reply(503), reply(200, { state: 'done' })], 'verified'],
    [[reply(404), reply(200, { state: 'done' })], 'verified'],
    [[reply(200, { state: 'failed' })], 'failed'],
    [[reply(200, { state: 'busy' })], 'unknown'],
  ])('goes on until the work ends: case %#', async (answers, status) => {
    const { propose, settled, store, requests } = await calling(
      [accepted(), ...answers],
      { poll, failed_when, secret: 'api' },
      { timeout: '4s' },
    )
    await store('api', { value: 'the-key' })
    const step = await propose()
    expect([step.status, (await settled(step)).status]).toEqual(['running', status])
    for (const request of requests.slice(1))
      expect(request).toMatchObject({ method: 'GET', path: '/jobs/1', headers: { authorization: 'Bearer the-key' } })
  })

  test('on another origin is not called', async () => {
    const other = await upstream()
    const { act } = await calling([accepted(other.url)], { poll })
    expect(await act()).toMatchObject({ status: 'unknown', error: expect.stringContaining('another origin') })
    expect(other.requests).toEqual([])
  })

  test('survives a restart, as do a retry that waits and an idempotent call in flight', async () => {
    const done = reply(200, { state: 'done' })
    const streams = [
      await calling([accepted(), hang, done], { poll }),
      await calling([hang, done], { idempotent: true }),
      await calling([reply(429, {}, { 'retry-after': '3' }), done]),
    ]
    const steps = []
    for (const { app, agent, requests } of streams) {
      const { id } = await app.post('/v1/runs', { stream: 'work', input: { shop: 'a' }, participants: ['agent'] })
      steps.push(await agent.post(`/v1/runs/${id}/steps?wait=${steps.length === 1 ? 0 : 30}`, { action: 'act' }))
      await eventually(() => requests.length === (steps.length === 1 ? 2 : 1))
    }
    await guard.restart()
    for (const [index, { settled }] of streams.entries()) expect((await settled(steps[index])).status).toBe('verified')
    expect(streams.map(({ requests }) => requests.filter(({ method }) => method === 'POST').length)).toEqual([1, 2, 2])
  })
})

describe('a secret', () => {
  const echo = ({ headers }) => ({ saw: headers.authorization })

  test("is chosen by the run's input, and a missing one fails the step unsent", async () => {
    const { act, store, requests } = await calling(echo, { secret: 'shop-{{ input.shop }}' })
    await store('shop-a', { basic: { username: 'AC1', password: 'pässword' } })
    expect(await act({}, 'a')).toMatchObject({ status: 'verified', result: { saw: 'Basic [secret]' } })
    expect(await act({}, 'b')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('"shop-b" is not stored'),
    })
    expect(requests).toMatchObject([
      { headers: { authorization: `Basic ${Buffer.from('AC1:pässword').toString('base64')}` } },
    ])
  })

  test.each([
    [{ username: 'a-key-as-the-user-name', password: 'X' }, ['[secret]', 'X']],
    [{ username: 'ann', password: 'hunter2' }, ['ann', '[secret]']],
  ])('of %j has its secret half scrubbed', async (basic, result) => {
    const { act, store } = await calling(() => Object.values(basic), { secret: 'api' })
    await store('api', { basic })
    expect((await act()).result).toEqual(result)
  })

  test('serves a rollback after the run has ended', async () => {
    const undo = (url) => ({
      effect: 'irreversible',
      actors: [],
      executor: { http: { url, secret: 'shop-{{ input.shop }}' } },
    })
    const { url, requests } = await upstream()
    const contracts = {
      act: { effect: 'reversible', executor: { http: { url } }, rollback: { action: 'undo', args: '{}' } },
      undo: undo(url),
    }
    const { agent, admin } = await guard.tenant(
      { version: 1, roles: ['agent'], streams: { work: { actors: ['agent'], contracts } } },
      { agent: ['agent', 'agent'] },
    )
    await admin.put('/v1/secrets/shop-a', { origin: url, value: 'key-of-a' })
    const run = `/v1/runs/${(await agent.post('/v1/runs', { stream: 'work', input: { shop: 'a' } })).id}`
    const { id } = await agent.post(`${run}/steps`, { action: 'act' })
    await agent.post(`${run}/halt`)
    await admin.post(`${run}/steps/${id}/rollback`)
    expect((await eventually(() => requests[1] ?? null)).headers.authorization).toBe('Bearer key-of-a')
  })

  const SHOPS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']
  const tokenIn = ({ headers }) => headers.authorization.slice('Bearer '.length)

  test.each([
    ['client_secret_basic', 'basic'],
    ['client_secret_post', 'post'],
  ])(
    'redeems client credentials by %s, once for racing objects and with no change to the tenant',
    async (method, client_auth) => {
      const { token_url, grants, find } = await oauthProvider({ method })
      const { act, store, admin } = await calling(
        async (request) => ((await find(tokenIn(request))) ? echo(request) : reply(401)()),
        { secret: 'api' },
      )
      expect(await store('api', { oauth: { token_url, ...CLIENT, client_auth } })).toMatchObject({ kind: 'oauth' })
      const { epoch } = await admin.get('/v1/tenant')
      const steps = await Promise.all(SHOPS.map((shop) => act({}, shop)))
      expect(steps.map(({ result }) => result)).toEqual(SHOPS.map(() => ({ saw: 'Bearer [secret]' })))
      expect([grants.length, (await admin.get('/v1/tenant')).epoch]).toEqual([1, epoch])
    },
  )

  test('rotates its refresh token once for racing objects, when its token is refused and across a restart', async () => {
    const { token_url, grants, find, refreshToken } = await oauthProvider()
    const { act, store, requests } = await calling(
      async (request) => ((await find(tokenIn(request))) ? { grants } : reply(401)()),
      { secret: 'api' },
    )
    await store('api', { oauth: { token_url, ...CLIENT, refresh_token: await refreshToken() } })
    for (const round of [1, 2, 3]) {
      const steps = await Promise.all(SHOPS.map((shop) => act({}, shop)))
      expect([new Set(steps.map(({ status }) => status)), grants.length]).toEqual([new Set(['verified']), round])
      const { access_token, refresh_token } = grants.at(-1)
      for (const token of [access_token, refresh_token]) expect(JSON.stringify(steps)).not.toContain(token)
      await (await find(tokenIn(requests.at(-1)))).destroy()
      if (round === 2) await guard.restart()
    }
  })

  test('that comes after a stop is not used', async () => {
    const { act, store, requests, admin } = await calling(echo, { secret: 'api' })
    const provider = await upstream(async () => (await admin.post('/v1/tenant/stop')) && { access_token: 'late-token' })
    await store('api', { oauth: { token_url: provider.url, ...CLIENT } })
    expect([await act(), requests]).toMatchObject([{ status: 'failed', error: expect.stringContaining('stopped') }, []])
  })

  test('in a reply that cannot be read is not quoted', async () => {
    const { act, store } = await calling(echo, { secret: 'api' })
    const provider = await upstream(() => ({ data: { access_token: 'nested-token' } }))
    await store('api', { oauth: { token_url: provider.url, ...CLIENT } })
    const { error } = await act()
    expect([error.includes('no access_token'), error.includes('nested-token')]).toEqual([true, false])
  })

  test("whose grant is refused fails the step unsent, with the provider's reason", async () => {
    const { token_url } = await oauthProvider()
    const { act, store, requests } = await calling(echo, { secret: 'api' })
    await store('api', { oauth: { token_url, ...CLIENT, refresh_token: 'withdrawn' } })
    expect([await act(), requests]).toMatchObject([
      { status: 'failed', error: expect.stringContaining('invalid_grant') },
      [],
    ])
  })
})
