import { isObject, type Json, type JsonObject, parseJson } from '../base/json'
import { LIMITS } from '../base/limits'
import { Copies, REDACTED } from './copies'

/**
 * A copy without the members at `paths`, such as `patient.ssn`. `*` is any member; a path applies to each item of a list.
 * Copies of their values elsewhere are removed too, and content that cannot be searched for copies is withheld.
 */
export const redact = (result: Json, paths: readonly string[]): Json =>
  paths.length === 0 ? result : redacting(paths, (pass) => pass.record(result, 0))

/** The content blocks that an MCP tool gave beside `result`, without what `paths` hide in either. */
export function redactBeside(content: readonly Json[], result: Json, paths: readonly string[]): Json[] {
  if (paths.length === 0) return [...content]
  return redacting(paths, (pass) => {
    pass.record(result, 0)
    return content.map((block) => pass.search(block, 0))
  })
}

/** A copy can stand before its original, so one pass finds the values and a second removes them. */
function redacting<Value>(paths: readonly string[], walk: (pass: Redactor) => Value): Value {
  const split = paths.map((path) => path.split('.'))
  const labels = labelsOf(split)
  const first = new Redactor(split, labels, new Copies([]))
  walk(first)
  return walk(new Redactor(split, labels, new Copies(first.removed)))
}

const WITHHELD = '[withheld: this could not be checked for redacted values]'
/** Servers that must answer with an object put what they have under one of these, alone. */
const WRAPPERS = ['content', 'result', 'text']
const DATA_URL = /\bdata:[\w/+.;=-]{0,100};base64,/i
/** JSON inside text starts the count of its depth anew. */
const MAX_DEPTH = 2 * LIMITS.jsonDepth

class Redactor {
  readonly removed = new Set<string>()

  constructor(
    private readonly paths: readonly (readonly string[])[],
    private readonly labels: RegExp,
    private readonly copies: Copies,
  ) {}

  /** A value from which the paths start: a result, what it wraps, or JSON that was found in a text. */
  record(value: Json, depth: number): Json {
    const rest = this.paths.reduce((kept: Json, path) => this.#without(kept, path), value)
    const [only] = isObject(rest) && Object.keys(value ?? {}).length === 1 ? Object.entries(rest) : []
    if (!only || !WRAPPERS.includes(only[0])) return this.search(rest, depth)
    const [key, inner] = only
    return { [key]: typeof inner === 'string' ? this.#document(inner, depth) : this.record(inner, depth + 1) }
  }

  /** What the paths left, less the copies in it. */
  search(value: Json, depth: number): Json {
    if (depth > MAX_DEPTH) return WITHHELD
    if (typeof value === 'number') return this.copies.has(value) ? null : value
    if (typeof value === 'string') return this.#encoded(value, depth) ?? this.#prose(value)
    if (typeof value !== 'object' || value === null) return value
    if (!isObject(value)) return value.map((item) => this.search(item, depth + 1))
    if (isBinary(value)) return { type: 'text', text: WITHHELD }
    const holdsDocument = value.type === 'text' || typeof value.uri === 'string'
    const members = Object.entries(value).map(([key, member]): [string, Json] => {
      if (holdsDocument && key === 'text' && typeof member === 'string') return [key, this.#document(member, depth)]
      if (key === 'type' && isBlock(value)) return [key, member]
      // A field's name is part of the shape, but a map can be keyed by a value.
      return [/^[a-z_]+$/.test(key) ? key : this.copies.removeFrom(key), this.search(member, depth + 1)]
    })
    return Object.fromEntries(members)
  }

  /** Text that stands for a whole result. Unless it is JSON, nothing says which part of it a path means. */
  #document(text: string, depth: number): string {
    return this.#encoded(text, depth, true) ?? WITHHELD
  }

  /** Nothing if the text is not JSON. */
  #encoded(text: string, depth: number, isDocument = false): string | undefined {
    if (this.copies.has(text)) return REDACTED
    const decoded = decode(text)
    if (decoded === undefined) return undefined
    const again = (inner: string): Json =>
      isDocument ? this.#document(inner, depth + 1) : this.search(inner, depth + 1)
    const kept = JSON.stringify(typeof decoded === 'string' ? again(decoded) : this.record(decoded, depth + 1))
    // Parsing drops the first of two members of one name, which the text as it came still has.
    return kept === JSON.stringify(decoded) && !this.labels.test(text) ? text : kept
  }

