import { randomBytes } from 'node:crypto'
import { sha256 as algorithm } from '@noble/hashes/sha2.js'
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
  const members = Object.values(value)
  let text = ''
  for (const { index, first, later } of inOrder(Object.keys(value))) {
    const member = members[index]
    if (member !== undefined) text += (text ? later : first) + canonical(member)
  }
  return text ? `${text}}` : '{}'
}

/** Where each member stands in its object, and what goes before its value as the first member or a later one. */
type Order = readonly { readonly index: number; readonly first: string; readonly later: string }[]

/** By an object's last key. The same few shapes come with every decision, and sorting and quoting keys is slow. */
const orders = new Cache<{ readonly keys: readonly string[]; readonly order: Order }>(50_000)
const MAX_SHAPE_WEIGHT = 2000

function inOrder(keys: readonly string[]): Order {
  const name = keys.at(-1) ?? ''
  const known = orders.get(name)
  if (known?.keys.length === keys.length && known.keys.every((key, index) => key === keys[index])) return known.order
  const order = keys
    .map((key, index) => ({ key, index, first: `{${quoted(key)}:`, later: `,${quoted(key)}:` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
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

const [blank, hasher, digest] = [algorithm.create(), algorithm.create(), Buffer.alloc(32)]

/** One hasher serves every call. `node:crypto` makes a stream and two buffers each time, which takes longer than this. */
export function sha256(text: string): string {
  blank._cloneInto(hasher).update(lentBytes(text)).digestInto(digest)
  return digest.toString('hex')
}

/** Joined, like step ids and account keys: V8's fast `JSON.stringify` gives up at a string made by `+` or a template. */
export const hashOf = (value: unknown): string => ['sha256', sha256(canonical(value))].join(':')

export const randomHex = (bytes: number): string => randomBytes(bytes).toString('hex')

const SALT_BYTES = 16
const entropy = Buffer.alloc(256 * SALT_BYTES)
let drawn = entropy.length

/** Drawn from a pool, because a decision needs two, and each call for randomness takes as long as a rule. */
export function newSalt(): string {
  if (drawn === entropy.length) {
    crypto.getRandomValues(entropy)
    drawn = 0
  }
  drawn += SALT_BYTES
  return entropy.toString('hex', drawn - SALT_BYTES, drawn)
}
