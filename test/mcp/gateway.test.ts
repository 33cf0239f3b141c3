import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { startEverything } from '../support/everything'
import { useGuard } from '../support/guard'
import { desk, SUM } from './desk'

const guard = useGuard()
const upstream = await startEverything()
afterAll(upstream.stop)

const INFO = { name: 'test', version: '1' }
const MODERN = 'client 2 on 2026-07-28'
const CLIENTS = {
  [MODERN]: () => [
    new Client(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    StreamableHTTPClientTransport,
  ],
  'client 2 on a 2025 revision': () => [
    new Client(INFO, { versionNegotiation: { mode: 'legacy' } }),
    StreamableHTTPClientTransport,
  ],
  'sdk 1': () => [new Client1(INFO), Transport1],
}

async function connected(kind = MODERN, stream = 'desk') {
  const tenant = await desk(guard, upstream.url)
  const { id } = await tenant.app.post('/v1/runs', { stream, message: 'Say hello', participants: ['agent'] })
  const run = `/v1/runs/${id}`
  const [client, Transport] = CLIENTS[kind]()
  const requestInit = { headers: { authorization: `Bearer ${tenant.agent.key}` } }
  await client.connect(new Transport(new URL(`${guard.url}${run}/mcp`), { requestInit }))
  onTestFinished(() => client.close())
  const call = async (name, input = {}) => {
    const result = await client.callTool({ name, arguments: input })
    return { ...result, text: result.content.map(({ text }) => text).join('\n'), step: result.structuredContent?.step }
  }
  return { ...tenant, client, call, run }
}

const toolCalls = () => upstream.requests.filter(({ body }) => body.includes('"tools/call"')).length

test.each(Object.keys(CLIENTS))('%s: allowed, denied, approved, complete', async (kind) => {
  const { client, call, manager, run } = await connected(kind)
  const before = toolCalls()
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name).sort()).toEqual([
    'add',
    'echo',
    'interlock_cancel',
    'interlock_complete',
    'interlock_wait',
    'picture',
    'weather',
  ])
  const tool = (wanted) => tools.find(({ name }) => name === wanted)
  expect(tool('echo')).toMatchObject({ description: 'Repeat what the user said.', annotations: { readOnlyHint: true } })
  // The upstream calls this one read-only.
  expect(tool('add').annotations).toEqual({ readOnlyHint: false, destructiveHint: true })
  expect(tool('add').inputSchema).toEqual(SUM)

  expect((await call('echo', { message: 'hello' })).text).toBe('Echo: hello')
  expect(await call('echo', { message: 'goodbye' })).toMatchObject({
    isError: true,
    text: expect.stringContaining("user-said: Repeat only the user's words."),
  })

  const { step, text, isError } = await call('add', { a: 2, b: 3 })
  expect([isError, text]).toEqual([undefined, expect.stringContaining(`interlock_wait with {"step": "${step}"}`)])
  expect((await call('interlock_wait', { step, seconds: 0.1 })).structuredContent.status).toBe('pending')
  expect(await call('interlock_complete')).toMatchObject({ isError: true, text: expect.stringContaining('Add first.') })
  expect(toolCalls() - before).toBe(1)

  const waiting = call('interlock_wait', { step })
  await manager.post(`${run}/steps/${step}/approval`, { decision: 'approve' })
  expect((await waiting).text).toBe('The sum of 2 and 3 is 5.')
  expect((await call('interlock_complete')).structuredContent).toMatchObject({ accepted: true, verified: true })
  expect(await call('echo', { message: 'hello' })).toMatchObject({ isError: true, text: 'The run is completed.' })
  expect(toolCalls() - before).toBe(2)
})

test('structured results and images pass through', async () => {
  const { call } = await connected()
  expect((await call('weather', { location: 'Chicago' })).structuredContent).toHaveProperty('temperature')
  expect((await call('picture')).content).toContainEqual(expect.objectContaining({ type: 'image' }))
})

