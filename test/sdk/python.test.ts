import { execFile, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { useGuard } from '../support/guard'
import { shop } from './shop'

const guard = useGuard()
const [, snippet] = /```python\n(.*?)```/s.exec(readFileSync(new URL('../../docs/http.md', import.meta.url), 'utf8'))
const hasRequests = spawnSync('python3', ['-c', 'import requests']).status === 0

test.runIf(hasRequests)("the manual's Python waits for a verifier, before the step and after it", async () => {
  const { run, keys, checker } = await shop(guard)
  const stop = new AbortController()
  const verifying = checker.verify(() => true, { signal: stop.signal, interval: 20 })
  const program = `${snippet}\nprint(act("${run.id}", "publish", {}, lambda args: "published"))`
  const env = { ...process.env, INTERLOCK_URL: guard.url, INTERLOCK_KEY: keys.agent.key }
  const { stdout } = await promisify(execFile)('python3', ['-c', program], { env, timeout: 20_000 }).finally(() => {
    stop.abort()
    return verifying
  })
  expect(stdout.trim()).toBe('published')
})
