import { Validator } from '@cfworker/json-schema'
import { beforeAll, describe, expect, test } from 'vitest'
import { LIMITS } from '../../src/base/limits'
import { useGuard } from '../support/guard'
import { type Call, tenantWithCalls } from './calls'
import {
  activate,
  at,
  listAll,
  outcome,
  perform,
  policyWith,
  propose,
  race,
  SMALL,
  streamWith,
  treasury,
} from './treasury'

const guard = useGuard({ secondInstance: true })

let document = {}
let routes = []

beforeAll(async () => {
  document = await guard.client().get('/openapi.json')
  routes = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => ({ ...described, path, method: method.toUpperCase() })),
  )
})

const guarded = () => routes.filter(({ security }) => security.length > 0)
const fill = (path: string, params: Call['params'] = {}) => path.replace(/\{(\w+)\}/g, (_, name) => params[name] ?? 'x')

/** How a reply differs from what the document promises. */
function departures({ responses }, { status, headers, body }) {
  const described = responses[status] ?? responses[`${String(status)[0]}XX`]
  if (!described) return [`${status} is not described`]
  if (status === 204) return []
  const { schema } = described.content[headers.get('content-type')]
  return new Validator(structuredClone({ ...schema, components: document.components }), '2020-12').validate(body).errors
}

describe('the OpenAPI document', () => {
  test('is 3.1, with distinct operations, declared parameters and references that resolve', () => {
    expect(document.openapi).toBe('3.1.0')
    const ids = guarded().map(({ operationId }) => operationId)
    expect(new Set(ids).size).toBe(ids.length)
    for (const { path, parameters = [] } of routes) {
      const declared = parameters.filter((parameter) => parameter.in === 'path').map(({ name }) => `{${name}}`)
      expect(declared, path).toEqual(path.match(/\{\w+\}/g) ?? [])
    }
    for (const [, name] of JSON.stringify(document).matchAll(/"\$ref":"([^"]+)"/g)) {
      expect(document.components.schemas).toHaveProperty([name.replace('#/components/schemas/', '')])
    }
  })

  test('leaves four routes open', async () => {
    const open = routes.filter(({ security }) => security.length === 0)
    expect(open.map(({ path }) => path)).toEqual([
      '/.well-known/oauth-protected-resource/mcp/{tenant}/{stream}',
      '/healthz',
      '/openapi.json',
      '/.well-known/jwks.json',
    ])
    for (const route of open) expect(departures(route, await guard.client().try('GET', fill(route.path)))).toEqual([])
  })
})

describe('every route in the document', () => {
  /** These succeed only on a damaged log, or speak another protocol. They have tests of their own. */
  const isSpecial = ({ path }) => /recover|mcp|socket/.test(path)

  test('refuses a caller with no key, or an unknown one', async () => {
    for (const route of guarded()) {
      for (const key of [undefined, `ilk_${'0'.repeat(64)}`]) {
        const reply = await guard.client(key).try(route.method, fill(route.path))
        const challenge =
          route.operationId === 'mcpStream' ? expect.stringMatching(/^Bearer .*resource_metadata=/) : 'Bearer'
        expect([reply.status, reply.headers.get('www-authenticate')], route.operationId).toEqual([401, challenge])
        expect(departures(route, reply)).toEqual([])
      }
    }
  })

  test('hides from another tenant, refuses an idle agent, answers as described, and takes a repeat once', async () => {
    const [owner, outsider] = await Promise.all([tenantWithCalls(guard, 'OWNER'), tenantWithCalls(guard, 'OUTSIDER')])
    const logSizes = async () => (await owner.admin.get('/v1/logs')).items.map(({ size }) => size)
    const reads = guarded().filter((route) => route.method === 'GET' && !isSpecial(route))
    const writes = guarded().filter((route) => route.method !== 'GET' && !isSpecial(route))
    expect(Object.keys(owner.writes).sort()).toEqual(writes.map(({ operationId }) => operationId).sort())

    async function check(route, { by = 'admin', params, query = '', body, other }: Call) {
      const { method, operationId: name } = route
      const path = fill(route.path, params) + query
      const headers = { 'idempotency-key': 'the same everywhere' }

      if (!route.description.includes('anyone')) {
        expect((await owner.nobody.try(method, path, body)).status, name).toBe(by === 'root' ? 401 : 403)
      }
      const reply = await owner[by].try(method, path, body, headers)
      expect(reply.status, `${name}: ${JSON.stringify(reply.body)}`).toBeLessThan(300)
      expect(departures(route, reply), name).toEqual([])
      if (method !== 'POST') return

      const sizes = await logSizes()
      const repeat = await owner[by].at(guard.secondUrl).try(method, path, body, headers)
      // Resolving a step of an ended run erases its args, so a repeat no longer has them to show.
      const current = name === 'resolveStep' ? { ...reply.body, args: undefined } : reply.body
      expect([repeat.status, repeat.body], name).toEqual([reply.status, current])
      if (other) expect(await outcome(owner[by], method, path, other, headers), name).toBe('422 idempotency-mismatch')
      expect(await logSizes(), name).toEqual(sizes)
    }

    /** The outsider has the same principals, roles and stream. What it sends may only touch its own tenant. */
    async function checkIsolation({ method, path, operationId: name }, { by = 'admin', params, body }: Call) {
      const namesOwners = /\{(run|id|hash)\}/.test(path) || name === 'removeSecret'
      if (by === 'root' || (!namesOwners && JSON.stringify(body ?? '').includes('OWNER'))) return
      const sizes = await logSizes()
      const reply = await outsider[by].try(method, fill(path, params), body)
      if (namesOwners) expect(reply.status, name).toBe(404)
      expect(JSON.stringify(reply.body), name).not.toMatch(new RegExp(`OWNER|${owner.id}|${owner.run.id}`))
      expect(await logSizes(), name).toEqual(sizes)
    }

    for (const route of reads) {
      await checkIsolation(route, owner.read(route.path))
      await check(route, owner.read(route.path))
    }
    for (const [name, prepare] of Object.entries(owner.writes)) {
      const [route, call] = [writes.find(({ operationId }) => operationId === name), await prepare()]
      await checkIsolation(route, call)
      await check(route, call)
    }
  }, 180_000)
})

