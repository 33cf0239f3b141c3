import { createHash, randomBytes } from 'node:crypto'

/**
 * The RFC 8785 form. Members that are `undefined` are left out, as they are by `JSON.stringify`. Every decision needs
 * three of these, and the reference library, which the tests compare this with, took a tenth of its time.
 */
export function canonical(value: unknown): string {
  if (typeof value === 'string') return quoted(value)
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${value} has no JSON form`)
  if (typeof value !== 'object' || value === null) return String(value ?? null)
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`
  let members = ''
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key]
    if (member !== undefined) members += `${members && ','}${quoted(key)}:${canonical(member)}`
  }
  return `{${members}}`
}

const PLAIN = /^[ !#-[\]-~]*$/

function quoted(text: string): string {
  if (PLAIN.test(text)) return `"${text}"`
  if (!text.isWellFormed()) throw new Error('a string holds half of a surrogate pair')
  return JSON.stringify(text)
}

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex')

export const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`

export const randomHex = (bytes: number): string => randomBytes(bytes).toString('hex')
