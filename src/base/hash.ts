import { createHash, randomBytes } from 'node:crypto'
import canonicalize from 'canonicalize'

/** The RFC 8785 form. Members that are `undefined` are left out, as they are by `JSON.stringify`. */
export const canonical = (value: unknown): string => canonicalize(value) ?? 'null'

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex')

export const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`

export const randomHex = (bytes: number): string => randomBytes(bytes).toString('hex')
