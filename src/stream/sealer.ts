import { type Archive, fromLines, type StoredPayload, toLines } from '../archive/segments'
import { logError } from '../base/log'
import type { Receipt } from '../receipts/format'
import { headOf, type Journal, sizeOf } from './journal'
import type { Meta } from './schema'
import type { Statistics } from './statistics'

/** In characters, receipts and payloads together. */
export const SEGMENT_SIZE = 2 * 1024 * 1024

/** The segment being written. Fixed before the write, so that a retry sends the same bytes. */
interface Range {
  readonly first: number
  readonly end: number
}

/** Moves the journal to R2, and erases payloads there. All of it goes through one queue, so no two writes race. */
export class Sealer {
  /** R2 holds receipts that this object does not: it was rewound, and its ledger can no longer be trusted. */
  diverged: boolean
  #queue: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly meta: Meta,
    private readonly journal: Journal,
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
    return this.#inTurn(async () => {
      while (this.journal.sealed.size < size && !this.diverged) await this.#sealSegment()
    })
  }

  /** When payloads next fall due for erasure, or infinity. */
  nextPurge(): number {
    return (
      this.storage.sql.exec<{ until: number | null }>('SELECT min(until) AS until FROM retention').one().until ??
      Infinity
    )
  }

  purge(now: number): Promise<void> {
    return this.#inTurn(async () => {
      const { sql } = this.storage
      const due = sql
        .exec<{ until: number; segment: number }>('SELECT * FROM retention WHERE until <= ? LIMIT 50', now)
        .toArray()
      for (const { until, segment } of due) {
        const kept = await this.#rewrite(segment, (payload) => payload.until > now)
        sql.exec('DELETE FROM retention WHERE until = ? AND segment = ?', until, segment)
        this.#retain(segment, kept)
      }
    })
  }

  async erase(run: string): Promise<void> {
    await this.seal()
    await this.#inTurn(async () => {
      const segments = this.storage.sql
        .exec<{ segment: number }>('SELECT segment FROM run_segments WHERE run = ?', run)
        .toArray()
      for (const { segment } of segments) await this.#rewrite(segment, (payload) => payload.run !== run)
    })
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

    this.storage.transactionSync(() => {
      const lastOfRun = new Map(receipts.map(({ run, ended_run, seq }) => [run ?? ended_run, seq]))
      for (const [run, seq] of lastOfRun)
        if (run) this.storage.sql.exec('INSERT INTO run_segments VALUES (?, ?, ?)', run, first, seq)
      this.#retain(first, fromLines(payloads))
      this.statistics.add(receipts)
      this.journal.prune(
        headOf(to),
        rows.reduce((total, row) => total + sizeOf(row), 0),
      )
    })
  }

  /** A segment's payloads mostly fall due within moments of each other, so one visit serves them all. */
  #retain(segment: number, payloads: readonly StoredPayload[]): void {
    const earliest = payloads.reduce((time, { until }) => Math.min(time, until), Infinity)
    const visit = payloads.reduce(
      (time, { until }) => (until <= earliest + 5000 ? Math.max(time, until) : time),
      earliest,
    )
    if (visit < Infinity) this.storage.sql.exec('INSERT OR IGNORE INTO retention VALUES (?, ?)', visit, segment)
  }

  async #rewrite(segment: number, keep: (payload: StoredPayload) => boolean): Promise<StoredPayload[]> {
    const payloads = await this.archive.payloads(segment)
    const kept = payloads.filter(keep)
    if (kept.length < payloads.length) await this.archive.storePayloads(segment, toLines(kept))
    return kept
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

  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#queue.then(work)
    this.#queue = turn.catch(() => {})
    return turn
  }
}
