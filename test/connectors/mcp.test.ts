import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server'
import { describe, expect, onTestFinished, test } from 'vitest'
import { listTools } from '../../src/connectors/list-tools'
import { startEverything } from '../support/everything'
import { asRequest } from '../support/recorder'
import { upstream } from '../support/upstream'
import { connectorsOnWorkerd, flood, LOCAL } from './workerd'

const connector = connectorsOnWorkerd()
const VALUE = 'sk-live-4f9a1c'
const call = (url, action, args = {}, { timeout = 20_000, ...keys } = {}) => {
  const executor = { mcp: { url, secret: 'tools', ...keys } }
  const secret = { value: VALUE, origin: url }
  return connector('execute', { executor, action, step: 'step-1', args, secret, timeout }, LOCAL)
}
const isCall = ({ body }) => body.includes('"tools/call"')
const text = (value) => ({ type: 'text', text: value })

/** A server of revision 2026-07-28 only, whose one tool gives `reply`. `onCall` takes over the call's HTTP reply. */
function modern(reply, onCall?) {
  const schema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } }
  const factory = () => {
    const server = new McpServer({ name: 'bank', version: '1' })
    server.registerTool('pay', { inputSchema: fromJsonSchema(schema) }, () => reply)
    return server
  }
  const handler = createMcpHandler(factory, { legacy: 'reject' })
  return upstream((request, response) =>
    onCall && isCall(request) ? onCall(request, response) : handler.fetch(asRequest(request)),
  )
}

describe('a 2025 server', () => {
  async function everything() {
    const server = await startEverything()
    onTestFinished(server.stop)
    return server
  }

  test('is called once, with the secret, and its session is closed', async () => {
    const { url, requests } = await everything()
    expect(await call(url, 'say', { message: VALUE }, { tool: 'echo' })).toEqual({ result: 'Echo: [secret]' })
    expect(requests.filter(isCall)).toMatchObject([
      { headers: { authorization: `Bearer ${VALUE}`, 'idempotency-key': 'step-1' } },
    ])
    expect(requests.at(-1).method).toBe('DELETE')
  })

  test('gives structured content, content blocks and errors', async () => {
    const { url } = await everything()
    const { result } = await call(url, 'get-structured-content', { location: 'Chicago' })
    expect(result).toMatchObject({ temperature: expect.any(Number) })
    expect((await call(url, 'get-tiny-image')).result).toContainEqual(expect.objectContaining({ type: 'image' }))
    expect(await call(url, 'no-such-tool')).toEqual({ error: expect.stringContaining('no-such-tool') })
    expect(await call(url, 'get-sum', { a: 'x' })).toEqual({ error: expect.stringContaining('Input validation') })
  })

  test('lists its tools', async () => {
    const { url, requests } = await everything()
    expect(await listTools(url, { 'x-team': 'blue' })).toContainEqual(expect.objectContaining({ name: 'get-sum' }))
    expect(requests[0].headers['x-team']).toBe('blue')
  })
})

