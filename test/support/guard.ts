import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll } from 'vitest'
import { randomHex } from '../../src/base/hash'
import { startRuntime, type WorkerBuild, workerOptions } from '../../src/cli/dev/runtime'
import { newSecrets } from '../../src/cli/dev/secrets'
import { workerBuild } from './build'
import { apiClient, type Client } from './client'
import { dumpObjects } from './dump'

export type { Client } from './client'
export { eventually } from './eventually'
export { startRecorder } from './recorder'

/** An undefined value removes the variable. */
type Variables = Record<string, string | undefined>

const TEST_SETTINGS = { INTERLOCK_ALLOW_LOOPBACK: 'true', INTERLOCK_SEAL_SECONDS: '2' }

export interface GuardOptions {
  /** Over the defaults, which are fresh secrets and `TEST_SETTINGS`. */
  variables?: Variables
  /** Also serves `secondUrl`, from another isolate with its own caches and the same D1, R2 and objects. */
  secondInstance?: boolean
  /** A state folder to open and to leave behind. Default: a temporary one. */
  state?: string
  /** The source of an entry module to put in front of `./worker.js`, to inject faults into its bindings. */
  wrapper?: string
  /** Passes the Worker's whole log to standard error, and not only its errors. */
  logs?: boolean
}

/** Runs the real Worker on workerd, with real D1, R2 and objects. The caller stops it. */
export async function startGuard(options: GuardOptions = {}) {
  const build = wrapped(await workerBuild(), options.wrapper)
  const state = options.state ?? mkdtempSync(join(tmpdir(), 'interlock-test-'))
  const variables: Variables = { ...newSecrets(), ...TEST_SETTINGS, ...options.variables }

  function launch(port: number, secondPort: number) {
    const defined = JSON.parse(JSON.stringify(variables))
    const socket = { host: '127.0.0.1', port: secondPort }
    const second = { ...workerOptions(build, defined), name: 'second', unsafeDirectSockets: [socket] }
    return startRuntime(
      build,
      { port, state, variables: defined, quiet: !options.logs },
      options.secondInstance ? [second] : [],
    )
  }

  let runtime = await launch(0, 0)
  const address = await runtime.ready
  const secondAddress = options.secondInstance ? await runtime.unsafeGetDirectURL('second') : undefined
  const client = (key?: string, headers?: Record<string, string>) => apiClient(address.origin, key, headers)
  const root = client(variables.INTERLOCK_ROOT_TOKEN)

  return {
    url: address.origin,
    secondUrl: secondAddress?.origin,
    state,
    variables,
    root,
    /** A client for any credential, or for none. */
    client,

    /** A new tenant with `policy` active, and a client for `admin` and for each of `{id: [kind, ...roles]}`. */
    async tenant<Id extends string>(policy?: unknown, principals = {} as Record<Id, string[]>) {
      const { id, admin: first } = await root.post('/v1/tenants', { id: `t${randomHex(6)}` })
      const admin = client(first.key)
      if (policy) {
        const { hash } = await admin.post('/v1/policies', policy)
        await admin.post(`/v1/policies/${hash}/activate`)
      }
      const clients = {} as Record<Id, Client>
      for (const [name, [kind, ...roles]] of Object.entries<string[]>(principals)) {
        clients[name] = client((await admin.post('/v1/principals', { id: name, kind, roles })).key)
      }
      return { id: id as string, admin, ...clients }
    },

    /** Kills the runtime and starts it on the same state and ports, so clients stay good. */
    async restart(changes: Variables = {}) {
      await runtime.dispose()
      Object.assign(variables, changes)
      runtime = await launch(Number(address.port), Number(secondAddress?.port ?? 0))
    },

    // A restart ends these handles, so ask again after one.
    bucket: () => runtime.getR2Bucket('ARCHIVE'),
    database: () => runtime.getD1Database('DIRECTORY'),
    dumpObjects: () => dumpObjects(build, state),
    /** Fires the cron trigger. */
    scheduled: async () => (await runtime.getWorker()).scheduled(),

    async stop() {
      await runtime.dispose()
      if (!options.state) rmSync(state, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}

export type Guard = Awaited<ReturnType<typeof startGuard>>

/** One guard for a test file or suite, usable inside its tests and later hooks. */
export function useGuard(options?: GuardOptions): Guard {
  const guard = {} as Guard
  beforeAll(async () => void Object.assign(guard, await startGuard(options)), 120_000)
  afterAll(() => guard.stop?.())
  return guard
}

function wrapped(build: WorkerBuild, contents: string | undefined): WorkerBuild {
  if (contents === undefined) return build
  return { ...build, modules: [{ type: 'ESModule', path: 'wrapper.js', contents }, ...build.modules] }
}
