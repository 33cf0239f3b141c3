import { readFileSync } from 'node:fs'
import { startRuntime, type WorkerBuild } from '../../src/cli/dev/runtime'
import type { Server } from './load'
import { payment, several } from './workload'

/** A bare Worker on the same runtime, with the same settings, as the guard in `build`. */
export async function startFloor(build: WorkerBuild, state: string): Promise<Server> {
  const contents = readFileSync(new URL('floor-worker.js', import.meta.url), 'utf8')
  const floor: WorkerBuild = {
    ...build,
    modules: [{ type: 'ESModule', path: 'floor.js', contents }],
    d1Databases: {},
    r2Buckets: {},
    durableObjects: { FLOOR: 'Floor' },
  }
  const runtime = await startRuntime(floor, { port: 0, state, variables: {} })
  const { href } = await runtime.ready
  return {
    session: async (size) => ({
      url: href,
      body: () => ({ calls: several(size, () => ({ action: 'pay', args: payment() })) }),
      allowed: ({ items }: { items: unknown[] }) => items.length,
    }),
    stop: () => runtime.dispose(),
  }
}
