import type { Receipt, UnsignedReceipt } from '../api/receipts'
import { logError } from '../base/log'
import { type Archive, deadlinesIn, fromLines, type StoredPayload } from '../log/archive'
import { headOf, runOf } from '../receipts/format'
import type { Meta } from './schema'
import { type Journal, type JournalRow, sizeOf } from './sql-journal'
import type { SqlState } from './sql-state'
import type { Statistics } from './statistics'

/** In characters, receipts and payloads together. */
export const SEGMENT_SIZE = 2 * 1024 * 1024

/** The segment being written. Fixed before the write, so that a retry sends the same bytes. */
interface Range {
  readonly first: number
  readonly end: number
}

/** A run whose payloads are to go, and the segment to go on from. */
interface Erasure {
  readonly run: string
  readonly from: number
}

/** Payload segments rewritten at a time, at two subrequests each. */
const REWRITES = 100

/** Moves the journal to R2, and erases payloads there. All of it goes through one queue, so no two writes race. */
export class Sealer {
  /** R2 holds receipts that this object does not: it was rewound, and its ledger can no longer be trusted. */
  diverged: boolean
  #queue: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly meta: Meta,
    private readonly journal: Journal,
    private readonly state: SqlState,
    private readonly archive: Archive,
    private readonly statistics: Statistics,
  ) {
    this.diverged = meta.get('diverged') ?? false
  }

  /** Run on waking, before anything is decided. */
  async checkAgainstArchive(): Promise<void> {
    // A write that was under way may have landed, so look past it too.
    const range = this.#range()
    if (!this.diverged && (await this.archive.has(range?.end ?? this.journal.sealed.size))) this.#diverge()
  }

  /** Resolves once every receipt written so far is in R2. */
  seal(): Promise<void> {
    const { size } = this.journal.head
    return this.inTurn(() => this.#sealUpTo(size))
  }

  /** When payloads next fall due for erasure, or infinity. */
  nextPurge(): number {
    if (this.#erasures.length > 0) return 0
    return (
      this.storage.sql.exec<{ until: number | null }>('SELECT min(until) AS until FROM retention').one().until ??
      Infinity
    )
  }

  purge(now: number): Promise<void> {
    return this.inTurn(async () => {
      const { sql } = this.storage
      const due = sql
        .exec<{ until: number; segment: number }>('SELECT * FROM retention WHERE until <= ? LIMIT ?', now, REWRITES)
        .toArray()
      for (const { until, segment } of due) {
        const kept = await this.archive.keepPayloads(segment, (payload) => payload.until > now)
        sql.exec('DELETE FROM retention WHERE until = ? AND segment = ?', until, segment)
        this.#retain(
          segment,
          kept.map(({ until }) => until),
        )
      }
      await this.#eraseSome()
    })
  }

  /** Call as receipts join the log. From then on the alarm sees their erasures through, whatever fails. */
  orderErasures(receipts: readonly UnsignedReceipt[]): void {
    for (const { type, ended_run: run } of receipts) {
      if (type !== 'payloads.erased' || !run) continue
      // The first may be under way, and have passed what was written since.
      const isWaiting = this.#erasures.slice(1).some((erasure) => erasure.run === run)
      if (!isWaiting) this.meta.set('erasures', [...this.#erasures, { run, from: 0 }])
    }
  }

  isErasing(run: string): boolean {
    return this.#erasures.some((erasure) => erasure.run === run)
  }

  /** Does as much of the ordered erasures as one call may. */
  erase(): Promise<void> {
    return this.inTurn(() => this.#eraseSome())
  }

  get #erasures(): Erasure[] {
    return this.meta.get('erasures') ?? []
  }

  async #eraseSome(): Promise<void> {
    for (let rewrites = 0; rewrites < REWRITES; rewrites++) {
      const [erasure] = this.#erasures
      if (!erasure) return
      const { run, from } = erasure
      // The journal may hold some of the run's payloads.
      if (from === 0) await this.#sealUpTo(this.journal.head.size)
      const [next] = this.storage.sql
        .exec<{ segment: number }>(
          'SELECT segment FROM run_segments WHERE run = ? AND segment >= ? ORDER BY segment LIMIT 1',
          run,
          from,
        )
        .toArray()
      if (next) await this.archive.keepPayloads(next.segment, (payload) => payload.run !== run)
      this.meta.set('erasures', this.#erasures.toSpliced(0, 1, ...(next ? [{ run, from: next.segment + 1 }] : [])))
    }
  }

  async #sealUpTo(size: number): Promise<void> {
    while (this.journal.sealed.size < size && !this.diverged) await this.#sealSegment()
  }

  async #sealSegment(): Promise<void> {
    const first = this.journal.sealed.size
    const end = this.#range()?.end ?? Infinity
    const rows = this.journal.rows(first, SEGMENT_SIZE).rows.filter(({ seq }) => seq < end)
    const lines = rows.map(({ receipts }) => receipts).join('')
    const receipts = fromLines<Receipt>(lines)
    const [from, to] = [receipts[0], receipts.at(-1)]
    if (!from || !to) throw new Error(`the journal has no receipt ${first}`)
    this.meta.set('sealing', { first, end: to.seq + 1 } satisfies Range)

    // Receipts first: where they show a rewind, the payloads already in R2 must not be overwritten.
    if (!(await this.archive.seal({ first, last: to.seq, from: from.time, to: to.time }, lines))) return this.#diverge()
    const payloads = rows.map((row) => row.payloads).join('')
    if (payloads) await this.archive.storePayloads(first, payloads)

    this.#confirm(receipts, deadlinesIn(payloads), rows)
  }

  /** Takes a segment that R2 already holds as the next part of this log. */
  adopt(receipts: readonly Receipt[], payloads: readonly StoredPayload[]): void {
    this.#confirm(
      receipts,
      payloads.map(({ until }) => until),
      [],
    )
    this.journal.reload()
  }

  /** The log is whole again. */
  converge(): void {
    this.diverged = false
    this.meta.set('diverged', false)
  }

  #confirm(receipts: readonly Receipt[], deadlines: readonly number[], rows: readonly JournalRow[]): void {
    const first = this.journal.sealed.size
    this.state.fold()
    this.storage.transactionSync(() => {
      const lastOfRun = new Map(receipts.map((receipt) => [runOf(receipt), receipt.seq]))
      for (const [run, seq] of lastOfRun)
        if (run) this.storage.sql.exec('INSERT INTO run_segments VALUES (?, ?, ?)', run, first, seq)
      this.#retain(first, deadlines)
      this.statistics.add(receipts)
      this.journal.prune(
        headOf(receipts.at(-1) as Receipt),
        rows.reduce((total, row) => total + sizeOf(row), 0),
      )
    })
  }

  /** A segment's payloads mostly fall due within moments of each other, so one visit serves them all. */
  #retain(segment: number, deadlines: readonly number[]): void {
    const earliest = deadlines.reduce((time, until) => Math.min(time, until), Infinity)
    const visit = deadlines.reduce((time, until) => (until <= earliest + 5000 ? Math.max(time, until) : time), earliest)
    if (visit < Infinity) this.storage.sql.exec('INSERT OR IGNORE INTO retention VALUES (?, ?)', visit, segment)
  }

  #range(): Range | undefined {
    const range = this.meta.get<Range>('sealing')
    return range?.first === this.journal.sealed.size ? range : undefined
  }

  #diverge(): void {
    this.diverged = true
    this.meta.set('diverged', true)
    logError(
      'log.diverged',
      `R2 disagrees with this object from receipt ${this.journal.sealed.size} on`,
      this.archive.names,
    )
  }

  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.#queue.then(work)
    this.#queue = turn.catch(() => {})
    return turn
  }
}
