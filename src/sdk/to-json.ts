import { isObject, type Json } from '../base/json'
import { LIMITS } from '../base/limits'

/** What `JSON.stringify` would refuse or silently empty, in a form that it keeps. */
function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value)
  if (value instanceof Set) return [...value]
  if (value instanceof Error) return { ...value, name: value.name, message: value.message }
  if (!(value instanceof Map)) return value
  return [...value.keys()].every((key) => typeof key === 'string') ? Object.fromEntries(value) : [...value]
}

export const jsonText = (value: unknown): string => JSON.stringify(value, (_, member) => plain(member))

export const toJson = (value: unknown): Json => JSON.parse(jsonText(value) ?? 'null')

export function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isSame(item, b[at]))
  if (!isRecord(a) || !isRecord(b)) return a === b
  return Object.keys({ ...a, ...b }).every((key) => isSame(a[key], b[key]))
}

/** An object that is no instance of a class. */
export const isRecord = (value: unknown): value is Record<string, unknown> =>
  isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))

/** Leaves room for the request around a result. */
const DEEPEST = LIMITS.jsonDepth - 3

/** A result as the guard can take it. The action has run, so a part that JSON cannot hold is marked, not refused. */
export const recordable = (result: unknown): Json => toJson(mend(() => result, []))

function mend(read: () => unknown, parents: readonly unknown[]): unknown {
  try {
    const given = read() as { toJSON?: unknown } | null | undefined
    if (parents.includes(given)) return '[circular]'
    const value = plain(typeof given?.toJSON === 'function' ? given.toJSON() : given)
    if (typeof value === 'string') return value.toWellFormed()
    if (typeof value !== 'object' || value === null) return value
    if (parents.length === DEEPEST) return '[too deep]'
    const path = [...parents, given]
    const member = (key: string | number): unknown => mend(() => Reflect.get(value, key), path)
    if (Array.isArray(value)) return value.map((_, at) => member(at))
    return Object.fromEntries(Object.keys(value).map((key) => [key.toWellFormed(), member(key)]))
  } catch {
    return '[unreadable]'
  }
}
