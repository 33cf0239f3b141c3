import { join } from 'node:path'
import type { Readable } from 'node:stream'
import type { Miniflare, WorkerOptions } from 'miniflare'
import { loadMiniflare } from './miniflare'

/** The Worker as wrangler would upload it, with the bindings that `wrangler.toml` declares. */
export interface WorkerBuild {
  readonly version: 1
  /** The entry point comes first. */
  readonly modules: { type: 'ESModule' | 'Text'; path: string; contents: string }[]
  readonly compatibilityDate: string | undefined
  readonly compatibilityFlags: string[]
  readonly d1Databases: Record<string, string>
  readonly r2Buckets: Record<string, string>
  /** Class names by binding. */
  readonly durableObjects: Record<string, string>
}

export interface RuntimeOptions {
  /** 0 takes any free port. */
  readonly port: number
  /** The folder that keeps D1, R2 and the objects. */
  readonly state: string
  /** Secrets and variables. They reach workerd through a pipe, never a command line. */
  readonly variables: Record<string, string>
  /** Shows the Worker's errors, and not its log of requests. */
  readonly quiet?: boolean | undefined
  /** Opens the DevTools protocol, for profiling. */
  readonly inspectorPort?: number | undefined
}

/** Objects are stored under this name, so changing it would hide existing state. */
export const WORKER_NAME = 'interlock'

export const objectsFolder = (state: string): string => join(state, 'objects')

export function workerOptions(build: WorkerBuild, variables: RuntimeOptions['variables']): WorkerOptions {
  const { version: _, durableObjects, ...options } = build
  return {
    ...options,
    name: WORKER_NAME,
    bindings: variables,
    durableObjects: Object.fromEntries(
      Object.entries(durableObjects).map(([binding, className]) => [
        binding,
        { className, scriptName: WORKER_NAME, useSQLite: true },
      ]),
    ),
  }
}

/**
 * Runs the Worker on Miniflare, the runtime inside `wrangler dev`. Without that command's reloading proxy, inspector
 * and registry, nothing is shared between two guards and nothing is fetched.
 */
export async function startRuntime(
  build: WorkerBuild,
  { port, state, variables, quiet, inspectorPort }: RuntimeOptions,
  otherWorkers: WorkerOptions[] = [],
): Promise<Miniflare> {
  const { Miniflare } = await loadMiniflare()
  const runtime = new Miniflare({
    host: '127.0.0.1',
    port,
    inspectorPort,
    cf: false,
    // Standard output belongs to the command's own result, so the Worker's logs go beside its errors.
    handleRuntimeStdio(log: Readable, errors: Readable) {
      log.resume()
      for (const stream of quiet ? [errors] : [log, errors]) stream.on('data', (chunk) => process.stderr.write(chunk))
    },
    defaultPersistRoot: state,
    durableObjectsPersist: objectsFolder(state),
    workers: [workerOptions(build, variables), ...otherWorkers],
  })
  try {
    await runtime.ready
    return runtime
  } catch (error) {
    await runtime.dispose().catch(() => undefined)
    throw error
  }
}
