import type { Receipt } from '../api/receipts'
import { LIMITS } from '../base/limits'
import type { Span } from '../log/archive'
import { type JournalPage, type JournalRow, type RunJournal, receiptsOf } from '../log/journal'
import type { Sealed } from '../log/writer'
import { EMPTY_HEAD, type Head, headOf, runOf } from '../receipts/format'
import { checkRowSize, type Meta } from './schema'

/** In bytes, receipts and payloads together. */
export const SEGMENT_SIZE = 2 * 1024 * 1024

/** Release 0.1 measured some rows in characters, which can take three bytes each. */
export const LONGEST_SEGMENT = 3 * SEGMENT_SIZE

/** A receipt's own hash, key id and signature are longer than this. */
const SMALLEST_ROW = 200

const BYTES = 'octet_length(receipts) + octet_length(payloads)'

/** The end of a stream's log: what is durable in its object, and not yet confirmed in R2. */
export class SqlJournal implements RunJournal {
  head: Head = EMPTY_HEAD
  /** The part that is in R2. */
  sealed: Head = EMPTY_HEAD
  /** Bytes waiting to be sealed. */
  backlog = 0

  constructor(
    private readonly sql: SqlStorage,
    private readonly meta: Meta,
  ) {
    this.reload()
  }

  /** Reads the fields above from storage. */
  reload(): void {
    this.sealed = this.meta.get('sealed') ?? EMPTY_HEAD
    const last = receiptsOf(this.#all<JournalRow>('SELECT receipts FROM journal_v3 ORDER BY seq DESC LIMIT 1')).at(-1)
    this.head = last ? headOf(last) : this.sealed
    this.backlog = this.sql.exec<{ size: number }>(`SELECT total(${BYTES}) AS size FROM journal_v3`).one().size
  }

  /** The state's `changes` go in the last row. Several rows need a transaction. */
  append(rows: readonly JournalRow[], head: Head, changes: string | null): void {
    const insert = 'INSERT INTO journal_v3 (seq, receipts, payloads, changes) VALUES (?, ?, ?, ?)'
    for (const row of rows) {
      const text = checkRowSize(row.receipts + row.payloads)
      this.sql.exec(insert, row.seq, row.receipts, row.payloads, row === rows.at(-1) ? changes : null)
      this.backlog += Buffer.byteLength(text)
    }
    this.head = head
  }

  /** The changes kept with receipts from `seq` on, oldest first. */
  changesFrom(seq: number): string[] {
    const query = 'SELECT changes FROM journal_v3 WHERE seq >= ? AND changes IS NOT NULL ORDER BY seq'
    return this.#all<{ changes: string }>(query, seq).map(({ changes }) => changes)
  }

  /** Up to about `size` bytes. With `run`, only the rows that name it. */
  read(from: number, size: number = LIMITS.pageBytes, run = ''): JournalPage {
    // Sizes first, because a row can be two megabytes.
    const listing = `SELECT seq, ${BYTES} AS size FROM journal_v3
      WHERE seq >= coalesce((SELECT max(seq) FROM journal_v3 WHERE seq <= ?1), 0)
      AND (?2 = '' OR instr(receipts, ?2) > 0) ORDER BY seq LIMIT ?3`
    const found = this.#all<{ seq: number; size: number }>(listing, from, run, Math.ceil(size / SMALLEST_ROW) + 1)
    const taken: number[] = []
    let total = 0
    for (const row of found) {
      if (total >= size) break
      taken.push(row.seq)
      total += row.size
    }
    const query =
      'SELECT seq, receipts, payloads FROM journal_v3 WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq'
    const rows = this.#all<JournalRow>(query, JSON.stringify(taken))
    return { start: this.sealed.size, rows, next: found[taken.length]?.seq ?? null }
  }

  readRun(run: string, from: number, limit: number): JournalPage & { segments: number[] } {
    return { ...this.read(from, LIMITS.pageBytes, run), segments: this.segmentsOf(run, from, limit) }
  }

  /** Where the segments start that hold the run's receipts from `from` on. */
  segmentsOf(run: string, from: number, limit: number): number[] {
    const query = 'SELECT segment FROM run_segments WHERE run = ? AND last_seq >= ? ORDER BY segment LIMIT ?'
    return this.#all<{ segment: number }>(query, run, from, limit).map(({ segment }) => segment)
  }

  spansOf(run: string): Span[] {
    return this.#all('SELECT segment, last_seq AS last FROM run_segments WHERE run = ?', run)
  }

  addSpans(run: string, spans: readonly Span[]): void {
    for (const { segment, last } of spans)
      this.sql.exec('INSERT OR IGNORE INTO run_segments VALUES (?, ?, ?)', run, segment, last)
  }

  forgetSpans(run: string): void {
    this.sql.exec('DELETE FROM run_segments WHERE run = ?', run)
  }

  /** The end of the segment that is being sealed. It is stored before R2 is called, so that a retry sends the same bytes. */
  get sealingEnd(): number | undefined {
    const range = this.meta.get<{ first: number; end: number }>('sealing')
    return range?.first === this.sealed.size ? range.end : undefined
  }

  *unsealed(): Iterable<JournalRow[]> {
    for (const { size } = this.head; this.sealed.size < size; ) {
      const first = this.sealed.size
      const fixed = this.sealingEnd
      const { rows, next } = this.read(first, fixed ? LONGEST_SEGMENT : SEGMENT_SIZE)
      const end = fixed ?? next ?? this.head.size
      this.meta.set('sealing', { first, end })
      yield rows.filter(({ seq }) => seq < end)
    }
  }

  /** Drops the rows of a segment that R2 holds, and notes which runs it names. Call inside a transaction. */
  drop({ first, receipts }: Sealed): void {
    for (const [run, last] of new Map(receipts.map((receipt) => [runOf(receipt), receipt.seq])))
      if (run) this.addSpans(run, [{ segment: first, last }])
    const sealed = headOf(receipts.at(-1) as Receipt)
    this.sql.exec('DELETE FROM journal_v3 WHERE seq < ?', sealed.size)
    this.meta.set('sealed', sealed)
    this.reload()
  }

  /** Reads a query to its end, because an open cursor holds a lock. */
  #all<Row extends Record<string, SqlStorageValue>>(query: string, ...values: unknown[]): Row[] {
    return this.sql.exec<Row>(query, ...values).toArray()
  }
}
