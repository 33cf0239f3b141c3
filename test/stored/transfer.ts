import { readFileSync } from 'node:fs'
import { startRuntime, type WorkerBuild } from '../../src/cli/dev/runtime'
import { apiClient, type Client } from '../support/client'

/** Reads or fills a state folder that no guard is using. */
export async function transfer(build: WorkerBuild, state: string, use: (storage: Client) => Promise<unknown>) {
  const contents = readFileSync(new URL('transfer-worker.js', import.meta.url), 'utf8')
  const modules = [{ type: 'ESModule' as const, path: 'transfer.js', contents }]
  const runtime = await startRuntime({ ...build, modules }, { port: 0, state, variables: {} })
  return use(apiClient((await runtime.ready).origin)).finally(() => runtime.dispose())
}
