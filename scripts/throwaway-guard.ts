import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type LocalGuard, startLocalGuard } from '../src/cli/dev/local-guard'
import { buildWorker } from './build-worker'

/** Builds the Worker from source and serves it on a free port, with no tenant. Its data goes when the process ends. */
export async function startThrowawayGuard(): Promise<LocalGuard> {
  const state = mkdtempSync(join(tmpdir(), 'interlock-'))
  process.on('exit', () => rmSync(state, { recursive: true, force: true, maxRetries: 5 }))
  return startLocalGuard(await buildWorker(), { port: 0, state, quiet: true })
}