describe('an Idempotency-Key', () => {
  const KEY = { 'idempotency-key': 'k' }
  const idsOf = (things) => new Set(things.map(({ id }) => id))

  test('has one effect when its repeats race, and belongs to one principal', async () => {
    const { admin, app, clerk, helper, run } = await treasury(guard)
    const repeat = (client, path: string, body: object) =>
      race(6, (n) => client.at(n % 2 ? guard.secondUrl : guard.url).post(path, body, KEY))
    expect(idsOf(await repeat(admin, '/v1/principals/clerk/keys', {})).size).toBe(1)
    expect(idsOf(await repeat(app, '/v1/runs', { stream: 'treasury' })).size).toBe(1)
    const steps = await repeat(clerk, at(run, 'steps'), { action: 'look' })
    expect(idsOf([...steps, await helper.post(at(run, 'steps'), { action: 'look' }, KEY)]).size).toBe(2)
  })

  test("answers with the thing's current status", async () => {
    const { admin, clerk, bank, run } = await treasury(guard)
    const proposing = () => clerk.post(at(run, 'steps'), { action: 'pay', args: SMALL }, KEY)
    await perform(bank, await proposing())
    expect(await proposing()).toMatchObject({ status: 'verified' })

    const hiring = () => admin.post('/v1/principals', { id: 'temp', kind: 'agent' }, KEY)
    await admin.delete(`/v1/principals/${(await hiring()).id}`)
    expect(await hiring()).toMatchObject({ status: 'revoked' })

    const keying = () => admin.post('/v1/principals/clerk/keys', {}, KEY)
    await admin.delete(`/v1/keys/${(await keying()).id}`)
    expect(await keying()).toMatchObject({ status: 'revoked' })

    const activating = () => admin.post(`/v1/policies/${run.policy}/activate`, {}, KEY)
    await activating()
    await activate(admin, policyWith({ description: 'Newer.' }))
    expect(await activating()).toMatchObject({ active: false })
  })

  test('shows a run to nobody who may no longer read it', async () => {
    const { admin, dana, run } = await treasury(guard)
    await dana.post(at(run, 'pause'), {}, KEY)
    await admin.patch('/v1/principals/dana', { roles: [] })
    expect(await outcome(dana, 'POST', at(run, 'pause'), {}, KEY)).toBe('403 forbidden')
  })

  test('repeats an accepted completion after the reset', async () => {
    const { clerk, run } = await treasury(guard)
    const completion = await clerk.post(at(run, 'complete'), {}, KEY)
    expect(await clerk.post(at(run, 'complete'), {}, KEY)).toEqual({ ...completion, accepted: true })
  })

  test('of a batch refuses all of another body, even where its first call met a problem', async () => {
    const { clerk, run } = await treasury(guard)
    const calls = [{ step: 'none', result: 1 }, { action: 'look' }]
    const first = await clerk.post(at(run, 'batch'), { calls }, KEY)
    expect(await outcome(clerk, 'POST', at(run, 'batch'), { calls: [calls[1]] }, KEY)).toBe('422 idempotency-mismatch')
    expect(await clerk.post(at(run, 'batch'), { calls }, KEY)).toEqual(first)
    expect((await clerk.get(at(run))).steps).toBe(1)
  })

  test('is not spent again on a run in another stream', async () => {
    const { app } = await treasury(guard, {}, { payroll: streamWith() })
    await app.post('/v1/runs', { stream: 'treasury' }, KEY)
    expect(await outcome(app, 'POST', '/v1/runs', { stream: 'payroll' }, KEY)).toBe('422 idempotency-mismatch')
  })
})

