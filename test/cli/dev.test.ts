import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { apiClient } from '../support/client'
import { eventually } from '../support/eventually'
import { tempFolder } from '../support/folder'
import { installPackage } from '../support/package'
import { upstream } from '../support/upstream'

const project = mkdtempSync(join(tmpdir(), 'interlock-test-'))
let command: string

beforeAll(async () => {
  command = await installPackage(project)
}, 180_000)
afterAll(() => rmSync(project, { recursive: true, force: true }))

/** Starts the installed command in a process group of its own, and waits until it has spoken. */
async function dev(state, { port = '0', rootToken = '' } = {}) {
  const args = ['dev', '--json', '--port', port, '--state', state]
  const env = { ...process.env, INTERLOCK_ROOT_TOKEN: rootToken }
  const child = spawn(command, args, { cwd: project, env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] })
  const exited = once(child, 'exit').then(([code]) => code)
  const signal = (name) => {
    process.kill(-child.pid, name)
    return exited
  }
  onTestFinished(
    async () =>
      void (await Promise.resolve('SIGINT')
        .then(signal)
        .catch(() => 'already gone')),
  )
  let output = ''
  child.stdout.on('data', (chunk) => (output += chunk))
  return { ...(await eventually(() => JSON.parse(output), 60_000)), exited, signal, child }
}

const isServing = (url) =>
  fetch(`${url}/healthz`).then(
    () => true,
    () => false,
  )

test('the demo tenant works, and its keys and data outlive a kill', async () => {
  const state = join(tempFolder(), 'new folder')
  const first = await dev(state)
  const run = await apiClient(first.url, first.keys.app).post('/v1/runs', {
    stream: 'payables',
    participants: ['clerk'],
  })
  for (const name of ['secrets.json', 'demo.json']) expect(statSync(join(state, name)).mode & 0o777).toBe(0o600)
  expect((await dev(state)).error).toContain(`is using ${state}`)

  await first.signal('SIGKILL')
  await eventually(async () => !(await isServing(first.url)))
  const second = await dev(state)
  expect(second).toMatchObject({ tenant: 'demo', keys: first.keys, root_token: first.root_token })
  expect(await apiClient(second.url, second.keys.clerk).get(`/v1/runs/${run.id}`)).toMatchObject({ status: 'open' })

  await second.signal('SIGINT')
  await eventually(async () => !(await isServing(second.url)))
})

test('the runtime ends when Node alone is killed, and the next start takes its port', async () => {
  const state = tempFolder()
  const first = await dev(state)
  first.child.kill('SIGKILL')
  await eventually(async () => !(await isServing(first.url)))
  expect(await dev(state, { port: new URL(first.url).port })).toMatchObject({ url: first.url, keys: first.keys })
})

test('a runtime that outlived its Node still holds its folder', async () => {
  const state = tempFolder()
  const { port } = new URL((await dev(state)).url)
  const path = join(state, 'owner.json')
  const owner = JSON.parse(readFileSync(path, 'utf8'))
  writeFileSync(path, JSON.stringify({ ...owner, pid: spawnSync(process.execPath, ['-v']).pid }))
  for (const options of [{ port }, {}]) {
    expect((await dev(state, options)).error).toContain(`(process ${owner.runtime}) is using ${state}`)
  }
})

test('the first program in the docs prints what its comments say, and type-checks against the package', async () => {
  const [, program] = /```js\n(.*?)```/s.exec(readFileSync('docs/getting-started.md', 'utf8'))
  writeFileSync(join(project, 'pay.mjs'), program)
  const { env } = await dev(tempFolder())
  const printed = execFileSync(process.execPath, ['pay.mjs'], { cwd: project, env, encoding: 'utf8' })
  expect(printed.trim().split('\n')).toEqual([...program.matchAll(/console\.log.* \/\/ (.*)/g)].map(([, said]) => said))

  const typed = `import { Interlock } from 'interlock-guard'
    const { verdict } = await new Interlock({ url: '', key: '' }).run('').act('pay', {})
    // @ts-expect-error
    verdict === 'maybe'`
  writeFileSync(join(project, 'typed.mts'), typed)
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'typed.mts']
  const { stdout, status } = spawnSync(resolve('node_modules/.bin/tsc'), flags, { cwd: project, encoding: 'utf8' })
  expect(status, stdout).toBe(0)
})

test('a policy for a jurisdiction runs locally, where there is none', async () => {
  const { url, keys } = await dev(tempFolder())
  const admin = apiClient(url, keys.admin)
  const europe = { location: 'eu', actors: ['clerk'], contracts: { look: { effect: 'read' } } }
  const { hash } = await admin.post('/v1/policies', { version: 1, roles: ['clerk'], streams: { europe } })
  await admin.post(`/v1/policies/${hash}/activate`, { forget_history: true })
  expect((await apiClient(url, keys.clerk).post('/v1/runs', { stream: 'europe' })).status).toBe('open')
})

test("the environment's root token is used, and neither printed nor stored", async () => {
  const state = tempFolder()
  const guard = await dev(state, { rootToken: 'my-own-token' })
  await apiClient(guard.url, 'my-own-token').post('/v1/tenants', { id: 'mine' })
  expect(guard.root_token).toBeUndefined()
  expect(readFileSync(join(state, 'secrets.json'), 'utf8')).not.toContain('my-own-token')
})

test('lost demo keys give a new tenant, and lost secrets are never replaced', async () => {
  const state = tempFolder()
  await (await dev(state)).signal('SIGINT')
  rmSync(join(state, 'demo.json'))
  const again = await dev(state)
  expect(again.tenant).toBe('demo-2')
  await again.signal('SIGINT')

  writeFileSync(join(state, 'secrets.json'), '{"vers')
  expect((await dev(state)).error).toContain('damaged')
  rmSync(join(state, 'secrets.json'))
  expect((await dev(state)).error).toContain('no secrets.json')
})

test('a busy or impossible port is named', async () => {
  const other = await upstream()
  const { port } = new URL(other.url)
  const busy = await dev(tempFolder(), { port })
  expect(busy.error).toBe(`Port ${port} is in use. Choose another with --port.`)
  expect(await busy.exited).toBe(2)
  expect((await dev(tempFolder(), { port: '65536' })).error).toContain('--port')
})
