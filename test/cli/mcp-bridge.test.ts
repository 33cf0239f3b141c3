import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished, test, vi } from 'vitest'
import { parse } from 'yaml'
import { openBridge } from '../../src/cli/mcp-bridge'
import { startStdioServer } from '../../src/cli/stdio-server'
import { OPENING, shop } from '../sdk/shop'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'
import { useGuard } from '../support/guard'

const guard = useGuard()

test('a renewal that fails halfway is tried again', async () => {
  let isDown = false
  const flaky = (url, init) => (isDown ? Promise.reject(new Error('down')) : fetch(url, init))
  const { app, agent, bank } = await shop(guard, { fetch: flaky, retries: 0 })
  const bridge = await openBridge({ opener: app, agent, opening: OPENING, renew: true, log() {} })
  const first = agent.run((await bridge.toolbox()).run)
  await first.act('pay', { amount: 1 }, { onWait: () => bank.execute({ pay: () => ({}) }, { once: true }) })
  await first.complete()

  isDown = true
  await expect(bridge.toolbox()).rejects.toThrow('down')
  isDown = false
  expect((await agent.run((await bridge.toolbox()).run).read()).status).toBe('open')
})

const FILESYSTEM = [process.execPath, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js']

test('draft reads the reference filesystem server, and mcp stands before it', async () => {
  const folder = realpathSync(tempFolder())
  const at = (name) => `${folder}/${name}`
  writeFileSync(at('note'), 'Hello')
  const policy = parse((await interlock(['draft', '--', ...FILESYSTEM, folder])).stdout)
  const { contracts: drafted, flow: _, ...stream } = policy.streams.tools
  expect(drafted.write_file).toMatchObject({ ask: true, args: { required: ['path', 'content'] } })
  const contracts = {
    write_file: drafted.write_file,
    'read_*': { effect: 'read', require: [{ id: 'no-secrets', that: "!args.path.endsWith('.env')" }] },
    create_directory: { effect: 'irreversible', autonomous: 'Harmless.', executor: { role: 'app' } },
  }
  const budgets = [{ id: 'one-folder', actions: ['create_directory'], max: 1, per: 'run' }]
  const { app, agent, approver } = await guard.tenant(
    { ...policy, streams: { tools: { ...stream, contracts, budgets } } },
    { app: ['service', 'app'], agent: ['agent', 'agent'], approver: ['human', 'approver'] },
  )

  const client = new Client({ name: 'test', version: '1' })
  const args = [
    '--import',
    'tsx',
    'src/cli/main.ts',
    'mcp',
    '--stream',
    'tools',
    '--renew',
    '--',
    ...FILESYSTEM,
    folder,
  ]
  const env = { INTERLOCK_URL: guard.url, INTERLOCK_KEY: agent.key, INTERLOCK_OPENER_KEY: app.key }
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }))
  onTestFinished(() => client.close())
  const call = async (name, input = {}) => {
    const result = await client.callTool({ name, arguments: input })
    return { ...result, text: result.content[0].text }
  }

  const { tools } = await client.listTools()
  expect(tools.find(({ name }) => name === 'read_text_file').inputSchema.required).toEqual(['path'])
  expect(tools.map(({ name }) => name)).not.toContain('move_file')
  expect(await call('read_text_file', { path: at('note') })).toMatchObject({ text: 'Hello' })
  expect((await call('read_text_file', { path: at('.env') })).text).toContain('no-secrets')
  expect(await call('read_text_file', { path: at('none') })).toMatchObject({
    isError: true,
    text: expect.stringContaining('ENOENT'),
  })

  const { step } = (await call('write_file', { path: at('new'), content: 'Mine' })).structuredContent
  expect(existsSync(at('new'))).toBe(false)
  const [{ run }] = (await approver.get('/v1/inbox')).items
  const edit = { decision: 'edit', args: { path: at('new'), content: 'Ours' } }
  await approver.post(`/v1/runs/${run}/steps/${step}/approval`, edit)
  expect((await call('interlock_wait', { step })).text).toContain('Successfully wrote')
  expect(readFileSync(at('new'), 'utf8')).toBe('Ours')

  await call('create_directory', { path: at('first') })
  expect((await approver.get(`/v1/runs/${run}/steps`)).items.at(-1)).toMatchObject({
    status: 'verified',
    evidence: 'hard',
  })
  expect((await call('interlock_complete')).structuredContent.accepted).toBe(true)
  // The next run is of the same conversation, so completing has not given the budget back.
  expect((await call('create_directory', { path: at('second') })).text).toContain('one-folder')
  expect([existsSync(at('first')), existsSync(at('second'))]).toEqual([true, false])
})

test.each([
  [['--'], 'Give a command after --'],
  [['--', 'no-such-server'], 'Cannot list the tools of no-such-server'],
])('draft %j names the cause', async (args, cause) => {
  expect(await interlock(['draft', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) })
})

test("a local server gets the environment less the guard's keys, and is not called once it has gone", async () => {
  vi.stubEnv('INTERLOCK_OPENER_KEY', 'ours')
  vi.stubEnv('SERVER_TOKEN', 'theirs')
  const everything = 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'
  const server = await startStdioServer([process.execPath, everything, 'stdio'])
  onTestFinished(server.close)
  const step = { action: 'get-env', args: {}, expires_at: new Date(Date.now() + 60_000).toISOString() }
  const { result } = await server.perform(step)
  expect([result.SERVER_TOKEN, result.INTERLOCK_OPENER_KEY]).toEqual(['theirs', undefined])
  await server.close()
  expect(await server.perform(step)).toEqual({ error: expect.stringContaining('has exited') })
})