test('a batch takes each kind of report, and only one kind for a step', async () => {
  const { clerk, run } = await treasury(guard)
  const batch = async (calls) => (await clerk.post(at(run, 'batch'), { calls })).items
  const reports = [{ result: 1 }, { error: 'No.' }, { unknown: 'No answer.' }]
  const steps = await batch(reports.map(() => ({ action: 'note' })))
  const both = { step: steps[0].id, ...reports[0], ...reports[2] }
  expect(await outcome(clerk, 'POST', at(run, 'batch'), { calls: [both] })).toBe('422 invalid')
  const reported = await batch(reports.map((report, index) => ({ step: steps[index].id, ...report })))
  expect(reported.map(({ status }) => status)).toEqual(['verified', 'failed', 'unknown'])
})

describe('bad input', () => {
  test('gets a problem with a stable code and its cause, and leaves no step', async () => {
    const { clerk, run } = await treasury(guard)
    const proposal = (args: string) => `{"action": "look", "args": ${args}}`
    const nested = (depth: number) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`
    const mistakes = [
      ['{"action":', 400, 'malformed', /not JSON/],
      [proposal('{"text": "\\ud800"}'), 400, 'malformed', /surrogate/],
      [proposal(nested(LIMITS.jsonDepth)), 400, 'too-deep', /64/],
      [proposal('{"account": 9007199254740993}'), 400, 'inexact-number', /9007199254740993/],
      [proposal('{"amount": 1e999}'), 400, 'inexact-number', /1e999/],
      [proposal(`{"text": "${'x'.repeat(LIMITS.bodyBytes)}"}`), 413, 'too-large', /1 MiB/],
      [proposal('[]'), 422, 'invalid', /body\.args/],
      ['{"action": "look", "arg": {}}', 422, 'invalid', /arg/],
      ['null', 422, 'invalid', /body/],
    ] as const
    for (const [text, status, code, cause] of mistakes) {
      const reply = await clerk.try('POST', at(run, 'steps'), text, { 'content-type': 'application/json' })
      expect(reply.headers.get('content-type')).toBe('application/problem+json')
      expect(reply).toMatchObject({ status, body: { status, code, detail: expect.stringMatching(cause) } })
    }
    expect(await clerk.get(at(run))).toMatchObject({ steps: 0 })
    expect(await outcome(clerk, 'POST', at(run, 'steps'), `\uFEFF${proposal(nested(LIMITS.jsonDepth - 1))}\r\n`)).toBe(
      '200',
    )
  })

  test('is bounded when a body gives no length', async () => {
    const { clerk, run } = await treasury(guard)
    const body = new Blob([' '.repeat(LIMITS.bodyBytes + 1)]).stream()
    const headers = { authorization: `Bearer ${clerk.key}` }
    expect((await fetch(guard.url + at(run, 'steps'), { method: 'POST', headers, body, duplex: 'half' })).status).toBe(
      413,
    )
  })

  test('in a path, a query or a header is named too', async () => {
    const { admin, run } = await treasury(guard)
    const mistakes = {
      '/v1/nothing': '404 not-found',
      '/v1/runs/%E0%A4%A': '404 not-found',
      [at(run).replace(/\d+$/, '99')]: '404 not-found',
      [at(run, 'steps', 'constructor')]: '404 not-found',
      '/v1/principals?cursor=made-up': '400 bad-cursor',
      '/v1/principals?limit=201': '422 invalid',
      '/v1/runs?state=open': '422 invalid',
    }
    for (const [path, expected] of Object.entries(mistakes))
      expect(await outcome(admin, 'GET', path), path).toBe(expected)
    expect(await outcome(admin, 'PUT', '/v1/runs', {})).toBe('404 not-found')
    expect(await outcome(admin, 'POST', at(run, 'pause'), {}, { 'idempotency-key': 'k'.repeat(256) })).toBe(
      '400 malformed',
    )
  })
})

test("paging gives each of a run's receipts once, while more are written and sealed", async () => {
  const { app, clerk, open, run } = await treasury(guard)
  const calls = Array(LIMITS.batchSize).fill({ action: 'look' })
  await race(2, () => clerk.post(at(run, 'batch'), { calls }))
  const first = await app.get(at(run, 'receipts'))
  await app.post(at(await open(), 'halt'))
  await propose(clerk, run, 'look')
  const second = await app.get(`${at(run, 'receipts')}?cursor=${first.cursor}`)
  expect([first.items.length, second.cursor]).toEqual([100, null])
  expect([...first.items, ...second.items].map(({ run_seq }) => run_seq)).toEqual([...Array(130).keys()])
  expect(await listAll(app, `${at(run, 'steps')}?limit=50`)).toHaveLength(129)
})

test("an X-Correlation-Id is copied to the request's receipts", async () => {
  const { clerk, run } = await treasury(guard)
  await clerk.post(at(run, 'steps'), { action: 'look' }, { 'x-correlation-id': 'trace-7' })
  expect((await listAll(clerk, at(run, 'receipts'))).map(({ correlation_id }) => correlation_id)).toEqual([
    undefined,
    'trace-7',
  ])
})
