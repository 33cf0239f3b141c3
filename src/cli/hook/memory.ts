import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, join } from 'node:path'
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
  /** The Git tree before the work that is not yet done. It outlasts a run that is cut short. */
  readonly tree?: string | null | undefined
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
  readonly report?: Report | undefined
}

const nameOf = ({ call, step, report }: OpenCall): string => `${report ? 'report' : 'call'}.${call}.${step}`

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

  /** The open calls with this hash, or else all, oldest first. */
  calls(call = ''): OpenCall[] {
    return this.#list(`call.${call}`)
  }

  /** The calls whose results the guard has not yet taken. */
  get undelivered(): OpenCall[] {
    return this.#list('report.')
  }

  keep(call: OpenCall): OpenCall {
    this.#write(nameOf(call), call)
    if (call.report) this.drop({ ...call, report: undefined })
    return call
  }

  drop(call: OpenCall): void {
    rmSync(this.#path(nameOf(call)), { force: true })
  }

  /** Names say enough that no event but a stop reads every file. */
  #list(prefix: string): OpenCall[] {
    const files = readdirSync(this.#folder).filter((file) => file.startsWith(prefix) && file.endsWith('.json'))
    return files.flatMap((file) => this.#read<OpenCall>(basename(file, '.json')) ?? []).sort((a, b) => a.at - b.at)
  }

  #path(name: string): string {
    if (!/^[\w.]+$/.test(name)) throw new Error('The guard gave a step with no usable id.')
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
