import type { Receipt } from '../api/receipts'
import type { Entry } from '../engine/transaction'
import { indexOf } from '../receipts/filter'
import { runOf } from '../receipts/format'
import type { Signer } from '../receipts/sign'
import { deadlinesIn, payloadLine, toLine } from './archive'
import { type JournalRow, receiptsOf, type StoredLog } from './journal'

/** In characters. A transaction that writes more is spread over rows. */
export const ROW_SIZE = 256 * 1024

export const sizeOf = ({ receipts, payloads }: JournalRow): number => receipts.length + payloads.length

/** Signs one transaction's receipts, and packs them into as few journal rows as they fit. */
export function signRows(entries: readonly Entry[], signer: Signer): JournalRow[] {
  const rows: JournalRow[] = []
  for (const { receipt, payload } of entries) {
    const { seq } = receipt
    const payloads = payload ? payloadLine({ seq, run: runOf(receipt), ...payload }) : ''
    const next = { seq, receipts: toLine(signer.sign(receipt)), payloads }
    const row = rows.at(-1)
    if (row && sizeOf(row) + sizeOf(next) <= ROW_SIZE) {
      row.receipts += next.receipts
      row.payloads += next.payloads
    } else rows.push(next)
  }
  return rows
}

/** A segment that R2 holds. */
export interface Sealed {
  readonly first: number
  readonly receipts: readonly Receipt[]
  /** When each of its payloads must be erased. */
  readonly deadlines: readonly number[]
}

/**
 * Copies the journal's unsealed segments to R2, in order, and has `confirm` record each before the next.
 * False if R2 already holds a different segment there, which means that the journal was restored from a backup.
 */
export async function seal({ journal, archive }: StoredLog, confirm: (segment: Sealed) => unknown): Promise<boolean> {
  for await (const rows of journal.unsealed()) {
    const receipts = receiptsOf(rows)
    const [from, to] = [receipts[0], receipts.at(-1)]
    if (!from || !to) throw new Error('the journal gave an empty segment')
    const info = { first: from.seq, last: to.seq, from: from.time, to: to.time, index: indexOf(receipts) }
    // Receipts first: where they show a restore, the payloads already in R2 must not be overwritten.
    if (!(await archive.seal(info, rows.map((row) => row.receipts).join('')))) return false
    const payloads = rows.map((row) => row.payloads).join('')
    if (payloads) await archive.storePayloads(from.seq, payloads)
    await confirm({ first: from.seq, receipts, deadlines: deadlinesIn(payloads) })
  }
  return true
}
