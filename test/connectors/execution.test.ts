import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { randomHex } from '../../src/base/hash'
import { checkWebhook } from '../../src/sdk'
import { startEverything } from '../support/everything'
import { eventually, useGuard } from '../support/guard'
import { upstream } from '../support/upstream'

// Steps that the guard performs, through the real Worker, object and storage.

const guard = useGuard()

/** A run whose action `pay` goes to `url` with a secret, once for each `n`. */
async function paying(url, { kind = 'http', origin = url, stream = {}, ...contract } = {}) {
  const pay = {
    effect: 'irreversible',
    autonomous: 'A test.',
    args: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] },
    once: 'string(args.n)',
    executor: { [kind]: { url, secret: 'bank' } },
    ...contract,
  }
  const roles = { actors: ['agent'], approvers: { role: 'manager' }, supervisors: ['manager'] }
  const tenant = await guard.tenant(
    { version: 1, roles: ['agent', 'manager'], streams: { pay: { ...roles, ...stream, contracts: { pay } } } },
    { agent: ['agent', 'agent'], manager: ['human', 'manager'] },
  )
  const secret = `sk_${randomHex(16)}`
  await tenant.admin.put('/v1/secrets/bank', { value: secret, origin })
  const open = async () => `/v1/runs/${(await tenant.agent.post('/v1/runs', { stream: 'pay' })).id}`
  const run = await open()
  const propose = (n = 1, path = run) => tenant.agent.post(`${path}/steps`, { action: 'pay', args: { n } })
  return { ...tenant, secret, run, open, propose }
}

/** Whether each text is in D1, R2 or the objects: in their files as they lie on disk, or in a compressed row. */
async function areStored(texts) {
  const files = readdirSync(guard.state, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const onDisk = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name)))
  const contents = [...onDisk, JSON.stringify(await guard.dumpObjects())]
  return texts.map((text) => contents.some((content) => content.includes(text)))
}

const MEGABYTE = Buffer.alloc(1_000_000, 'x')
const echo =
  (status) =>
  ({ headers }) =>
    Response.json({ saw: headers.authorization }, { status })

const UPSTREAMS = [
  ['echoes its secret', 'verified', 'Bearer [secret]', echo(200)],
  ['refuses', 'failed', 'Bearer [secret]', echo(402)],
  ['answers 502', 'unknown', 'answered 502', echo(502)],
  ['redirects', 'unknown', 'redirects', () => new Response(null, { status: 307, headers: { location: '/moved' } })],
  ['hangs', 'unknown', 'within 2 s', () => undefined, { timeout: '2s' }],
  ['drops the connection', 'unknown', 'Do not repeat', (_, response) => void response.destroy()],
  [
    'sends 100 MB',
    'unknown',
    'larger than',
    (_, response) => void Readable.from(Array(100).fill(MEGABYTE)).pipe(response),
  ],
]

test.each(UPSTREAMS)('an upstream that %s leaves the step %s', async (_, status, says, answer, contract = {}) => {
  const { url, requests } = await upstream(answer)
  const { propose, secret, manager, admin, run } = await paying(url, contract)
  const step = await propose()
  expect(step).toMatchObject({ status, evidence: 'hard' })
  expect(JSON.stringify(step)).toContain(says)
  expect(requests).toMatchObject([
    { body: '{"n":1}', headers: { authorization: `Bearer ${secret}`, 'idempotency-key': step.id } },
  ])

  // Only a refusal is sure to have had no effect.
  expect((await propose()).status).toBe(status === 'failed' ? 'failed' : 'denied')
  expect(requests).toHaveLength(status === 'failed' ? 2 : 1)

  const shown = [step, await manager.get(`${run}/steps`), await admin.get('/v1/secrets')]
  await manager.post(`${run}/halt`)
  shown.push(await admin.get(`${run}/payloads`), await admin.get('/v1/logs/directory/payloads'))
  expect(JSON.stringify(shown)).not.toContain(secret)
  expect(await areStored([step.id, secret, btoa(secret).slice(0, 40)])).toEqual([true, false, false])
})