describe('a 2026 server', () => {
  const big = '{"id":9007199254740993}'

  test.each([
    [
      { content: [text('ok')], structuredContent: { paid: 5 } },
      { result: { paid: 5 }, content: [text('ok')] },
    ],
    [{ content: [text('{"paid":5}')], structuredContent: { paid: 5 } }, { result: { paid: 5 } }],
    [{ content: [text('{"paid":5}')] }, { result: { paid: 5 } }],
    [{ content: [text('42')] }, { result: '42' }],
    [{ content: [text(big)] }, { result: { id: '9007199254740993' } }],
    [{ content: [text('a'), text('b')] }, { result: [text('a'), text('b')] }],
    [{ content: [text(`bad key ${VALUE}`)], isError: true }, { unknown: 'bad key [secret]' }],
    [{ content: [text('MCP error -32602: Tool other not found')], isError: true }, { unknown: expect.any(String) }],
  ])('answers %j', async (reply, outcome) => {
    const { url, requests } = await modern(reply)
    expect(await call(url, 'pay', { region: 'eu' })).toEqual(outcome)
    expect(requests.filter(isCall)).toMatchObject([{ headers: { 'mcp-param-region': 'eu' } }])
  })

  test.each([
    [{ content: [text('declined')], isError: true }, { error: 'declined' }],
    [{ content: [text('timed out')], isError: true }, { unknown: 'timed out' }],
  ])('under failed_when, answers %j', async (reply, outcome) => {
    const failed_when = "response.is_error && response.content[0].text == 'declined'"
    expect(await call((await modern(reply)).url, 'pay', {}, { failed_when })).toEqual(outcome)
  })

  test('that limits the rate is asked again when it says', async () => {
    const { url } = await modern({}, () => new Response('', { status: 429, headers: { 'retry-after': '3' } }))
    expect(await call(url, 'pay')).toMatchObject({ at: expect.any(Number), progress: { sends: 1 } })
  })

  const rpc = (member) => (request) => ({ jsonrpc: '2.0', id: JSON.parse(request.body).id, ...member })
  const events = { 'content-type': 'text/event-stream' }

  test.each([
    ['401', () => new Response('no', { status: 401 }), 'error'],
    ['bad params', rpc({ error: { code: -32602, message: 'no' } }), 'error'],
    ['a header mismatch', rpc({ error: { code: -32020, message: 'no' } }), 'error'],
    ['an internal error', rpc({ error: { code: -32603, message: 'no' } }), 'unknown'],
    ['a question', rpc({ result: { resultType: 'input_required', requestState: 'again' } }), 'unknown'],
    ['a malformed result', rpc({ result: { resultType: 'complete', content: 5 } }), 'unknown'],
    ['502', () => new Response('', { status: 502 }), 'unknown'],
    ['a redirect', () => new Response('', { status: 307, headers: { location: '/again' } }), 'unknown'],
    ['a dropped connection', (_, response) => void response.destroy(), 'unknown'],
    ['a stream with no answer', () => new Response(': bye\n\n', { headers: events }), 'unknown'],
    ['100 MB of events', (_, response) => flood(response, 'text/event-stream'), 'unknown'],
  ])('is called once when it gives %s', async (_, onCall, kind) => {
    const { url, requests } = await modern({}, onCall)
    const outcome = await call(url, 'pay')
    expect(Object.keys(outcome)).toEqual([kind])
    expect(outcome[kind]).not.toContain('within 20 s')
    expect(requests.filter(isCall)).toHaveLength(1)
  })

  test.each([
    ['application/json', (json) => json],
    ['text/event-stream', (json) => `id: 12345678901234567890\r\ndata: ${json}\r\n\r\n`],
  ])('keeps a 64-bit id of a structured result in %s', async (type, frame) => {
    const answer = rpc({ result: { resultType: 'complete', content: [], structuredContent: 'BIG' } })
    const { url } = await modern({}, (request) => {
      const json = JSON.stringify(answer(request)).replace('"BIG"', big)
      return new Response(frame(json), { headers: { 'content-type': type } })
    })
    expect(await call(url, 'pay')).toEqual({ result: { id: '9007199254740993' } })
  })

  test('need not close the stream that carries its answer', async () => {
    const answer = rpc({ result: { resultType: 'complete', content: [text('ok')] } })
    const { url } = await modern({}, (request, response) => {
      response.writeHead(200, events).write(`data: ${JSON.stringify(answer(request))}\n\n`)
    })
    expect(await call(url, 'pay')).toEqual({ result: 'ok' })
  })

  test('that hangs on the call leaves it unknown', async () => {
    const { url } = await modern({}, () => undefined)
    expect(await call(url, 'pay', {}, { timeout: 2000 })).toEqual({ unknown: expect.stringContaining('within 2 s') })
  })
})

test.each([
  ['502', () => new Response('', { status: 502 })],
  ['silence', () => undefined],
])('a handshake that meets %s is an error, since nothing was called', async (_, answer) => {
  const { url, requests } = await upstream(answer)
  expect(await call(url, 'pay', {}, { timeout: 300 })).toEqual({ error: expect.stringContaining('not called') })
  expect(requests.filter(isCall)).toEqual([])
})

test('a list with an odd tool is read whole', async () => {
  const tools = [
    { name: 'odd', inputSchema: { type: 'string' } },
    { name: 'plain', inputSchema: { type: 'object' } },
  ]
  const { url } = await upstream(({ body }) => {
    const { id, method } = JSON.parse(body || '{}')
    const hello = {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 's', version: '1' },
    }
    const result = { initialize: hello, 'tools/list': { tools } }[method]
    if (id === undefined) return new Response(null, { status: 202 })
    return { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No.' } }) }
  })
  expect(await listTools(url)).toEqual(tools)
})
