// `npm run conformance`: the official MCP conformance suite against the real gateway. The suite needs a current Node.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { request } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createMcpHandler, Server } from '@modelcontextprotocol/server'
import { startThrowawayGuard } from '../../scripts/throwaway-guard'
import { Interlock } from '../../src/sdk'
import { asRequest, startRecorder } from '../support/recorder'

const SUITE = '@modelcontextprotocol/conformance@0.2.0-alpha.12'
const REVISIONS = ['2025-06-18', '2025-11-25', '2026-07-28']
const INAPPLICABLE = fileURLToPath(new URL('conformance.yaml', import.meta.url))

const text = (value) => ({ type: 'text', text: value })
const image = { type: 'image', mimeType: 'image/png', data: btoa('an image') }
const resource = { type: 'resource', resource: { uri: 'test://resource', mimeType: 'text/plain', text: 'A resource.' } }

/** The tools that the suite calls, as the upstream answers them. */
const TOOLS = {
  test_simple_text: { content: [text('This is a simple text response for testing.')] },
  test_image_content: { content: [image] },
  test_audio_content: { content: [{ type: 'audio', mimeType: 'audio/wav', data: btoa('a sound') }] },
  test_embedded_resource: { content: [resource] },
  test_multiple_content_types: { content: [text('Several kinds:'), image, resource] },
  test_error_handling: { content: [text('It failed.')], isError: true },
  test_tool_with_progress: { content: [text('That took a while.')], takes: 5000 },
}

const string = { type: 'string' }

/** The suite looks for these keywords in the listed tool. */
const RICH_SCHEMA = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { $anchor: 'addressDef', type: 'object', properties: { street: string, city: string } } },
  properties: { address: { $ref: '#/$defs/address' }, contactMethod: string, phone: string, email: string },
  allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
  if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  then: { required: ['phone'] },
  else: { required: ['email'] },
  additionalProperties: false,
}

const handler = createMcpHandler(() => {
  const server = new Server({ name: 'upstream', version: '1' }, { capabilities: { tools: {} } })
  server.setRequestHandler('tools/call', ({ params }) => {
    const { takes = 0, ...result } = TOOLS[params.name]
    return sleep(takes, result)
  })
  return server
})
const upstream = await startRecorder((recorded) => handler.fetch(asRequest(recorded)))

const { url, rootToken } = await startThrowawayGuard()
const tenant = await new Interlock({ url, key: rootToken }).call('POST /v1/tenants', { body: { id: 'conformance' } })
const admin = new Interlock({ url, key: tenant.admin.key })
const contract = { effect: 'read', executor: { mcp: { url: upstream.url } } }
const contracts = Object.fromEntries(Object.keys(TOOLS).map((name) => [name, contract]))
contracts.json_schema_2020_12_tool = { ...contract, args: RICH_SCHEMA }
const policy = { version: 1, roles: ['agent'], streams: { tools: { actors: ['agent'], contracts } } }
const { hash } = await admin.call('POST /v1/policies', { body: policy })
await admin.call('POST /v1/policies/{hash}/activate', { params: { hash } })
const { key } = await admin.call('POST /v1/principals', { body: { id: 'agent', kind: 'agent', roles: ['agent'] } })
const run = await new Interlock({ url, key }).open({ stream: 'tools' })

// The suite sends no credential, so a relay adds one and changes nothing else.
const relay = await startRecorder(({ method, headers, body }, response) => {
  const options = { method, headers: { ...headers, authorization: `Bearer ${key}` } }
  request(`${url}/v1/runs/${run.id}/mcp`, options, (reply) => {
    response.writeHead(reply.statusCode, reply.headers)
    reply.pipe(response)
  })
    .on('error', () => response.destroy())
    .end(body)
})

let failed = false
for (const revision of REVISIONS) {
  const selection = ['--suite', 'all', '--spec-version', revision, '--expected-failures', INAPPLICABLE]
  const suite = spawn('npx', ['--yes', SUITE, 'server', '--url', relay.url, ...selection], { stdio: 'inherit' })
  const [code] = await once(suite, 'exit')
  failed ||= code !== 0
}
process.exit(failed ? 1 : 0)
