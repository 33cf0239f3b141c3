import { randomUUID } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Interlock, type JsonObject, type LoopOptions } from 'interlock-guard'
import type { Story } from './story'

export type Script = (stage: Stage, story: Story) => Promise<void>

export interface Guard {
  readonly url: string
  readonly rootToken: string
}

/** A step that waits when it should not would otherwise hold the script until the step expires. */
const DEADLINE_SECONDS = 120

/** A tenant of its own for one script. It stands in for what an admin and a process manager would set up. */
export class Stage {
  readonly #ending = new AbortController()
  readonly #cleanUps: (() => unknown)[] = []
  #fail: (error: unknown) => void = () => {}

  private constructor(
    readonly url: string,
    readonly admin: Interlock,
  ) {}

  /** Rejects if the script does, if one of its loops meets an error, or if it gets stuck. */
  static async play(script: Script, { url, rootToken }: Guard, story: Story): Promise<void> {
    const root = new Interlock({ url, key: rootToken })
    const tenant = await root.call('POST /v1/tenants', { body: { id: `example-${randomUUID().slice(0, 8)}` } })
    const stage = new Stage(url, new Interlock({ url, key: tenant.admin.key }))
    const failure = new Promise((_, reject) => {
      stage.#fail = reject
    })
    const stuck = new Error(`The script did not finish in ${DEADLINE_SECONDS} seconds.`)
    const deadline = setTimeout(stage.#fail, DEADLINE_SECONDS * 1000, stuck)
    try {
      await Promise.race([script(stage, story), failure])
    } finally {
      clearTimeout(deadline)
      stage.#ending.abort()
      for (const cleanUp of stage.#cleanUps.reverse()) await cleanUp()
    }
  }

  async activate(policy: URL, adapt = (text: string): string => text): Promise<void> {
    const { hash } = await this.admin.call('POST /v1/policies', { body: adapt(readFileSync(policy, 'utf8')) })
    await this.admin.call('POST /v1/policies/{hash}/activate', { params: { hash } })
  }

  /** A new principal, and a client that holds its key. Unless `roles` says otherwise, its id is also its role. */
  async principal(
    kind: 'agent' | 'service' | 'human',
    id: string,
    { roles = [id], attributes = {} }: { roles?: string[]; attributes?: JsonObject } = {},
  ): Promise<Interlock> {
    const { key } = await this.admin.call('POST /v1/principals', { body: { id, kind, roles, attributes } })
    return new Interlock({ url: this.url, key })
  }

  /** Keeps an executor's or a verifier's loop going. In production each is a process that the agent cannot reach. */
  background(loop: (options: LoopOptions) => Promise<void>): void {
    const running = loop({ signal: this.#ending.signal, interval: 50, onError: this.#fail }).catch(this.#fail)
    this.afterwards(() => running)
  }

  temporaryFolder(): string {
    const folder = mkdtempSync(join(tmpdir(), 'interlock-example-'))
    this.afterwards(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
    return folder
  }

  afterwards(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp)
  }
}
