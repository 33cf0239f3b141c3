import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { defineCommand } from '../../src/cli/command'
import { COMMANDS } from '../../src/cli/commands'
import { CONNECTION_OPTIONS, guardFrom } from '../../src/cli/connection'
import { readText } from '../../src/cli/read-file'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'
import { upstream } from '../support/upstream'

const show = defineCommand({
  summary: 'Show a file',
  args: ['FILE'],
  options: { expect: { type: 'string', value: 'TEXT', required: true, help: 'What it should hold' } },
  async run(options, [file]) {
    const text = await readText(file)
    return { ok: text === options.expect, json: { text }, lines: [text] }
  },
})
const ping = defineCommand({
  summary: 'Call a guard',
  options: CONNECTION_OPTIONS,
  run: async (options) => ({ ok: true, json: await guardFrom(options).call('GET /v1/me'), lines: [] }),
})
const cli = (...args) =>
  interlock(args, { show: async () => ({ default: show }), ping: async () => ({ default: ping }) })

function fileOf(content) {
  const path = join(tempFolder(), 'file')
  writeFileSync(path, content)
  return path
}

test("--version is the package's", async () => {
  expect((await cli('--version')).stdout.trim()).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version)
})

test.each(Object.keys(COMMANDS))('%s is listed, and has help', async (name) => {
  expect((await interlock([])).stdout).toContain(`  ${name} `)
  expect(await interlock([name, '--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`interlock ${name}`),
  })
})

test('a group named alone lists its commands', async () => {
  expect(await interlock(['keys'])).toEqual({ code: 0, stdout: expect.stringContaining('  rotate '), stderr: '' })
  expect(await interlock(['keys', 'rotat'])).toMatchObject({ code: 2, stderr: expect.stringContaining('rotate?') })
})

test('only the command that runs is loaded', async () => {
  const commands = { show: async () => ({ default: show }), dev: () => Promise.reject(new Error('loaded')) }
  expect((await interlock(['show', fileOf('-x'), '--expect=-x'], commands)).code).toBe(0)
  expect((await interlock(['--version'], commands)).code).toBe(0)
})

test('the exit code says whether the check passed', async () => {
  expect(await cli('show', fileOf('\uFEFFhi'), '--expect', 'hi')).toEqual({ code: 0, stdout: 'hi\n', stderr: '' })
  expect(await cli('show', fileOf('no'), '--expect', 'hi', '--json')).toMatchObject({
    code: 1,
    stdout: '{"text":"no"}\n',
  })
})

test.each([
  [['constructor'], "unknown command 'constructor'"],
  [['help', 'shw'], 'Did you mean show?'],
  [['show', '--expect=x'], "missing required argument 'FILE'"],
  [['show', 'a'], "required option '--expect"],
  [['show', 'a', '--expect', '--json=x'], 'as --expect=--json=x'],
  [['show', 'a', 'b', '--expect=x'], 'too many arguments'],
  [['show', 'a', '--expect=x', '--expct=x'], "unknown option '--expct"],
  [['show', 'no-such-file', '--expect=x'], 'Cannot read no-such-file'],
  [['ping', '--url', 'guard.example.com', '--key', 'k'], 'not an http'],
])('%j exits with 2', async (args, cause) => {
  expect(await cli(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) })
})

test('a file in another encoding is refused by name', async () => {
  expect((await cli('show', fileOf(Buffer.from('\uFEFFhi', 'utf16le')), '--expect=hi')).stderr).toContain('UTF-8')
})

test('untrusted text cannot steer the terminal, and survives as JSON', async () => {
  const text = 'Zoë\x1b[2J\x9b\r\n\u202E\u{E0041}'
  const args = ['show', fileOf(text), '--expect=x']
  expect((await cli(...args)).stdout).toBe('Zoë\\u001b[2J\\u009b\\u000d\\u000a\\u202e\\udb40\\udc41\n')
  const { stdout } = await cli(...args, '--json')
  expect(stdout).toMatch(/^[ -~ë]+\n$/)
  expect(JSON.parse(stdout)).toEqual({ text })
})

describe('calling a guard', () => {
  async function guard(answer) {
    const server = await upstream(answer)
    vi.stubEnv('INTERLOCK_URL', `${server.url}/`)
    vi.stubEnv('INTERLOCK_KEY', 'from-env')
    return server
  }

  test('a flag outranks the environment', async () => {
    const { requests } = await guard(() => ({}))
    await cli('ping')
    await cli('ping', '--key', 'from-flag')
    expect(requests.map(({ path, headers }) => `${path} ${headers.authorization}`)).toEqual([
      '/v1/me Bearer from-env',
      '/v1/me Bearer from-flag',
    ])
  })

  test.each([
    [403, 'forbidden', 1],
    [503, 'unavailable', 2],
  ])('mcp exits on a %i as other commands do', async (status, code, exit) => {
    await guard(() => Response.json({ status, code, detail: 'No.' }, { status, headers: { 'retry-after': '60' } }))
    expect((await interlock(['mcp', '--stream', 'shop'])).code).toBe(exit)
  })

  test.each([
    [() => Response.json({ status: 403, code: 'forbidden', detail: 'No.' }, { status: 403 }), 1, 'forbidden): No.'],
    [() => Response.json({ status: 503, code: 'unavailable', detail: 'Later.' }, { status: 503 }), 2, 'Later.'],
    [() => new Response('<html>'), 2, 'not as a guard'],
    [(_, response) => void response.destroy(), 2, 'Cannot reach'],
  ])('failure %# is explained', async (answer, code, cause) => {
    await guard(answer)
    expect(await cli('ping')).toMatchObject({ code, stderr: expect.stringContaining(cause) })
  })
})
