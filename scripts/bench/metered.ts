import { readFileSync } from 'node:fs'
import type { WorkerBuild } from '../../src/cli/dev/runtime'
import { type Guard, startGuard } from './guard'

/** A guard behind `metering-worker.js`, whose routes `ask` calls. */
export async function startMetered<Counts>(
  build: WorkerBuild,
  state: string,
): Promise<{ guard: Guard; ask(path: string): Promise<Counts> }> {
  const contents = readFileSync(new URL('metering-worker.js', import.meta.url), 'utf8')
  const metered: WorkerBuild = {
    ...build,
    modules: [{ type: 'ESModule', path: 'meter.js', contents }, ...build.modules],
  }
  const guard = await startGuard(metered, state)
  const ask = async (path: string): Promise<Counts> =>
    (await guard.runtime.dispatchFetch(`http://guard/${path}`)).json() as never
  return { guard, ask }
}
