import { build } from 'esbuild'
import { Webhook } from 'standardwebhooks'
import { expect, test, vi } from 'vitest'
import { checkWebhook, Interlock } from '../../src/sdk'
import { upstream } from '../support/upstream'

const RUNNING = { id: 's', run: 'r', action: 'pay', args: {}, status: 'running', verdict: 'allow', evidence: 'soft' }
const problem = (status, code, headers = {}) => Response.json({ code, detail: 'No.' }, { status, headers })

async function impostor(answer, options = {}) {
  const server = await upstream(answer)
  return { ...server, client: new Interlock({ url: `${server.url}/`, key: 'key\n', retries: 0, ...options }) }
}

test.each([
  ['an error page', () => new Response('<h1>Error 1101</h1>', { status: 500 })],
  ['a sign-in page', () => new Response('<h1>Sign in</h1>')],
  ['no content', () => new Response(null, { status: 204 })],
  ['a redirect', () => new Response(null, { status: 307, headers: { location: '/elsewhere' } })],
  ['other JSON', () => ({ verdict: 'allow' })],
  ['an unheard-of status', () => ({ ...RUNNING, reasons: [], status: 'constructor' })],
  ['a denial that is running', () => ({ ...RUNNING, reasons: [], verdict: 'deny' })],
  ['a step with no args', () => ({ ...RUNNING, reasons: [], args: undefined })],
  ['a step under an error status', () => Response.json({ ...RUNNING, reasons: [] }, { status: 403 })],
])('%s is a refusal', async (_, answer) => {
  const { client, requests } = await impostor(answer)
  const perform = vi.fn()
  await expect(client.run('r').tool('pay', perform)({})).rejects.toMatchObject({ code: 'unreadable' })
  expect(perform).not.toHaveBeenCalled()
  expect(requests).toHaveLength(1)
  await expect(client.run('r').complete()).rejects.toMatchObject({ code: 'unreadable' })
})

test('a rate does not hide that an earlier attempt went unanswered', async () => {
  const answers = [problem(503, 'unavailable'), problem(429, 'rate-limited', { 'retry-after': '60' })]
  const { client } = await impostor(() => answers.shift(), { retries: 4 })
  await expect(client.run('r').act('pay', {})).rejects.toMatchObject({ code: 'unavailable' })
})

test.each([
  [404, 'not-found'],
  [401, 'unauthenticated'],
])('a DELETE whose reply was lost is not called refused when its retry gets %i', async (status, code) => {
  let lost = 1
  const { client } = await impostor((_, response) => (lost-- > 0 ? void response.destroy() : problem(status, code)), {
    retries: 4,
  })
  const remove = () => client.call('DELETE /v1/keys/{id}', { params: { id: 'k' } })
  await expect(remove()).rejects.toMatchObject({
    code: 'unreachable',
    problem: undefined,
    message: expect.stringContaining('may have taken effect'),
  })
  await expect(remove()).rejects.toMatchObject({ code })
})

test('each attempt asks for a current token', async () => {
  const [answers, tokens] = [
    [problem(503, 'unavailable'), {}],
    ['first', 'second'],
  ]
  const { client, requests } = await impostor(() => answers.shift(), { retries: 1, key: () => tokens.shift() })
  await client.call('POST /v1/tenant/stop')
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer first', 'Bearer second'])
})

test('retries share one idempotency key, and the next call has another', async () => {
  const answers = [problem(503, 'unavailable'), undefined, problem(429, 'rate-limited'), {}, {}]
  const { client, requests } = await impostor(() => answers.shift(), { retries: 3, timeout: 2000 })
  for (const _ of [1, 2]) await client.call('POST /v1/tenant/stop')
  const keys = requests.map(({ headers }) => headers['idempotency-key'])
  expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, true, false])
  expect(requests[0].headers).toMatchObject({
    authorization: 'Bearer key',
    'user-agent': expect.stringMatching(/^interlock-sdk\/\d/),
  })
})

test.each([
  ['forbidden', () => problem(403, 'forbidden')],
  ['rate-limited', () => problem(429, 'rate-limited', { 'retry-after': '60' })],
])('%s is not retried when that cannot help soon', async (code, answer) => {
  const { client, requests } = await impostor(answer, { retries: 4 })
  await expect(client.call('GET /v1/me')).rejects.toMatchObject({ code, message: 'No.' })
  expect(requests).toHaveLength(1)
})

test.each([
  ['no reply', () => new Promise(() => {})],
  ['a body that never ends', async () => new Response(new ReadableStream())],
])('a timeout or an abort ends a call whose fetch ignores it and gives %s', async (_, fetch) => {
  const client = (options) => new Interlock({ url: 'http://127.0.0.1', key: 'key', retries: 0, fetch, ...options })
  await expect(client({ timeout: 10 }).call('GET /v1/me')).rejects.toMatchObject({ code: 'unreachable' })
  await expect(client({}).execute({}, { signal: AbortSignal.timeout(10) })).resolves.toBeUndefined()
})

test('ids stay inside their place in the path, and bad settings are named', async () => {
  const { client, requests, url } = await impostor(() => ({}))
  await client.run('a/b?c').read()
  expect(requests[0].path).toBe('/v1/runs/a%2Fb%3Fc')
  await expect(client.run('..').read()).rejects.toThrow('needs a value for {run}')
  expect(() => new Interlock({ url: undefined, key: 'k' })).toThrow('url')
  expect(() => new Interlock({ url, key: undefined })).toThrow('needs a key')
  await expect(new Interlock({ url, key: () => 'a\nb' }).call('GET /v1/me')).rejects.toThrow('one word')
})

test.each([
  ['whsec_AP+AB8gJ', new Webhook('whsec_AP+AB8gJ')],
  ['AP+AB8gJ', new Webhook('AP+AB8gJ')],
  ['clé', new Webhook(Buffer.from('clé'), { format: 'raw' })],
])('a webhook is accepted only as signed with %s, and only while fresh', async (secret, key) => {
  const body = '{"type":"run.ended"}'
  const signed = (skew = 0, at = new Date(Date.now() + skew)) => ({
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
    'webhook-signature': key.sign('msg_1', at, body),
  })
  const request = (changes = {}) =>
    new Request('https://example.com', { method: 'POST', headers: signed(), body, ...changes })
  expect(await checkWebhook(request(), secret)).toEqual({ id: 'msg_1', type: 'run.ended' })
  expect(await checkWebhook({ headers: signed(), text: () => body }, secret)).toMatchObject({ id: 'msg_1' })
  await expect(checkWebhook(request({ body: '{}' }), secret)).rejects.toThrow('No matching signature')
  await expect(checkWebhook(request(), 'other')).rejects.toThrow('No matching signature')
  for (const skew of [-310_000, 310_000]) {
    await expect(checkWebhook(request({ headers: signed(skew) }), secret)).rejects.toThrow('timestamp too')
  }
})

test('the bundle holds no server code, and one library', async () => {
  const { metafile } = await build({
    entryPoints: ['src/sdk/index.ts'],
    bundle: true,
    platform: 'neutral',
    write: false,
    metafile: true,
  })
  const foreign = Object.keys(metafile.inputs).filter((path) => !/^src\/(sdk|base|api)\//.test(path))
  expect(foreign.filter((path) => !path.includes('node_modules/standardwebhooks/'))).toEqual([])
})
