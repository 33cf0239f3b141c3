import type { ChildProcess } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { once } from 'node:events'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Miniflare } from 'miniflare'
import { startRuntime, type WorkerBuild } from '../../src/cli/dev/runtime'
import { newSecrets } from '../../src/cli/dev/secrets'
import type { Segments } from './archive'

interface Life {
  readonly runtime: Miniflare
  readonly workerd: ChildProcess
}

/** The real Worker on one port and one state folder, through any number of deaths. */
export class MortalGuard {
  readonly secrets = newSecrets()
  kills = 0
  #port = 0
  #life: Life | undefined

  constructor(
    private readonly build: WorkerBuild,
    private readonly state: string,
  ) {}

  get url(): string {
    return `http://127.0.0.1:${this.#port}`
  }

  async start(): Promise<void> {
    // Miniflare does not say which process it started, but Node does.
    const children: ChildProcess[] = []
    const note = (message: unknown): void => void children.push((message as { process: ChildProcess }).process)
    subscribe('child_process', note)
    const variables = { ...this.secrets, INTERLOCK_ALLOW_LOOPBACK: 'true', INTERLOCK_SEAL_SECONDS: '2' }
    const runtime = await startRuntime(this.build, { port: this.#port, state: this.state, variables }).finally(() =>
      unsubscribe('child_process', note),
    )
    const workerd = children.find(({ spawnfile }) => spawnfile.includes('workerd'))
    if (!workerd) {
      await runtime.dispose()
      throw new Error('Cannot tell which process is the runtime.')
    }
    this.#port = Number((await runtime.ready).port)
    this.#life = { runtime, workerd }
  }

  async killAndRestart(): Promise<void> {
    const { workerd } = this.#alive
    workerd.kill('SIGKILL')
    await once(workerd, 'exit')
    this.kills++
    await this.stop()
    await this.start()
  }

  async fireCron(): Promise<string> {
    return (await (await this.#alive.runtime.getWorker()).scheduled()).outcome
  }

  /** Destroys D1 and the objects first, so that nothing but R2 can have given what this returns. */
  async readArchiveAlone(): Promise<Segments> {
    await this.stop()
    for (const name of readdirSync(this.state)) if (name !== 'r2') rmSync(join(this.state, name), { recursive: true })
    await this.start()
    const bucket = await this.#alive.runtime.getR2Bucket('ARCHIVE')
    const segments: Record<string, string> = {}
    for (let cursor: string | undefined; ; ) {
      const page = await bucket.list({ prefix: 'receipts/', cursor })
      for (const { key } of page.objects) segments[key] = (await (await bucket.get(key))?.text()) ?? ''
      if (!page.truncated) return segments
      cursor = page.cursor
    }
  }

  async stop(): Promise<void> {
    const life = this.#life
    this.#life = undefined
    await life?.runtime.dispose()
  }

  get #alive(): Life {
    if (!this.#life) throw new Error('The runtime is not running.')
    return this.#life
  }
}
