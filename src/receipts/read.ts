import { z } from 'zod'
import type { PublicKey } from '../api/receipts'
import {
  type Checkpoint,
  checkpointFormat,
  type ProofFile,
  proofFileFormat,
  type Receipt,
  receiptFormat,
} from '../api/receipts'
import { isObject } from '../base/json'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'

// Reading files from someone who may be lying. Each function throws an error that names the cause.

/** A payload holds a caller's JSON a few levels down. */
const MAX_DEPTH = 2 * LIMITS.jsonDepth

const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|[[\]{}]/g

/** Parses JSON, refusing any text in which a person or another parser could see a value that the hash does not cover. */
export function parseUnambiguous(text: string): unknown {
  if (text.trim() === '') throw new Error('It is empty.')
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new Error(`It is not JSON: ${messageOf(error)}`)
  }
  const names: Set<string>[] = []
  for (const [token, quoted, colon] of text.matchAll(TOKEN)) {
    if (quoted) checkString(JSON.parse(quoted), colon ? names.at(-1) : undefined)
    else if ('[{'.includes(token)) names.push(new Set())
    else if (']}'.includes(token)) names.pop()
    else checkNumber(token)
    if (names.length > MAX_DEPTH) throw new Error(`It is nested past the depth limit of ${MAX_DEPTH}.`)
  }
  return value
}

function checkString(text: string, siblings: Set<string> | undefined): void {
  if (!text.isWellFormed()) throw new Error('A string holds half of a surrogate pair.')
  if (siblings?.has(text)) throw new Error(`An object has "${text.slice(0, 80)}" twice.`)
  siblings?.add(text)
}

const significantDigits = (literal: string): string | undefined =>
  /[1-9](?:\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ''))?.[0]

/** Hashes cover the nearest double, so digits that rounding drops, and the sign of a zero, could be changed unseen. */
function checkNumber(literal: string): void {
  const value = Number(literal)
  if (Object.is(value, -0) || significantDigits(literal) !== significantDigits(String(value))) {
    throw new Error(`The number ${literal.slice(0, 40)} is not as the guard would have written it.`)
  }
}

/** Gives back the value itself: zod's copy would drop unknown fields, which the hash covers. */
function conform<Value>(format: z.ZodType<Value>, value: unknown, name: string, newest = 1): Value {
  if (isObject(value) && typeof value.v === 'number' && value.v > newest) {
    throw new Error(
      `It has format version ${value.v}, and this release reads up to version ${newest}. Upgrade interlock.`,
    )
  }
  const issue = format.safeParse(value).error?.issues[0]
  if (!issue) return value as Value
  const place = issue.path.length > 0 ? `${issue.path.join('.')}: ` : ''
  throw new Error(`It is not ${name}: ${place}${issue.message.slice(0, 200)}.`)
}

export const asReceipt = (value: unknown): Receipt => conform(receiptFormat, value, 'a receipt')
export const asCheckpoint = (value: unknown): Checkpoint => conform(checkpointFormat, value, 'a checkpoint')

export const readProof = (text: string): ProofFile => conform(proofFileFormat, parseUnambiguous(text), 'a proof', 2)
export const readCheckpoint = (text: string): Checkpoint => asCheckpoint(parseUnambiguous(text))

const keySetFormat = z.object({ keys: z.array(z.looseObject({})) })
const keyFormat = z.object({
  kty: z.literal('OKP'),
  crv: z.literal('Ed25519'),
  x: z.string().regex(/^[\w-]{43}$/, 'Expected 32 bytes in base64url'),
  kid: z.string(),
})

/** The Ed25519 keys of a JSON Web Key Set, such as `/.well-known/jwks.json`. */
export function readKeys(text: string): PublicKey[] {
  const name = 'a JSON Web Key Set'
  const keys = conform(keySetFormat, parseUnambiguous(text), name).keys.filter(({ crv }) => crv === 'Ed25519')
  if (keys.length === 0) throw new Error('It holds no Ed25519 key.')
  return keys.map((key) => conform(keyFormat, key, name))
}
