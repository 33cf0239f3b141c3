import { Buffer } from 'node:buffer'
import type { ReceiptFilter } from '../api/audit'
import type { Receipt } from '../api/receipts'
import { sha256 } from '../base/hash'

/** Whether any time from `from` to `to` is wanted. */
export const overlaps = ({ since, until }: ReceiptFilter, from: string, to: string): boolean =>
  (since === undefined || Date.parse(to) >= Date.parse(since)) &&
  (until === undefined || Date.parse(from) < Date.parse(until))

const FIELDS = ['principal', 'action', 'verdict', 'would', 'type', 'correlation_id'] as const

export const passes = (filter: ReceiptFilter, receipt: Receipt): boolean =>
  FIELDS.every((field) => filter[field] === undefined || filter[field] === receipt[field]) &&
  overlaps(filter, receipt.time, receipt.time)

// A segment's index is a Bloom filter of those fields. It is kept in the segment's own metadata, so it costs no
// write, lasts as long as the receipts do, and comes with a listing.

const MAX_INDEX_BYTES = 1200
const PROBES = [0, 8, 16, 24]

const termsOf = (source: Receipt | ReceiptFilter): string[] =>
  FIELDS.flatMap((field) => (source[field] === undefined ? [] : `${field}=${source[field]}`))

function bitsOf(term: string, { length }: Buffer): [byte: number, mask: number][] {
  const hash = sha256(term)
  const bits = PROBES.map((at) => Number.parseInt(hash.slice(at, at + 8), 16) % (length * 8))
  return bits.map((bit) => [bit >> 3, 1 << (bit & 7)])
}

export function indexOf(receipts: readonly Receipt[]): string {
  const terms = new Set(receipts.flatMap(termsOf))
  const index = Buffer.alloc(Math.min(MAX_INDEX_BYTES, 8 + 4 * terms.size))
  for (const term of terms) for (const [byte, mask] of bitsOf(term, index)) index[byte] = (index[byte] ?? 0) | mask
  return index.toString('base64')
}

/** False only if no receipt of the segment passes. One that an earlier release sealed has no index. */
export function mayHold(stored: string | undefined, filter: ReceiptFilter): boolean {
  if (!stored) return true
  const index = Buffer.from(stored, 'base64')
  return termsOf(filter).every((term) => bitsOf(term, index).every(([byte, mask]) => (index[byte] ?? 0) & mask))
}
