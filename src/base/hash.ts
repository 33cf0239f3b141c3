import { createHash, randomBytes } from 'node:crypto'
import canonicalize from 'canonicalize'

/** The RFC 8785 form, less members that are `undefined`. Throws on NaN, an infinity or half of a surrogate pair. */
export const canonical = (value: unknown): string => canonicalize(value) ?? 'null'

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex')

export const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`

export const randomHex = (bytes: number): string => randomBytes(bytes).toString('hex')

export const newSalt = (): string => randomHex(16)
