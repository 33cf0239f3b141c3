import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { startRuntime, type WorkerBuild } from '../../src/cli/dev/runtime'
import { median } from './load'

const KiB = 1024

/** The bundle's size, and how much longer the runtime takes to start with it than with an empty Worker. */
export async function footprint(build: WorkerBuild, state: string): Promise<Record<string, number>> {
  const contents =
    'export class StreamObject {}; export class InboxObject {}; export default { fetch: () => new Response() }'
  const empty: WorkerBuild = { ...build, modules: [{ type: 'ESModule', path: 'empty.js', contents }] }
  async function startTime(worker: WorkerBuild): Promise<number> {
    const start = performance.now()
    const runtime = await startRuntime(worker, { port: 0, state: join(state, 'start'), variables: {} })
    const elapsed = performance.now() - start
    await runtime.dispose()
    return elapsed
  }

  const extra: number[] = []
  for (let round = 0; round < 7; round++) extra.push((await startTime(build)) - (await startTime(empty)))
  const bundle = Buffer.from(build.modules.map((module) => module.contents).join(''))
  return { KiB: bundle.length / KiB, 'KiB gzipped': gzipSync(bundle).length / KiB, 'start-up, ms': median(extra) }
}