test.each(UPSTREAMS.slice(2))('an MCP tool that %s leaves the step %s', async (_, status, __, answer) => {
  const everything = await startEverything()
  onTestFinished(everything.stop)
  const isCall = ({ body }) => body.includes('"tools/call"')
  const { url, requests } = await upstream((request, response) => {
    const { method, headers, body } = request
    return isCall(request)
      ? answer(request, response)
      : fetch(everything.url, { method, headers, body: body || undefined })
  })
  const { propose, secret } = await paying(url, { kind: 'mcp', timeout: '5s' })
  const step = await propose()
  expect(step.status).toBe(status)
  expect(JSON.stringify(step)).not.toContain(secret)
  expect(requests.filter(isCall)).toMatchObject([{ headers: { authorization: `Bearer ${secret}` } }])
})

test("an upstream's error text is screened, and withheld where its results are redacted", async () => {
  const { url } = await upstream(({ body }) => new Response('card 4111', { status: JSON.parse(body).n }))
  for (const options of [{ stream: { screen: { patterns: ['card \\d+'], on: ['result'] } } }, { redact: ['card'] }]) {
    const { propose } = await paying(url, options)
    const steps = [await propose(400), await propose(500)]
    expect(steps).toMatchObject([{ status: 'failed' }, { status: 'unknown' }])
    expect(JSON.stringify(steps)).not.toContain('card 4111')
  }
})

test("a contract's method and header are those of the request", async () => {
  const { url, requests } = await upstream()
  const executor = { http: { url, secret: 'bank', method: 'PUT', header: 'X-Api-Key' } }
  const { propose, secret } = await paying(url, { executor })
  await propose()
  expect(requests).toMatchObject([{ method: 'PUT', headers: { 'x-api-key': secret } }])
})

test('a secret goes only to its origin, and a change to it holds at once', async () => {
  const [bank, other] = [await upstream(), await upstream()]
  const { propose, admin } = await paying(bank.url, { origin: other.url })
  expect(await propose()).toMatchObject({ status: 'failed', error: expect.stringContaining('another origin') })
  await admin.put('/v1/secrets/bank', { value: 'the-new-value', origin: bank.url })
  expect((await propose()).status).toBe('verified')
  await admin.delete('/v1/secrets/bank')
  expect(await propose(2)).toMatchObject({ status: 'failed', error: expect.stringContaining('not stored') })
  expect([bank.requests, other.requests]).toMatchObject([[{ headers: { authorization: 'Bearer the-new-value' } }], []])
})

test('an approved step runs with nobody asking again, and its webhook checks out', async () => {
  const { url, requests } = await upstream()
  const stream = { notify: { url: `${url}/hook`, secret: 'bank' } }
  const { propose, manager, run, secret } = await paying(url, { ask: true, autonomous: undefined, stream })
  const { id } = await propose()
  const { headers, body } = await eventually(() => requests[0] ?? false)
  expect(await checkWebhook({ headers, text: () => body }, secret)).toMatchObject({
    type: 'step.pending',
    data: { step: id },
  })

  await manager.post(`${run}/steps/${id}/approval`, { decision: 'approve' })
  await eventually(() => requests.length > 2)
  expect((await manager.get(`${run}/steps/${id}?wait=20&status=running`)).status).toBe('verified')
  expect(requests.map(({ path, body }) => JSON.parse(body).type ?? path).sort()).toEqual([
    '/',
    'step.decided',
    'step.pending',
  ])
})

test('slow tools hold up no other run of their stream, and a repeat does not call again', async () => {
  const held = []
  const { url, requests } = await upstream(({ body }, response) =>
    JSON.parse(body).n > 0 ? void held.push(response) : {},
  )
  const { agent, run, open, propose } = await paying(url)
  const slow = (n) => agent.post(`${run}/steps`, { action: 'pay', args: { n } }, { 'idempotency-key': `key-${n}` })
  const waiting = [1, 2, 3].map(slow)
  await eventually(() => held.length === 3)
  expect((await propose(0, await open())).status).toBe('verified')
  expect((await slow(1)).status).toBe('running')
  for (const response of held) response.end('{}')
  expect((await Promise.all(waiting)).map(({ status }) => status)).toEqual(['verified', 'verified', 'verified'])
  expect(requests).toHaveLength(4)
})

