import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Report } from '../../api/steps'
import { DAY } from '../../base/duration'
import { sha256 } from '../../base/hash'
import { writeWhole } from '../write-file'

// What one start of the hook leaves for the next. Hooks run side by side, so each call has a file of its own.

export const hookFolder = (): string => join(homedir(), '.interlock')

export interface Session {
  /** The folder of the conversation's first event. */
  readonly workspace: string
  /** The agent's principal. */
  readonly agent?: string | undefined
  readonly run?: string | undefined
  /** When the latest call that was allowed began. */
  readonly startedAt?: number
  /** Stops that were refused in a row. */
  readonly refusals?: number
}

/** A step that has not ended. */
export interface OpenCall {
  /** A hash of the call's id. */
  readonly call: string
  readonly run: string
  readonly step: string
  readonly at: number
  /** False while it waits for approval, or for the agent to try again. */
  readonly claimed: boolean
  /** A result that the guard has not yet taken. */
  readonly report?: Report
}

const KEPT = 30 * DAY

export class Memory {
  readonly #folder: string

  constructor(...identity: string[]) {
    this.#folder = join(hookFolder(), 'sessions', sha256(JSON.stringify(identity)).slice(0, 32))
    if (mkdirSync(this.#folder, { recursive: true, mode: 0o700 })) forgetOldSessions()
  }

  get session(): Session | undefined {
    return this.#read('session')
  }

  update(change: Partial<Session>): void {
    this.#write('session', { ...this.session, ...change })
  }

  /** Oldest first. */
  get calls(): OpenCall[] {
    const names = readdirSync(this.#folder).flatMap((file) => /^(step_\w+)\.json$/.exec(file)?.[1] ?? [])
    return names.flatMap((name) => this.#read<OpenCall>(name) ?? []).sort((a, b) => a.at - b.at)
  }

  keep(call: OpenCall): OpenCall {
    this.#write(call.step, call)
    return call
  }

  drop(step: string): void {
    rmSync(this.#path(step), { force: true })
  }

  clear(): void {
    rmSync(this.#folder, { recursive: true, force: true })
  }

  #path(name: string): string {
    if (!/^\w+$/.test(name)) throw new Error('The guard gave a step with no usable id.')
    return join(this.#folder, `${name}.json`)
  }

  #write(name: string, value: object): void {
    writeWhole(this.#path(name), JSON.stringify(value), 0o600)
  }

  /** A file that is gone or damaged costs nothing that the guard does not also know. */
  #read<Value>(name: string): Value | undefined {
    try {
      return JSON.parse(readFileSync(this.#path(name), 'utf8'))
    } catch {
      return undefined
    }
  }
}

function forgetOldSessions(): void {
  const sessions = join(hookFolder(), 'sessions')
  for (const folder of readdirSync(sessions).map((name) => join(sessions, name))) {
    const changed = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Infinity
    if (changed < Date.now() - KEPT) rmSync(folder, { recursive: true, force: true })
  }
}
