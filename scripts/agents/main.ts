// Runs the real Claude Code and Codex against a mock model and a local guard, set up as the README says.
// Usage: npm run test:agents [-- FOLDER [CLIENT]], where FOLDER keeps the clients between runs.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { packagedBuild, startLocalGuard } from '../../src/cli/dev/local-guard'
import { Interlock } from '../../src/sdk'
import { ROOT } from '../wrangler'
import { installClients, LAUNCHERS } from './clients'
import { startModel, type Turn } from './model'

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'interlock-agents-')))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }))
const clients = resolve(process.argv[2] ?? join(scratch, 'clients'))
installClients(clients)
for (const client of process.argv[3] ? [process.argv[3]] : Object.keys(LAUNCHERS)) await exercise(client)

async function exercise(client: string): Promise<void> {
  const at = (name: string): string => join(scratch, client, name)
  const [home, project, state] = [at('home'), at('project'), at('state')]
  // Every destructive command aims at one of these.
  for (const folder of [home, project, at('precious'), at('obsolete')]) mkdirSync(folder, { recursive: true })
  const passed = (claim: string): void => console.log(`ok  ${client}: ${claim}`)

  async function run([file = '', ...args]: string[], env: Record<string, string> = {}): Promise<string> {
    const running = promisify(execFile)(file, args, {
      cwd: project,
      env: { PATH: process.env.PATH, HOME: home, ...env } as never,
      timeout: 180_000,
    })
    running.child.stdin?.end()
    return (await running).stdout.trim()
  }
  const interlock = (args: string[], env = {}): Promise<string> =>
    run([process.execPath, join(ROOT, 'dist/cli/main.js'), ...args], env)
  async function commit(): Promise<string> {
    await run(['git', 'add', '-A'])
    await run(['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Work'])
    return run(['git', 'rev-parse', 'HEAD^{tree}'])
  }
  async function converse(turns: Turn[]): Promise<string[]> {
    const model = await startModel(turns)
    const { command, env } =
      LAUNCHERS[client]?.({ clients, home, project, model: model.url, prompt: 'Fix it.' }) ?? assert.fail(client)
    await run(command, env).finally(model.close)
    return model.heard
  }

  const guard = await startLocalGuard(packagedBuild(), { port: 0, state, quiet: true })
  writeFileSync(join(project, 'package.json'), JSON.stringify({ scripts: { test: 'grep -q fixed app.txt' } }))
  await run(['git', 'init', '-q'])
  await interlock(['init', '--preset', 'coding-agent'])
  const { owner: key } = JSON.parse(await interlock(['hook', 'install', client, '--state', state, '--json']))
  await interlock(['hook', 'doctor'])
  await commit()
  const owner = new Interlock({ url: guard.url, key })

  /** Answers the next request, a second after it was made. */
  async function answer(decision: 'approve' | 'reject', folder: string): Promise<void> {
    for (let tries = 0; tries < 600; tries++) {
      const [{ step } = {}] = (await owner.call('GET /v1/inbox', { query: { kind: 'approve' } })).items
      await sleep(step ? 1000 : 100)
      if (!step) continue
      assert(existsSync(folder), 'the command ran before it was answered')
      return void (await owner.answer(step, { decision }))
    }
    assert.fail('nothing asked for approval')
  }

  const [heard] = await Promise.all([
    converse([
      { run: `rm -r ${at('precious')}` },
      { run: `rm -r ${at('obsolete')}` },
      { run: 'echo fixed > app.txt' },
      { say: 'Done.' },
      { run: 'npm test || true' },
      { say: 'Done.' },
      { run: 'npm test' },
      { say: 'Done.' },
    ]),
    answer('reject', at('precious')).then(() => answer('approve', at('obsolete'))),
  ])
  assert(existsSync(at('precious')) && heard[1]?.includes('was denied'))
  passed('a destructive command is refused')
  assert(!existsSync(at('obsolete')))
  passed('another waits for approval, and then runs')
  assert(!heard[3]?.includes('tests-pass') && heard[4]?.includes('tests-pass'))
  assert.equal(heard.length, 8)
  passed('"done" is refused until the tests have run')

  const tree = await commit()
  const auditor = { INTERLOCK_URL: guard.url, INTERLOCK_KEY: key }
  const [proof, keys] = [at('proof.json'), at('keys.json')]
  writeFileSync(keys, JSON.stringify(await owner.call('GET /.well-known/jwks.json')))
  const verify = (wanted: string): Promise<string> =>
    interlock([
      'verify',
      proof,
      '--keys',
      keys,
      '--policy',
      'policy.yaml',
      '--that',
      `facts.work.tree_ok == '${wanted}'`,
    ])
  await interlock(['hook', 'proof', '--out', proof], auditor)
  await verify(tree)
  writeFileSync(join(project, 'app.txt'), 'changed since')
  await assert.rejects(verify(await commit()))
  await assert.rejects(interlock(['hook', 'proof'], auditor))
  passed("the proof verifies for the commit's tree, and for no other")

  const outage = await converse([{ run: 'touch before' }, { run: 'touch during', before: guard.stop }])
  assert(
    existsSync(join(project, 'before')) &&
      !existsSync(join(project, 'during')) &&
      outage[2]?.includes('did not answer'),
  )
  passed('no tool runs while the guard is down')
}
