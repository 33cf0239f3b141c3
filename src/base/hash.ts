import { createHash, randomBytes } from 'node:crypto'
import { Cache } from './cache'

/**
 * The RFC 8785 form. Members that are `undefined` are left out, as they are by `JSON.stringify`. Every decision needs
 * three of these, and the reference library, which the tests compare this with, is too slow for that.
 */
export function canonical(value: unknown): string {
  if (typeof value === 'string') return quoted(value)
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${value} has no JSON form`)
  if (typeof value !== 'object' || value === null) return String(value ?? null)
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`
  let members = ''
  for (const [key, label] of inOrder(Object.keys(value))) {
    const member = (value as Record<string, unknown>)[key]
    if (member !== undefined) members += `${members && ','}${label}${canonical(member)}`
  }
  return `{${members}}`
}

type Order = readonly (readonly [key: string, label: string])[]

/** By an object's last key. The same few shapes come with every decision, and sorting and quoting keys is slow. */
const orders = new Cache<{ readonly keys: readonly string[]; readonly order: Order }>(50_000)
const MAX_SHAPE_WEIGHT = 2000

function inOrder(keys: readonly string[]): Order {
  const name = keys.at(-1) ?? ''
  const known = orders.get(name)
  if (known?.keys.length === keys.length && known.keys.every((key, index) => key === keys[index])) return known.order
  const order = keys.toSorted().map((key) => [key, `${quoted(key)}:`] as const)
  const weight = keys.reduce((sum, key) => sum + key.length + 16, 16)
  return weight > MAX_SHAPE_WEIGHT ? order : orders.set(name, { keys, order }, weight).order
}

const PLAIN = /^[ !#-[\]-~]*$/

function quoted(text: string): string {
  if (PLAIN.test(text)) return `"${text}"`
  if (!text.isWellFormed()) throw new Error('a string holds half of a surrogate pair')
  return JSON.stringify(text)
}

const [encoder, scratch] = [new TextEncoder(), new Uint8Array(16_384)]

/** A text's UTF-8, good until the next call. In the Workers runtime, making a buffer costs more than hashing it. */
export function lentBytes(text: string): Uint8Array {
  const { read, written } = encoder.encodeInto(text, scratch)
  return read === text.length ? scratch.subarray(0, written) : encoder.encode(text)
}

export const sha256 = (text: string): string => createHash('sha256').update(lentBytes(text)).digest('hex')

/** Joined, like step ids and account keys: V8's fast `JSON.stringify` gives up at a string made by `+` or a template. */
export const hashOf = (value: unknown): string => ['sha256', sha256(canonical(value))].join(':')

export const randomHex = (bytes: number): string => randomBytes(bytes).toString('hex')
