import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client'
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { startRecorder, useGuard } from '../support/guard'
import { startProvider } from '../support/oidc'

const guard = useGuard()
const [provider, bank] = await Promise.all([startProvider(), startRecorder(() => ({ paid: true }))])
afterAll(() => Promise.all([provider.stop(), bank.stop()]))

const executor = { http: { url: bank.url } }
const tools = {
  openers: ['agent'],
  actors: ['agent'],
  approvers: { role: 'manager' },
  supervisors: ['manager'],
  budgets: [{ id: 'one-tip', actions: ['tip'], max: 1, per: 'run' }],
  contracts: {
    tip: { effect: 'irreversible', autonomous: 'Small.', executor },
    mine: { effect: 'read', executor, require: [{ id: 'own', that: 'args.owner == principal.user' }] },
    pay: { effect: 'irreversible', ask: true, executor },
  },
}

async function hosted(entry = (url) => ({ audience: url })) {
  const policy = { version: 1, roles: ['agent', 'manager'], streams: { tools, other: tools } }
  const tenant = await guard.tenant(policy, { agent: ['agent', 'agent'], manager: ['human', 'manager'] })
  const url = `${guard.url}/mcp/${tenant.id}/tools`
  const settings = { ...provider.entry, mcp: { agent: 'agent' }, ...entry(url) }
  return { ...tenant, url, settings, issuer: await tenant.admin.post('/v1/issuers', settings) }
}

/** What a desktop client keeps while it signs in. */
function keeper() {
  const kept = {}
  const redirectUrl = 'http://127.0.0.1:1/back'
  return {
    kept,
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => Object.assign(kept, { client }),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => Object.assign(kept, { tokens }),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => Object.assign(kept, { verifier }),
    redirectToAuthorization: (page) => Object.assign(kept, { page }),
  }
}

const INFO = { name: 'test', version: '1' }
const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } }

async function connect(url, transportOptions, options = MODERN) {
  const client = new Client(INFO, options)
  await client.connect(new StreamableHTTPClientTransport(new URL(url), transportOptions))
  onTestFinished(() => client.close())
  const call = async (name, input = {}, _meta = undefined) => {
    const result = await client.callTool({ name, arguments: input, _meta })
    return { ...result, text: result.content[0].text }
  }
  return { client, call }
}

/** Given only the URL, the official client finds the provider, registers, and sends the user to sign in. */
async function signedIn(url, user, options = MODERN) {
  const authProvider = keeper()
  const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider })
  await expect(new Client(INFO).connect(transport)).rejects.toThrow(UnauthorizedError)
  await transport.finishAuth((await provider.signIn(authProvider.kept.page, user)).searchParams)
  return { ...(await connect(url, { authProvider }, options)), token: authProvider.kept.tokens.access_token }
}

const bearing = (key) => ({ requestInit: { headers: { authorization: `Bearer ${key}` } } })

function ping(url, token) {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })
  return guard.client(token).try('POST', new URL(url).pathname, body, headers)
}

