import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { HOUR } from '../../base/duration'
import { packagePath } from '../package'
import { objectsFolder, startRuntime, type WorkerBuild } from './runtime'
import { newSecrets } from './secrets'
import { makeStateFolder, readOrCreateState, readState, writeState } from './state'
import { tethered } from './tether'

export interface LocalGuard {
  readonly url: string
  readonly rootToken: string
  stop(): Promise<void>
}

interface Owner {
  readonly pid: number
  readonly port: number
  /** The process of its workerd. */
  readonly runtime?: number | undefined
}

/** The build that ships in the package. */
export function packagedBuild(): WorkerBuild {
  const path = packagePath('dist/worker.json')
  if (!existsSync(path)) throw new Error('The Worker has not been built. Run `npm run build`.')
  return JSON.parse(readFileSync(path, 'utf8'))
}

/** Serves the Worker on loopback, with the data and secrets of a state folder. */
export async function startLocalGuard(
  build: WorkerBuild,
  { port, state, rootToken, quiet }: { port: number; state: string; rootToken?: string; quiet?: boolean },
): Promise<LocalGuard> {
  await refuseSharedState(state)
  const problem = await portProblem(port)
  if (problem) throw new Error(`Port ${port} ${problem}. Choose another with --port.`)

  makeStateFolder(state)
  const secrets = await readOrCreateState(state, 'secrets', () => {
    // New keys could neither decrypt the stored secrets nor vouch for the stored receipts.
    if (existsSync(objectsFolder(state))) {
      throw new Error(`${state} holds data but no secrets.json. Restore that file, or choose another --state.`)
    }
    return newSecrets()
  })
  const token = rootToken ?? secrets.INTERLOCK_ROOT_TOKEN
  const variables = {
    ...secrets,
    INTERLOCK_ROOT_TOKEN: token,
    INTERLOCK_ALLOW_LOOPBACK: 'true',
    INTERLOCK_IGNORE_JURISDICTIONS: 'true',
  }
  const [runtime, pid] = await tethered(() => startRuntime(build, { port, state, variables, quiet }))
  const address = await runtime.ready
  writeState<Owner>(state, 'owner', { pid: process.pid, port: Number(address.port), runtime: pid })

  // The local runtime fires no cron trigger by itself.
  const cron = setInterval(async () => (await runtime.getWorker()).scheduled().catch(console.error), HOUR)
  return {
    url: address.origin,
    rootToken: token,
    stop() {
      clearInterval(cron)
      return runtime.dispose()
    },
  }
}

/** Two runtimes on one folder would each run the same object. A killed one leaves its note, so check that it lives. */
async function refuseSharedState(state: string): Promise<void> {
  const owner = await readState<Owner>(state, 'owner')
  const pid = [owner?.pid, owner?.runtime].find((each) => each !== undefined && isAlive(each))
  if (owner && pid && (await portProblem(owner.port))) {
    throw new Error(
      `The guard on port ${owner.port} (process ${pid}) is using ${state}. Stop it, or choose another --state.`,
    )
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

async function portProblem(port: number): Promise<string | undefined> {
  const server = createServer().listen(port, '127.0.0.1')
  try {
    await once(server, 'listening')
    await once(server.close(), 'close')
    return undefined
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    return code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${code})`
  }
}
