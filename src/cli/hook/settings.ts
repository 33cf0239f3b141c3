import { existsSync, readFileSync, rmSync, statSync } from 'node:fs'
import { isObject, type Json, type JsonObject } from '../../base/json'
import { messageOf } from '../../base/problem'
import { writeWhole } from '../write-file'
import { CLIENT_NAMES, type Client } from './clients'
import { DEADLINE } from './serve'

// Edits a client's settings, and leaves all that is not the hook's as it was.

const OURS = new RegExp(String.raw`(?:interlock[\w-]*|main\.js)['"]? hook (?:${CLIENT_NAMES.join('|')})\b`)

/** Room for Node to start, so that the hook's own deadline comes first. */
const MARGIN = 18

const isOurs = (hook: Json): boolean => isObject(hook) && OURS.test(String(hook.command))

/** Cursor lists hooks directly. The others list groups of them. */
const hooksIn = (entry: Json): readonly Json[] =>
  isObject(entry) && Array.isArray(entry.hooks) ? entry.hooks : [entry]

export class SettingsFile {
  readonly document: JsonObject
  readonly #text: string
  readonly #events: Readonly<Record<string, readonly Json[]>>

  constructor(readonly path: string) {
    this.#text = existsSync(path) ? readFileSync(path, 'utf8') : ''
    try {
      const document: unknown = JSON.parse(this.#text.trim() || '{}')
      const hooks = isObject(document) && (document.hooks ?? {})
      if (!isObject(hooks) || !isObject(document)) throw new Error('it or its "hooks" is not an object')
      this.document = document
      this.#events = Object.fromEntries(
        Object.entries(hooks).filter((pair): pair is [string, Json[]] => Array.isArray(pair[1])),
      )
    } catch (error) {
      throw new Error(`${path} is not plain JSON, so it was left alone: ${messageOf(error)}. Remove any comments.`)
    }
  }

  /** The hook's entry for an event, if it is installed there. */
  hookFor(event: string): JsonObject | undefined {
    return this.#events[event]?.flatMap(hooksIn).find(isOurs) as JsonObject | undefined
  }

  install(client: Client, command: string, wait: number): void {
    const hooks = this.#otherHooks()
    for (const [event, kind] of Object.entries(client.events)) {
      // A crash, or a Node that has moved, gives another exit code, and the client would then run the tool.
      const entry = client.entry(
        kind === 'call' ? `${command} || exit 2` : command,
        DEADLINE + MARGIN + (kind === 'call' ? wait : 0),
        kind,
      )
      hooks[event] = [hooks[event] ?? [], entry].flat()
    }
    this.#write({ ...client.required, ...this.document, hooks })
  }

  /** False if there was nothing to remove. */
  uninstall(client: Client): boolean {
    if (!Object.keys(this.#events).some((event) => this.hookFor(event))) return false
    const hooks = this.#otherHooks()
    const { hooks: _, ...rest } = this.document
    if (Object.keys(hooks).length > 0) this.#write({ ...this.document, hooks })
    else if (Object.keys(rest).some((key) => !(key in (client.required ?? {})))) this.#write(rest)
    else rmSync(this.path)
    return true
  }

  #otherHooks(): Record<string, Json> {
    const hooks = { ...(this.document.hooks as JsonObject) }
    for (const [event, entries] of Object.entries(this.#events)) {
      const kept = entries.flatMap((entry) => {
        const others = hooksIn(entry).filter((hook) => !isOurs(hook))
        if (others.length === hooksIn(entry).length) return [entry]
        return others.length > 0 ? [{ ...(entry as JsonObject), hooks: others }] : []
      })
      if (kept.length > 0 || entries.length === 0) hooks[event] = kept
      else delete hooks[event]
    }
    return hooks
  }

  #write(document: JsonObject): void {
    const json = `${JSON.stringify(document, null, /^[ \t]+(?=")/m.exec(this.#text)?.[0] ?? 2)}\n`
    const mode = statSync(this.path, { throwIfNoEntry: false })?.mode
    writeWhole(this.path, this.#text.includes('\r\n') ? json.replaceAll('\n', '\r\n') : json, mode)
  }
}