test('each user, and each conversation, has a run, which rules and receipts know the user of', async () => {
  const { url, manager, admin, agent } = await hosted()
  const [ann, bob] = [await signedIn(url, 'ann'), await signedIn(url, 'bob', {})]
  expect((await ann.client.listTools()).tools.map(({ name }) => name)).toContain('tip')
  expect((await ann.call('mine', { owner: 'ann' })).structuredContent).toEqual({ paid: true })
  expect((await bob.call('mine', { owner: 'ann' })).text).toContain('- own:')

  const tipped = async ({ call }, meta = undefined) => !(await call('tip', {}, meta)).isError
  const thread = { 'openai/session': 'one' }
  expect([await tipped(ann), await tipped(ann), await tipped(bob)]).toEqual([true, false, true])
  expect([await tipped(ann, thread), await tipped(ann, thread), await tipped(bob, thread)]).toEqual([true, false, true])
  expect(await tipped(await connect(url, bearing(agent.key)))).toBe(true)
  const { items: runs } = await manager.get('/v1/runs')
  expect(runs.map(({ user }) => user).sort()).toEqual(['ann', 'ann', 'bob', 'bob', undefined])

  const first = runs.findLast(({ user }) => user === 'ann')
  expect((await ann.call('interlock_complete')).structuredContent.accepted).toBe(true)
  expect(await tipped(ann)).toBe(false)
  const { items: receipts } = await admin.get(`/v1/runs/${first.id}/receipts`)
  expect(new Set(receipts.map(({ user }) => user))).toEqual(new Set(['ann']))

  await manager.post(`/v1/runs/${runs.findLast(({ user }) => user === 'bob').id}/halt`)
  expect(await bob.call('mine', { owner: 'bob' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('halted'),
  })
})

test('a token is good for its own URL and nothing else', async () => {
  const subjects = { ann: 'manager' }
  const [home, wide] = [
    await hosted((audience) => ({ audience, subjects })),
    await hosted((url) => ({ audience: `api:${url}` })),
  ]
  const [{ token }, other] = [await signedIn(home.url, 'ann'), await signedIn(wide.url, 'ann')]
  const beside = ({ url }) => url.replace(/tools$/, 'other')
  expect((await ping(home.url, token)).status).toBe(200)
  for (const [url, credential] of [
    [wide.url, token],
    [beside(home), token],
    [beside(wide), other.token],
    [home.url, other.token],
    [home.url, wide.agent.key],
    [home.url, undefined],
  ]) {
    const { status, headers } = await ping(url, credential)
    const metadata = `${guard.url}/.well-known/oauth-protected-resource${new URL(url).pathname}`
    expect([status, headers.get('www-authenticate')]).toEqual([
      401,
      expect.stringContaining(`resource_metadata="${metadata}"`),
    ])
  }
  expect((await ping(beside(wide), (await signedIn(beside(wide), 'ann')).token)).status).toBe(200)
  for (const path of ['/v1/me', '/v1/inbox']) expect((await guard.client(token).try('GET', path)).status).toBe(401)
  expect((await ping(home.url, home.manager.key)).status).toBe(403)
  const asPerson = await home.admin.try('POST', '/v1/issuers', { ...home.settings, mcp: { agent: 'manager' } })
  expect(asPerson.body.detail).toContain('there is no agent manager')
})

test('removing the issuer ends its tokens, and what they proposed', async () => {
  const { url, admin, manager, issuer } = await hosted()
  const { call, token } = await signedIn(url, 'ann')
  await call('pay')
  const [{ run, id }] = (await manager.get('/v1/inbox')).items
  await admin.delete(`/v1/issuers/${issuer.id}`)
  expect((await ping(url, token)).status).toBe(401)
  const answered = await manager.post(`/v1/runs/${run}/steps/${id}/approval`, { decision: 'approve' })
  expect(answered).toMatchObject({ status: 'denied', reasons: [{ rule: 'revoked' }] })
})

test("a waiting approval is a task for a client that takes them, and no other user's", async () => {
  const { url, manager } = await hosted()
  const [tasks, others] = [new TasksClientExtension(), new TasksClientExtension()]
  await signedIn(url, 'ann', { ...MODERN, extensions: [tasks] })
  await signedIn(url, 'bob', { ...MODERN, extensions: [others] })
  const start = async (amount) =>
    (await tasks.callTool({ name: 'pay', arguments: { amount }, _meta: { threadId: 't' } })).task.taskId
  const [paid, withdrawn] = [await start(9), await start(8)]
  expect((await tasks.get(paid)).status).toBe('working')
  await expect(others.get(paid)).rejects.toThrow('Task not found')
  await expect(others.cancel(paid)).rejects.toThrow('Task not found')

  await tasks.cancel(withdrawn)
  expect((await tasks.get(withdrawn)).status).toBe('cancelled')
  await manager.post(`/v1/runs/${paid.replace('/', '/steps/')}/approval`, { decision: 'edit', args: { amount: 5 } })
  expect((await tasks.waitFor(paid, { pollIntervalMs: 20 })).result.structuredContent).toMatchObject({ paid: true })
})

test('a client that opens links is given the console page, and then the result', async () => {
  const { url, agent, manager } = await hosted()
  const { client, call } = await connect(url, bearing(agent.key), {
    ...MODERN,
    capabilities: { elicitation: { url: {} } },
  })
  let action = 'decline'
  const before = bank.requests.length
  client.setRequestHandler('elicitation/create', async ({ params }) => {
    const step = new URL(params.url).pathname.replace('/console', '/v1')
    expect((await manager.get(step)).status).toBe('pending')
    if (action === 'accept') await manager.post(`${step}/approval`, { decision: 'approve' })
    return { action }
  })
  expect((await call('pay')).text).toContain('interlock_wait')
  action = 'accept'
  expect((await call('pay')).structuredContent).toEqual({ paid: true })
  expect(bank.requests.length - before).toBe(1)
})
