import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { afterAll, beforeAll } from 'vitest'
import { startRuntime } from '../../src/cli/dev/runtime'
import { workerBuild } from './build'
import { apiClient } from './client'

/** Runs a part of the source on workerd, with the guard's own settings. Gives a function that posts JSON to it. */
export function useWorker(entry: URL, durableObjects = {}) {
  let state: string
  let runtime: Awaited<ReturnType<typeof startRuntime>>

  beforeAll(async () => {
    const { outputFiles } = await build({
      entryPoints: [fileURLToPath(entry)],
      bundle: true,
      write: false,
      format: 'esm',
      conditions: ['workerd'],
      external: ['node:*', 'cloudflare:*'],
    })
    const modules = [{ type: 'ESModule' as const, path: 'part.js', contents: outputFiles[0].text }]
    state = mkdtempSync(join(tmpdir(), 'interlock-test-'))
    runtime = await startRuntime(
      { ...(await workerBuild()), modules, durableObjects },
      { port: 0, state, variables: {} },
    )
  })
  afterAll(async () => {
    await runtime?.dispose()
    if (state) rmSync(state, { recursive: true, force: true, maxRetries: 5 })
  })

  return async (body: unknown) => apiClient((await runtime.ready).origin).post('/', body)
}
