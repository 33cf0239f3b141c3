import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { interlock } from '../support/cli'
import { eventually, useGuard } from '../support/guard'
import { upstream } from '../support/upstream'

const guard = useGuard({ wrapper: readFileSync(new URL('counting-wrapper.js', import.meta.url), 'utf8') })

const stream = { actors: ['clerk'], tags: { customer: 'input.customer' }, contracts: { look: { effect: 'read' } } }
const tenant = () =>
  guard.tenant({ version: 1, roles: ['clerk'], streams: { a: stream, b: stream } }, { clerk: ['agent', 'clerk'] })

async function work(clerk, name, customer, headers = {}) {
  const { id } = await clerk.post('/v1/runs', { stream: name, input: { customer } })
  await clerk.post(`/v1/runs/${id}/steps`, { action: 'look', args: { of: customer } }, headers)
  await clerk.post(`/v1/runs/${id}/halt`)
  return id
}

const keysUnder = async (prefix) => (await (await guard.bucket()).list({ prefix })).objects.map(({ key }) => key)

test('runs are listed in time order across streams, found by an index, and erased by tag', async () => {
  const { id, admin, clerk } = await tenant()
  const runs = []
  for (const [n, name] of [...'abbaaaba'].entries())
    runs.unshift(await work(clerk, name, n % 4 ? 'bob' : 'Ann', { 'x-correlation-id': `order-${n}` }))
  const listed = []
  for (let cursor = ''; cursor !== null; ) {
    const page = await admin.get(`/v1/runs?limit=3&cursor=${cursor}`)
    listed.push(...page.items.map((run) => run.id))
    cursor = page.cursor
  }
  expect(listed).toEqual(runs)

  await guard.client().get('/counts')
  expect((await admin.get('/v1/receipts?stream=a&correlation_id=order-4')).items).toMatchObject([{ run: runs[3] }])
  // The directory's check, a listing and one of the five segments.
  expect((await guard.client().get('/counts')).r2).toBe(3)

  const live = await clerk.post('/v1/runs', { stream: 'b', input: { customer: 'ann' } })
  expect((await admin.get('/v1/runs?tag=customer:ANN')).items.map((run) => run.id)).toEqual([live.id, runs[3], runs[7]])
  expect(await admin.delete('/v1/payloads?tag=customer:ann')).toEqual({
    erased: [runs[3], runs[7]],
    live: [live.id],
    more: false,
  })
  const bucket = await guard.bucket()
  const texts = await Promise.all(
    (await keysUnder(`payloads/${id}/a.0`)).map(async (key) => (await bucket.get(key)).text()),
  )
  expect([/"Ann"/.test(texts.join()), /"bob"/.test(texts.join())]).toEqual([false, true])
})

/** Through OpenTelemetry's own definitions, which drop any field that they do not have. */
function decoded(body: string) {
  const root = createRequire(import.meta.url)('@opentelemetry/otlp-transformer/build/src/generated/root.js')
  const type = root.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest
  const isId = (key) => key === 'traceId' || key === 'spanId'
  const message = type.fromObject(JSON.parse(body, (key, value) => (isId(key) ? Buffer.from(value, 'hex') : value)))
  const again = type.toObject(type.decode(type.encode(message).finish()), { longs: String, bytes: String })
  return JSON.parse(JSON.stringify(again), (key, value) =>
    isId(key) ? Buffer.from(value, 'base64').toString('hex') : value,
  )
}

test('a collector that was down gets every receipt and no payload, and then the tenant can be deleted', async () => {
  let down = true
  const taken = []
  const collector = await upstream((request) => (down ? new Response('', { status: 503 }) : taken.push(request) && {}))
  const { id, admin, clerk } = await tenant()
  const [trace, span] = ['ab'.repeat(16), 'cd'.repeat(8)]
  await work(clerk, 'a', 'a-secret-name', { traceparent: `00-${trace}-${span}-01` })
  const target = { url: `${collector.url}/v1/logs`, secret: 'otel' }
  expect((await admin.try('PATCH', '/v1/tenant', { export: target })).status).toBe(422)
  await admin.put('/v1/secrets/otel', { value: 'token', origin: collector.url })
  expect((await admin.patch('/v1/tenant', { export: target })).export).toEqual(target)
  const logs = async () => (await admin.get('/v1/logs')).items
  await eventually(async () => (await logs())[1].export_error === 'The collector answered 503.')
  expect((await logs())[1]).toMatchObject({ size: 4, exported: 0 })

  const remove = async () => (await guard.root.try('DELETE', `/v1/tenants/${id}`)).status
  expect(await remove()).toBe(409)
  await guard.root.post(`/v1/tenants/${id}/stop`)
  expect(await remove()).toBe(409)
  const rescuer = guard.client((await guard.root.post(`/v1/tenants/${id}/admins`, { id: 'rescuer' })).key)
  const byRoot = (await rescuer.get('/v1/receipts?principal=@root')).items.map(({ type }) => type)
  expect(byRoot).toEqual(['tenant.created', 'tenant.stopped', 'principal.created'])

  await guard.restart()
  down = false
  await eventually(async () => (await logs()).every(({ size, exported }) => size === exported))
  const receipts = (await admin.get('/v1/receipts')).items
  const records = () => taken.flatMap(({ body }) => JSON.parse(body).resourceLogs[0].scopeLogs[0].logRecords)
  expect(new Set(records().map(({ body }) => body.stringValue))).toEqual(
    new Set(receipts.map((each) => JSON.stringify(each))),
  )
  for (const { body, headers } of taken) {
    expect([decoded(body), headers.authorization]).toEqual([JSON.parse(body), 'Bearer token'])
    expect(body).not.toContain('a-secret-name')
  }
  expect(records().find(({ traceId }) => traceId === trace)).toMatchObject({
    spanId: span,
    attributes: expect.arrayContaining([{ key: 'gen_ai.tool.name', value: { stringValue: 'look' } }]),
  })
  const usage = async () => (await guard.root.get('/v1/tenants')).items.find((each) => each.id === id)
  expect(await usage()).toMatchObject({ principals: 3, receipts: receipts.length, exported: receipts.length })

  await clerk.try('POST', '/v1/runs', { stream: 'a' })
  expect([await remove(), await remove()]).toEqual([204, 204])
  expect(records().at(-1).eventName).toBe('interlock.tenant.deleted')
  expect((await admin.try('GET', '/v1/me')).status).toBe(401)
  expect((await clerk.try('POST', '/v1/runs', { stream: 'a' })).status).toBe(401)
  expect((await guard.root.try('POST', '/v1/tenants', { id })).status).toBe(409)
  expect(await usage()).toMatchObject({ deleted: true, principals: 0 })
  expect((await keysUnder('')).filter((key) => key.includes(id) && !key.startsWith('receipts/'))).toEqual([])
  expect(await (await guard.database()).prepare('SELECT 1 FROM secrets WHERE tenant = ?').bind(id).first()).toBeNull()
  expect((await guard.scheduled()).outcome).toBe('ok')
  expect(JSON.stringify(await guard.dumpObjects())).not.toContain(id)
}, 60_000)

test('the doctor passes a guard that works, and says what is wrong with a token that does not', async () => {
  const doctor = (key) => interlock(['doctor', guard.url, '--key', key])
  const { code, stdout } = await doctor(guard.root.key)
  expect([code, stdout.match(/^ok /gm)?.length], stdout).toEqual([0, 7])
  expect(await doctor('wrong')).toMatchObject({ code: 1, stdout: expect.stringMatching(/FAILED.*root token/) })
}, 30_000)
