import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Validator } from '@cfworker/json-schema'
import { describe, expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { STARTER_POLICY, STARTER_SCENARIOS } from '../../src/authoring/starter'
import { LIMITS } from '../../src/base/limits'
import { interlock } from '../support/cli'
import { startEverything } from '../support/everything'
import { tempFolder } from '../support/folder'

const cli = (...args: string[]) => interlock(args)
const json = async (...args: string[]) => JSON.parse((await cli(...args, '--json')).stdout)

function project(policy = STARTER_POLICY, scenarios = STARTER_SCENARIOS) {
  const folder = tempFolder()
  writeFileSync(join(folder, 'policy.yaml'), policy)
  writeFileSync(join(folder, 'policy.test.yaml'), scenarios)
  return folder
}

const lineOf = (text: string, part: string) => text.slice(0, text.indexOf(part)).split('\n').length

describe('init', () => {
  test('writes a policy with no warning, whose scenarios make every rule fail', async () => {
    const folder = join(tempFolder(), 'new')
    expect((await cli('init', folder)).code).toBe(0)
    expect(await cli('check', folder, '--strict')).toMatchObject({ code: 0 })
    expect(await cli('test', folder, '--strict')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('8 of 8 rules'),
    })
  })

  test('writes nothing if either file exists', async () => {
    const folder = tempFolder()
    writeFileSync(join(folder, 'policy.test.yaml'), 'mine')
    expect(await cli('init', folder)).toMatchObject({ code: 2, stderr: expect.stringContaining('already exists') })
    expect(readFileSync(join(folder, 'policy.test.yaml'), 'utf8')).toBe('mine')
    expect(existsSync(join(folder, 'policy.yaml'))).toBe(false)
  })
})

describe('check', () => {
  test('names the file, line and fix of an error, and fails if any policy has one', async () => {
    const broken = project(STARTER_POLICY.replace('args.amount <= 100', 'args.amuont <= 100'))
    const { code, stdout } = await cli('check', project(), broken)
    expect(code).toBe(1)
    expect(stdout).toContain(
      `${join(broken, 'policy.yaml')}:${lineOf(STARTER_POLICY, 'args.amount <= 100')}:13: error unknown-field`,
    )
    expect(stdout).toContain('Did you mean `amount`?')
  })

  test('fails on a warning only when strict', async () => {
    const folder = project(STARTER_POLICY.replace('roles: [', 'roles: [spare, '))
    expect(await json('check', folder)).toMatchObject({ ok: true, files: [{ findings: [{ code: 'unused-role' }] }] })
    expect((await cli('check', folder, '--strict')).code).toBe(1)
  })

  test('fails on more bytes than push can send, which leaves out a byte order mark', async () => {
    const full = `${STARTER_POLICY}#${'x'.repeat(LIMITS.bodyBytes - Buffer.byteLength(STARTER_POLICY) - 1)}`
    expect((await cli('check', project(`\uFEFF${full}`))).code).toBe(0)
    expect(await cli('check', project(`${full.slice(0, -1)}é`))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('error too-large: The file has 1048577 bytes'),
    })
  })

  test('gives the same hash however the file was saved', async () => {
    const saved = project(`\uFEFF${STARTER_POLICY.replaceAll('\n', '\r\n')}`)
    const { files } = await json('check', project(), saved)
    expect(files[0].hash).toMatch(/^sha256:/)
    expect(files[1].hash).toBe(files[0].hash)
  })
})

describe('test', () => {
  test('points at the step that a change to the policy broke', async () => {
    const folder = project(STARTER_POLICY.replace('args.amount <= 100', 'args.amount <= 1000'))
    const { code, stdout } = await cli('test', join(folder, 'policy.test.yaml'))
    expect(code).toBe(1)
    expect(stdout).toContain(
      `policy.test.yaml:${lineOf(STARTER_SCENARIOS, 'amount: 500')}\n      Expected ask, but got allow`,
    )
  })

  test("passes the manual's scenario, and lists the rules that it leaves untested", async () => {
    const [, scenarios] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/testing-policies.md', 'utf8'))
    const folder = project(STARTER_POLICY, scenarios)
    expect(await cli('test', folder)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('refunds.refund require requested'),
    })
    expect((await cli('test', folder, '--strict')).code).toBe(1)
  })

  test.each([
    ['a broken policy', 'version: 1', STARTER_SCENARIOS],
    ['a file with no scenarios', STARTER_POLICY, 'version: 1\nscenarios: []'],
    ['an empty file', STARTER_POLICY, ''],
  ])('fails on %s', async (_, policy, scenarios) => {
    expect(await cli('test', project(policy, scenarios))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('no scenario was run'),
    })
  })
})

test('diff marks what was loosened under its contract', async () => {
  const [before, after] = [project(), project(STARTER_POLICY.replace('args.amount <= 100', 'args.amount <= 500'))]
  const { code, stdout } = await cli('diff', before, after)
  expect(code).toBe(0)
  expect(stdout).toMatch(
    /^Contract refunds.refund\n {2}LOOSENED: require small modified\n.*- that: args.amount <= 100\n.*\+ that: args.amount <= 500\n/s,
  )
  expect((await cli('diff', before, after, '--strict')).code).toBe(1)
  expect((await cli('diff', after, before, '--strict')).code).toBe(0)
  expect((await cli('diff', before, before)).stdout).toBe('No difference.\n')
  expect(await cli('diff', before, project('version: 1'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('missing-key'),
  })
})

describe('draft', () => {
  const contractsOf = (source: string) => parse(source).streams.tools.contracts

  test('keeps a schema whose bound is too large to hold, less that bound', async () => {
    const file = join(tempFolder(), 'tools.json')
    const parameters = '{"type": "object", "properties": {"id": {"type": "integer", "maximum": 9223372036854775807}}}'
    writeFileSync(file, `\uFEFF[{"type": "function", "function": {"name": "pay", "parameters": ${parameters}}}]`)
    const { stdout } = await cli('draft', file)
    expect(contractsOf(stdout).pay).toEqual({
      effect: 'irreversible',
      ask: true,
      args: { type: 'object', properties: { id: { type: 'integer' } } },
    })
    expect(stdout).toContain('args.properties.id.maximum')
    expect((await cli('draft', file, '-o', '-')).stdout).toBe(stdout)
  })

  test('asks a live MCP server for its tools, and never overwrites', async () => {
    const server = await startEverything()
    onTestFinished(server.stop)
    const out = join(tempFolder(), 'policy.yaml')
    const args = ['draft', '--mcp', server.url, '--secret', 'token', '--out', out]
    expect((await cli(...args)).code).toBe(0)
    expect(contractsOf(readFileSync(out, 'utf8')).echo).toMatchObject({
      ask: true,
      executor: { mcp: { url: server.url, secret: 'token' } },
    })
    expect((await cli('check', out, '--allow-loopback')).code).toBe(0)
    expect((await cli('check', out)).code).toBe(1)
    expect(await cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('already exists') })
  })
})

test.each([
  [[], STARTER_POLICY, 'once:'],
  [['--scenarios'], STARTER_SCENARIOS, 'expect:'],
])('schema %j accepts a sound file, and refuses a misspelt key', async (flags, source, key) => {
  const validator = new Validator(JSON.parse((await cli('schema', ...flags)).stdout), '7')
  expect(validator.validate(parse(source)).errors).toEqual([])
  expect(validator.validate(parse(source.replace(key, `x${key}`))).valid).toBe(false)
})