  #prose(text: string): string {
    const kept = this.copies.removeFrom(text)
    return this.labels.test(kept) || DATA_URL.test(kept) ? WITHHELD : kept
  }

  #without(value: Json, path: readonly string[]): Json {
    if (typeof value === 'string') {
      if (path[0] === '*' && !/^\s*[[{]/.test(value)) return value
      // Text where the policy expects members may be those members, encoded.
      const decoded = decode(value)
      if (decoded === undefined) return null
      this.#without(decoded, path)
      this.removed.add(value)
      return null
    }
    if (typeof value !== 'object' || value === null) return value
    const [head, ...rest] = path
    if (isObject(value)) {
      const kept = Object.entries(value).flatMap(([key, member]): [string, Json][] => {
        if (head !== '*' && head !== key) return [[key, member]]
        if (rest.length > 0) return [[key, this.#without(member, rest)]]
        this.#remove(member, 0)
        return []
      })
      return Object.fromEntries(kept)
    }
    return value.map((item, index) => {
      if (head !== '*' && head !== String(index))
        return /^\d+$/.test(head ?? '') && !isObject(item) ? item : this.#without(item, path)
      if (rest.length > 0) return this.#without(item, rest)
      this.#remove(item, 0)
      return null
    })
  }

  #remove(value: Json, depth: number): void {
    if (value === null || typeof value === 'boolean' || depth > MAX_DEPTH) return
    if (typeof value !== 'object') this.removed.add(String(value))
    const inner = typeof value === 'object' ? Object.values(value) : [decode(String(value)) ?? null]
    for (const member of inner) this.#remove(member, depth + 1)
  }
}

const isBlock = ({ type }: JsonObject): boolean => type === 'text' || type === 'resource' || type === 'resource_link'

/** An image, a sound or a file, as MCP carries them. */
const isBinary = ({ type, data, uri, blob, resource }: JsonObject): boolean =>
  (typeof data === 'string' && (type === 'image' || type === 'audio' || type === 'blob')) ||
  (typeof blob === 'string' && typeof uri === 'string') ||
  (type === 'resource' && isObject(resource) && typeof resource.blob === 'string')

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

/** The object, list or string that a text encodes. A number that parsing would round becomes a string of its digits. */
function decode(text: string): Json | undefined {
  if (!/^\s*["[{]/.test(text)) return undefined
  try {
    // First, since only in JSON is the search for numbers linear.
    JSON.parse(text.trim())
    const exact = (token: string): string =>
      token.length > 15 && !token.startsWith('"') && !isExact(token) ? `"${token}"` : token
    return parseJson(text.trim().replace(STRING_OR_NUMBER, exact))
  } catch {
    return undefined
  }
}

const isExact = (literal: string): boolean =>
  String(Number(literal)) === literal && Math.abs(Number(literal)) <= Number.MAX_SAFE_INTEGER

/** Finds a redacted field's name where it labels a value that is still there, as in YAML, XML, CSV or broken JSON. */
function labelsOf(paths: readonly (readonly string[])[]): RegExp {
  const names = paths
    .flatMap((path) => path.findLast((key) => !/^(?:\*|\d+)$/.test(key)) ?? [])
    .map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replace(/[ _-]/g, '[ _-]?'))
  const name = `(?:${names.join('|') || '(?!)'})`
  const quoting = String.raw`\\*["'* ]{0,8}`
  const label = String.raw`(?<![\p{L}\p{N}])${name}${quoting}[:=>](?!${quoting}\[redacted\])`
  const column = String.raw`(?:^|[,;|\t])${quoting}${name}${quoting}(?:[,;|\t].{0,2000})?\r?\n`
  return new RegExp(`${label}|${column}`, 'imu')
}