test('a call under way when its run is halted cannot be released until it has been answered', async () => {
  const held = []
  const { url, requests } = await upstream((_, response) => void held.push(response))
  const { manager, run, open, propose } = await paying(url)
  const proposing = propose()
  await eventually(() => held.length === 1)
  const step = `${run}/steps/${(await manager.get(`${run}/steps`)).items[0].id}`
  await manager.post(`${run}/halt`)
  const refused = await manager.try('POST', `${step}/resolve`, { outcome: 'failed', release: true })
  expect([refused.status, refused.body.detail]).toEqual([409, expect.stringContaining('still waiting')])

  held[0].end('{"paid":true}')
  await proposing
  expect((await manager.get(step)).late).toEqual({ result: { paid: true } })
  expect((await manager.post(`${step}/resolve`, { outcome: 'verified' })).status).toBe('verified')
  expect([(await propose(1, await open())).status, requests.length]).toEqual(['denied', 1])
})

test('a batch that halts its own run sends nothing', async () => {
  const { url, requests } = await upstream()
  // biome-ignore lint/suspicious/noThenProperty: the policy format names this key
  const monitors = [{ id: 'probing', denials: 1, window: '1m', then: 'halt' }]
  const { agent, manager, run } = await paying(url, { stream: { monitors } })
  const { items } = await agent.post(`${run}/batch`, { calls: [{ action: 'pay', args: { n: 1 } }, { action: 'none' }] })
  const { late } = await manager.get(`${run}/steps/${items[0].id}`)
  expect([late.error, requests]).toEqual([expect.stringContaining('nothing was sent'), []])
})

test('a step is finished even if its proposer hangs up', async () => {
  const held = []
  const { url } = await upstream((_, response) => void held.push(response))
  const { agent, run } = await paying(url)
  const caller = new AbortController()
  const init = { method: 'POST', headers: { authorization: `Bearer ${agent.key}` }, signal: caller.signal }
  const proposing = fetch(`${guard.url}${run}/steps`, { ...init, body: '{"action":"pay","args":{"n":1}}' })
  await eventually(() => held.length === 1)
  caller.abort()
  await expect(proposing).rejects.toThrow()
  await agent.get(run)
  held[0].end('{}')
  await eventually(async () => expect((await agent.get(`${run}/steps`)).items).toMatchObject([{ status: 'verified' }]))
})

test('a crash in mid-call leaves the step unknown, and it is never sent again', async () => {
  const { url, requests } = await upstream(() => undefined)
  const { agent, manager, run, propose } = await paying(url)
  const send = () => agent.post(`${run}/steps`, { action: 'pay', args: { n: 1 } }, { 'idempotency-key': 'k' })
  const lost = expect(send()).rejects.toThrow()
  await eventually(() => requests.length === 1)
  await guard.restart()
  await lost
  expect(await send()).toMatchObject({ id: requests[0].headers['idempotency-key'], status: 'unknown' })
  expect(await propose()).toMatchObject({ status: 'denied', reasons: [{ rule: 'once' }] })
  expect((await manager.get('/v1/inbox')).items).toMatchObject([{ kind: 'resolve' }])
  expect(requests).toHaveLength(1)
})

test.each([
  ['200 that denies success', () => ({ ok: false, error: 'channel_not_found' }), 'channel_not_found'],
  ['202', () => Response.json({ ok: true }, { status: 202 }), '202'],
])('a write that gets a %s is unknown, unless its contract judges the result', async (_, answer, says) => {
  const { url } = await upstream(answer)
  const { propose, agent, run } = await paying(url)
  expect(await propose()).toMatchObject({ status: 'unknown', error: expect.stringContaining(says) })
  expect([(await propose()).status, (await agent.post(`${run}/complete`)).accepted]).toEqual(['denied', false])
  const judged = await paying(url, { ensure: [{ id: 'ok', that: 'result.ok' }] })
  expect((await judged.propose()).status).toBe(answer() instanceof Response ? 'verified' : 'violated')
})

