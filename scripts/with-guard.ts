// Runs a command beside a guard that lasts as long as it does, with INTERLOCK_URL and INTERLOCK_ROOT_TOKEN set.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { startThrowawayGuard } from './throwaway-guard'

const [command = '', ...args] = process.argv.slice(2)
const guard = await startThrowawayGuard()
try {
  const env = { ...process.env, INTERLOCK_URL: guard.url, INTERLOCK_ROOT_TOKEN: guard.rootToken }
  const [code] = await once(spawn(command, args, { env, stdio: 'inherit' }), 'exit')
  process.exitCode = code ?? 1
} finally {
  await guard.stop()
}
