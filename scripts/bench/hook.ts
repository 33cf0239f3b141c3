// What a hook call costs beyond starting Node, early and late in one conversation. Build first: npm run build.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { packagedBuild, startLocalGuard } from '../../src/cli/dev/local-guard'
import { Conversation } from '../../src/cli/hook/conversation'
import { readKeys } from '../../src/cli/hook/guard'
import { setUpLocally } from '../../src/cli/hook/local'
import { packagePath } from '../../src/cli/package'

const SAMPLES = 30
const cwd = mkdtempSync(join(tmpdir(), 'interlock-bench-'))
process.on('exit', () => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 }))
process.env.HOME = cwd
const state = join(cwd, 'state')
const guard = await startLocalGuard(packagedBuild(), { port: 0, state, quiet: true })
const { file = '' } = (await setUpLocally(state, packagePath('src/cli/presets/coding-agent/policy.yaml'))) ?? {}
const commandFor = (call: number): string => `cd src && grep -rn item${call} . | head -20 > found.txt`
let calls = 0

async function timed(args: string[], event?: object): Promise<number> {
  const start = performance.now()
  const running = promisify(execFile)(process.execPath, args)
  running.child.stdin?.end(JSON.stringify(event))
  assert.equal((await running).stdout, event ? '{}\n' : '')
  return performance.now() - start
}

async function measureAt(call: number): Promise<void> {
  for (; calls < call; calls++) {
    const common = {
      session: 'bench',
      cwd,
      call: { id: `${calls}`, tool: 'Bash', input: { command: commandFor(calls) } },
    }
    for (const event of [{ kind: 'call' }, { kind: 'result', outcome: 'ok', output: '' }] as const)
      await new Conversation(readKeys(file), { stream: 'coding', wait: 0 }, { ...common, ...event }).answer()
  }
  const times: Record<string, number[]> = { node: [], PreToolUse: [], PostToolUse: [] }
  for (; calls < call + SAMPLES; calls++) {
    const common = {
      session_id: 'bench',
      cwd,
      tool_name: 'Bash',
      tool_use_id: `${calls}`,
      tool_input: { command: commandFor(calls) },
    }
    const hook = [packagePath('dist/cli/main.js'), 'hook', 'claude-code', '--keys', file]
    for (const [name, list] of Object.entries(times))
      list.push(await (name === 'node' ? timed(['-e', '']) : timed(hook, { ...common, hook_event_name: name })))
  }
  const medians = Object.entries(times).map(
    ([name, list]) => `${name} ${list.sort((a, b) => a - b)[SAMPLES / 2]?.toFixed(0)} ms`,
  )
  console.log(`From call ${call}, medians of ${SAMPLES}: ${medians.join(', ')}`)
}

await measureAt(50)
await measureAt(Number(process.argv[2] ?? 5000))
await guard.stop()
