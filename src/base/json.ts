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

export type JsonPath = readonly (string | number)[]

/**
 * Parses JSON from outside, refusing whatever could not be hashed, or passed on, exactly as it was sent.
 * `isOutcome` picks the paths that report an action already performed. Those cannot be refused, so there a number that
 * would be rounded becomes a string of its digits, and half a surrogate pair is replaced.
 */
export function parseJson(text: string, isOutcome: (path: JsonPath) => boolean = () => false): Json {
  let value: Json
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new Problem('malformed', `The text is not JSON: ${messageOf(error)}`)
  }
  const quoted = quoteInexactNumbers(text)
  const path: (string | number)[] = []

  function whole(string: string): string {
    if (string.isWellFormed() || isOutcome(path)) return string.toWellFormed()
    throw new Problem('malformed', 'A JSON string holds half of a surrogate pair.')
  }

  function rounded(number: number, literal: string): Json {
    // C and PHP print a double to 17 digits, and the same double is meant.
    const isDouble = Math.abs(number) <= Number.MAX_SAFE_INTEGER && number.toPrecision(17) === literal
    if (isOutcome(path)) return isDouble ? number : literal
    const detail = `The number ${literal.slice(0, 40)} is too precise or too large to hold exactly. Send it as a string.`
    throw new Problem('inexact-number', detail)
  }

  function member(key: string | number, parsed: Json, written: Json): Json {
    path.push(key)
    const checked = check(parsed, (written as JsonObject)[key] as Json)
    path.pop()
    return checked
  }

  function check(parsed: Json, written: Json): Json {
    if (typeof parsed === 'string') return whole(parsed)
    // -0 would be stored and sent on as 0, and a rule can tell them apart by dividing.
    if (typeof parsed === 'number') return typeof written === 'string' ? rounded(parsed, written) : parsed || 0
    if (typeof parsed !== 'object' || parsed === null) return parsed
    if (path.length >= LIMITS.jsonDepth)
      throw new Problem('too-deep', `JSON is nested past the depth limit of ${LIMITS.jsonDepth}.`)
    if (!isObject(parsed)) return parsed.map((item, index) => member(index, item, written))
    return Object.fromEntries(Object.entries(parsed).map(([key, item]) => [whole(key), member(key, item, written)]))
  }

  return check(value, quoted === text ? value : JSON.parse(quoted))
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|(-?\d[\d.]*(?:[eE][+-]?\d+)?)/g

/** Rewrites JSON text so that parsing it loses no digit. */
export const quoteInexactNumbers = (text: string): string =>
  text.replace(STRING_OR_NUMBER, (token, literal?: string) => (literal && isInexact(literal) ? `"${literal}"` : token))

const significantDigits = (literal: string): string =>
  /[1-9](?:\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ''))?.[0] ?? ''

/** Whether a double would lose digits of a literal. Past 2^53, only a short exponent form such as `1e21` is exact. */
export function isInexact(literal: string): boolean {
  const size = Math.abs(Number(literal))
  if (size > Number.MAX_SAFE_INTEGER) return size === Infinity || !/^[+-]?[\d.]{1,15}e/i.test(literal)
  return significantDigits(literal) !== significantDigits(String(size))
}

/** A character as JSON's `\u` escapes, to show one that would otherwise be unseen. */
export const escapeCharacter = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
