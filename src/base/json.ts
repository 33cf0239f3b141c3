import { LIMITS } from './limits'
import { messageOf, Problem } from './problem'

export type Json = null | boolean | number | string | readonly Json[] | JsonObject
export interface JsonObject {
  readonly [key: string]: Json
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** In bytes of UTF-8. A character is at most three, so most texts need no measuring. */
export const isLongerThan = (text: string, bytes: number): boolean =>
  text.length * 3 > bytes && Buffer.byteLength(text) > bytes

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: false })

/** Decodes UTF-8, dropping a byte order mark. Bad bytes are refused, since repairing them would alter args. */
export function decodeText(bytes: ArrayBuffer | Uint8Array): string {
  try {
    return UTF8.decode(bytes)
  } catch {
    throw new Problem('malformed', 'The text is not valid UTF-8. Save or send it as UTF-8.')
  }
}

/** Parses JSON from outside, refusing whatever could not be hashed, or passed on, exactly as it was sent. */
export function parseJson(text: string): Json {
  let value: Json
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new Problem('malformed', `The text is not JSON: ${messageOf(error)}`)
  }
  if (!inspect(value, 1)) return value
  refuseInexactNumbers(text)
  // -0 would be stored and sent on as 0, and a rule can tell them apart by dividing.
  return JSON.parse(text, (_, member) => (member === 0 ? 0 : member))
}

/** Checks depth and strings. True if some number is large enough to have been rounded, or is -0. */
function inspect(value: Json, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER || Object.is(value, -0)
  if (typeof value === 'string' && !value.isWellFormed()) {
    throw new Problem('malformed', 'A JSON string holds half of a surrogate pair.')
  }
  if (typeof value !== 'object' || value === null) return false
  if (depth > LIMITS.jsonDepth)
    throw new Problem('too-deep', `JSON is nested past the depth limit of ${LIMITS.jsonDepth}.`)
  let large = false
  for (const child of isObject(value) ? [...Object.keys(value), ...Object.values(value)] : value)
    large = inspect(child, depth + 1) || large
  return large
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?[\d.]+(?:[eE][+-]?\d+)?)/g

function refuseInexactNumbers(text: string): void {
  for (const [, literal] of text.matchAll(STRING_OR_NUMBER)) {
    if (literal !== undefined && isInexact(literal)) {
      const shown = literal.slice(0, 40)
      throw new Problem('inexact-number', `The number ${shown} is too large to hold exactly. Send it as a string.`)
    }
  }
}

/** Past 2^53 only a short form such as `1e21` passes: it never claimed to be an exact integer. */
export function isInexact(literal: string): boolean {
  const size = Math.abs(Number(literal))
  return size > Number.MAX_SAFE_INTEGER && (size === Infinity || !/^[+-]?[\d.]{1,15}e/i.test(literal))
}

/** A character as JSON's `\u` escapes, to show one that would otherwise be unseen. */
export const escapeCharacter = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