test('a read that breaks has failed, and a screenshot passes', async () => {
  const image = 'A'.repeat(1_350_000)
  const { url } = await upstream(({ body }) => (JSON.parse(body).n ? new Response('', { status: 503 }) : { image }))
  const { propose, agent, run } = await paying(url, { effect: 'read', autonomous: undefined, once: undefined })
  expect(await propose(1)).toMatchObject({ status: 'failed', error: expect.stringContaining('503') })
  expect(await propose(0)).toMatchObject({ status: 'verified', result: { image } })
  expect((await agent.post(`${run}/complete`)).accepted).toBe(true)
})

test('a report keeps a 64-bit id, alone or in a batch, and args with a rounded decimal are refused', async () => {
  const { propose, agent, run } = await paying('https://bank.example.com', { executor: 'self' })
  const [json, result] = [{ 'content-type': 'application/json' }, '"result":{"id":1234567890123456789}']
  const kept = { status: 'verified', result: { id: '1234567890123456789' } }
  expect(await agent.post(`${run}/steps/${(await propose(1)).id}/result`, `{${result}}`, json)).toMatchObject(kept)
  const batch = `{"calls":[{"step":"${(await propose(2)).id}",${result}}]}`
  expect((await agent.post(`${run}/batch`, batch, json)).items).toMatchObject([kept])
  const refused = await agent.try('POST', `${run}/steps`, '{"action":"pay","args":{"n":123456789012345.678}}', json)
  expect(refused.body.code).toBe('inexact-number')
})

const batchOf = (length) => ({ calls: Array.from({ length }, (_, n) => ({ action: 'pay', args: { n } })) })

test('a run has six calls open at a time, and the timeout of the next starts when it leaves', async () => {
  let [open, most] = [0, 0]
  const { url } = await upstream(async () => {
    most = Math.max(most, ++open)
    await setTimeout(700)
    open--
    return {}
  })
  const { agent, run } = await paying(url, { timeout: '2s' })
  const { items } = await agent.post(`${run}/batch`, batchOf(24))
  expect([most, new Set(items.map(({ status }) => status))]).toEqual([6, new Set(['verified'])])
})

test('a call that waits for a connection is not sent once a brake has answered', async () => {
  const held = []
  const { url, requests } = await upstream((_, response) => void held.push(response))
  const { agent, admin, run } = await paying(url)
  const batch = agent.post(`${run}/batch`, batchOf(7))
  await eventually(() => held.length === 6)
  await admin.post('/v1/tenant/stop')
  for (const response of held) response.end('{}')
  expect((await batch).items.at(-1)).toMatchObject({ status: 'failed', error: expect.stringContaining('stopped') })
  expect(requests).toHaveLength(6)
})

test('a batch of 64 large results is answered whole, and so is its repeat', async () => {
  const text = `€${'x'.repeat(300_000)}`
  const { url, requests } = await upstream(() => ({ text }))
  const { agent, run } = await paying(url)
  for (const _ of [1, 2]) {
    const { items } = await agent.post(`${run}/batch`, batchOf(64), { 'idempotency-key': 'k' })
    expect(items.filter(({ status, result }) => status === 'verified' && result.text === text).length).toBe(64)
  }
  expect(requests).toHaveLength(64)
})

test('a proposal need not wait for its call, and with rejoin its repeat is the same step', async () => {
  const held = []
  const { url, requests } = await upstream((_, response) => void held.push(response))
  const { agent, run } = await paying(url, { once: undefined })
  const propose = () => agent.post(`${run}/steps?wait=0`, { action: 'pay', args: { n: 1 }, rejoin: true })
  const { id, status } = await propose()
  expect([status, (await propose()).id]).toEqual(['running', id])
  await eventually(() => held.length === 1)
  held[0].end('{}')
  expect((await agent.get(`${run}/steps/${id}?wait=20&status=running`)).status).toBe('verified')
  expect(requests).toHaveLength(1)
  expect((await propose()).id).not.toBe(id)
})