test('a client that asks for progress hears that a wait is alive', async () => {
  const { client, call } = await connected()
  const { step } = await call('add', { a: 2, b: 3 })
  const beats = []
  const onprogress = ({ progress }) => beats.push(progress)
  await client.callTool({ name: 'interlock_wait', arguments: { step, seconds: 2.5 } }, { onprogress })
  expect(beats.slice(0, 2)).toEqual([0, 2])
})

test('an edit is followed and told, and a waiting step can be withdrawn', async () => {
  const { call, manager, run } = await connected()
  const { step } = await call('add', { a: 2, b: 3 })
  await manager.post(`${run}/steps/${step}/approval`, { decision: 'edit', args: { a: 1, b: 1 } })
  expect((await call('interlock_wait', { step })).text).toMatch(/is 2\.\nAn approver changed the arguments/)

  const second = await call('add', { a: 4, b: 4 })
  expect((await call('interlock_cancel', { step: second.step })).text).toContain('withdrawn')
  expect((await call('interlock_wait', { step: second.step })).structuredContent.status).toBe('cancelled')
  expect(await call('interlock_wait', { step: 7 })).toMatchObject({ isError: true })
})

test('what is not listed does not run, and the attempts are on record', async () => {
  const { call, manager, run } = await connected()
  const before = toolCalls()
  const attempts = [['think'], ['audit'], ['get-env'], ['add', { a: 'x' }], ['user_message', { text: 'goodbye' }]]
  for (const attempt of [...attempts, ['echo', { message: 'goodbye' }], ['change']]) {
    expect(await call(...attempt)).toMatchObject({ isError: true })
  }
  const { items } = await manager.get(`${run}/steps`)
  expect(items.map(({ reasons }) => reasons[0].rule)).toEqual([
    'role',
    'unknown-action',
    'args-schema',
    'unknown-action',
    'user-said',
    'unknown-action',
  ])
  expect(await manager.get(run)).toMatchObject({ status: 'paused' })
  expect(toolCalls()).toBe(before)
})

test('a contained action asks the model for its justification', async () => {
  const { client, call, manager, run } = await connected(MODERN, 'strict')
  expect((await client.listTools()).tools[0].inputSchema.required).toContain('interlock_justification')
  const { step } = await call('change', { a: 1, b: 2, interlock_justification: 'The total is off.' })
  const { args, ...proposed } = await manager.get(`${run}/steps/${step}`)
  expect(proposed).toMatchObject({ status: 'pending', justification: 'The total is off.' })
  expect(args).toEqual({ a: 1, b: 2 })
})

test("each request has the API's permissions, bounds and idempotency", async () => {
  const { agent, outsider, admin, call, run } = await connected()
  const json = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const body = (a) =>
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"weather","arguments":{"location":${a}}}}`
  const post = (client, text = body('"Chicago"'), headers = {}) =>
    client.try('POST', `${run}/mcp`, text, { ...json, ...headers })

  expect((await post(guard.client())).status).toBe(401)
  expect((await post(outsider)).status).toBe(403)
  expect((await post((await desk(guard, upstream.url)).agent)).status).toBe(404)
  expect((await post(agent, undefined, { origin: 'https://example.com' })).status).toBe(403)
  expect((await post(agent, '{')).body.error.code).toBe(-32700)
  expect((await post(agent, body('9007199254740993'))).body.error.message).toContain('too large to hold exactly')
  expect((await agent.try('GET', `${run}/mcp`, undefined, json)).status).toBe(405)

  const before = toolCalls()
  expect((await post(admin)).body).toContain('"isError":true')
  for (const _ of [1, 2]) expect((await post(agent, undefined, { 'idempotency-key': 'k' })).body).toContain('humidity')
  expect(toolCalls() - before).toBe(1)

  await admin.delete('/v1/principals/agent')
  await expect(call('picture')).rejects.toThrow()
})
