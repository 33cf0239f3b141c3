import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import type { Receipt } from '../api/receipts'
import type { Entry } from '../engine/transaction'
import { fromLines, payloadLine, toLine } from '../log/archive'
import { EMPTY_HEAD, type Head, headOf, runOf } from '../receipts/format'
import type { Signer } from '../receipts/sign'
import { checkRowSize, type Meta } from './schema'

/** The receipts of one transaction and their payloads, as JSON lines. */
export type JournalRow = { seq: number; receipts: string; payloads: string }

/** In characters. A transaction that writes more is spread over rows. */
const ROW_SIZE = 256 * 1024
/** A receipt's own hash, key id and signature are longer than this. */
const SMALLEST_ROW = 200

/** In characters. Past this, compressing a row takes less time than writing it whole: a batch's shrinks to a sixth. */
const LARGEST_PLAIN_ROW = 16 * 1024

/** A text as it is, or its Brotli. A compressed row also has a `size` and `runs`, since SQL cannot look inside it. */
type Stored = string | ArrayBuffer

const compress = (text: string): Buffer => brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } })
const textOf = (stored: Stored): string =>
  typeof stored === 'string' ? stored : brotliDecompressSync(stored).toString()

export const sizeOf = ({ receipts, payloads }: JournalRow): number => receipts.length + payloads.length

type NewRow = JournalRow & { readonly runs: Set<string | null> }

/** A decision's receipts, signed and ready to store. */
export interface Addition {
  readonly rows: readonly NewRow[]
  readonly head: Head | undefined
}

export function signAll(entries: readonly Entry[], signer: Signer): Addition {
  const signed = entries.map(({ receipt, payload }) => ({ receipt: signer.sign(receipt), payload }))
  const rows: NewRow[] = []
  for (const { receipt, payload } of signed) {
    const { seq } = receipt
    const run = runOf(receipt)
    const payloads = payload ? payloadLine({ seq, run, ...payload }) : ''
    const next = { seq, receipts: toLine(receipt), payloads }
    const row = rows.at(-1)
    if (row && sizeOf(row) + sizeOf(next) <= ROW_SIZE) {
      row.receipts += next.receipts
      row.payloads += next.payloads
      row.runs.add(run)
    } else rows.push({ ...next, runs: new Set([run]) })
  }
  for (const row of rows) checkRowSize(row.receipts + row.payloads)
  const last = entries.at(-1)
  return { rows, head: last && headOf(last.receipt) }
}

export function hasRoomFor({ rows }: Addition, changes: string): boolean {
  const last = rows.at(-1)
  return last !== undefined && sizeOf(last) + changes.length <= 2 * ROW_SIZE
}

/** The end of the log: what is durable here and not yet confirmed in R2. */
export class Journal {
  head: Head = EMPTY_HEAD
  /** The part that is in R2. */
  sealed: Head = EMPTY_HEAD
  /** Characters waiting to be sealed. */
  backlog = 0

  constructor(
    private readonly sql: SqlStorage,
    private readonly meta: Meta,
  ) {
    this.reload()
  }

  /** Reads the fields above from storage, on waking and after a rollback. */
  reload(): void {
    this.sealed = this.meta.get('sealed') ?? EMPTY_HEAD
    const [last] = this.sql
      .exec<{ receipts: Stored }>('SELECT receipts FROM journal_v2 ORDER BY seq DESC LIMIT 1')
      .toArray()
    const receipt = last && fromLines<Receipt>(textOf(last.receipts)).at(-1)
    this.head = receipt ? headOf(receipt) : this.sealed
    this.backlog = this.sql
      .exec<{ size: number }>(
        'SELECT total(coalesce(size, length(receipts) + length(payloads))) AS size FROM journal_v2',
      )
      .one().size
  }

  /** `changes` go with the last row. Several rows need a transaction. */
  append({ rows, head = this.head }: Addition, changes: string | null): void {
    for (const row of rows) {
      this.#insert(row, row === rows.at(-1) ? changes : null)
      this.backlog += sizeOf(row)
    }
    this.head = head
  }

  /** The changes kept with receipts from `seq` on, oldest first. */
  changesFrom(seq: number): string[] {
    const query = 'SELECT changes FROM journal_v2 WHERE seq >= ? AND changes IS NOT NULL ORDER BY seq'
    return this.sql
      .exec<{ changes: Stored }>(query, seq)
      .toArray()
      .map(({ changes }) => textOf(changes))
  }

  /** Rows in order from the one that holds `seq`, up to about `size` characters. With `run`, only those that name it. */
  rows(seq: number, size: number, run = ''): { rows: JournalRow[]; more: boolean } {
    // Sizes first, because a row can be two megabytes, and only a search has to read it. Each query is read to its
    // end: an open cursor holds a lock.
    const listing = `SELECT seq, coalesce(size, octet_length(receipts) + octet_length(payloads)) AS size FROM journal_v2
      WHERE seq >= coalesce((SELECT max(seq) FROM journal_v2 WHERE seq <= ?1), 0)
      AND (?2 = '' OR instr(coalesce(runs, receipts), ?2) > 0) ORDER BY seq LIMIT ?3`
    const limit = Math.ceil(size / SMALLEST_ROW) + 1
    const found = this.sql.exec<{ seq: number; size: number }>(listing, seq, run, limit).toArray()
    const taken: number[] = []
    let total = 0
    for (const row of found) {
      if (total >= size) break
      taken.push(row.seq)
      total += row.size
    }
    const query =
      'SELECT seq, receipts, payloads FROM journal_v2 WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq'
    const rows = this.sql
      .exec<{ seq: number; receipts: Stored; payloads: Stored }>(query, JSON.stringify(taken))
      .toArray()
      .map(({ seq, receipts, payloads }) => ({ seq, receipts: textOf(receipts), payloads: textOf(payloads) }))
    return { rows, more: taken.length < found.length }
  }

  /** Drops rows that R2 has confirmed. Call inside a transaction. */
  prune(sealed: Head, size: number): void {
    this.sql.exec('DELETE FROM journal_v2 WHERE seq < ?', sealed.size)
    this.meta.set('sealed', sealed)
    this.sealed = sealed
    this.backlog = sealed.size === this.head.size ? 0 : Math.max(0, this.backlog - size)
  }

  #insert(row: NewRow, changes: string | null): void {
    const { seq, receipts, payloads, runs } = row
    const columns =
      sizeOf(row) > LARGEST_PLAIN_ROW
        ? [compress(receipts), compress(payloads), changes && compress(changes), sizeOf(row), [...runs].join(' ')]
        : [receipts, payloads, changes, null, null]
    this.sql.exec('INSERT INTO journal_v2 VALUES (?, ?, ?, ?, ?, ?)', seq, ...columns)
  }
}
