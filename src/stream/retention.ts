import type { UnsignedReceipt } from '../api/receipts'
import { MINUTE } from '../base/duration'
import type { Host } from './host'

/** A run whose payloads are to go, and the segment to go on from. */
interface Erasure {
  readonly run: string
  readonly from: number
}

/** Payload segments rewritten at a time, at two subrequests each. */
const REWRITES = 100

/** Erases payloads from R2: those whose `retain` has passed, and those of runs that an admin has named. */
export class Retention {
  constructor(private readonly host: Host) {}

  /** A segment's payloads mostly fall due within a minute, so one visit serves them all. Reads withhold them meanwhile. */
  schedule(segment: number, deadlines: readonly number[]): void {
    const earliest = deadlines.reduce((time, until) => Math.min(time, until), Infinity)
    const visit = deadlines.reduce(
      (time, until) => (until <= earliest + MINUTE ? Math.max(time, until) : time),
      earliest,
    )
    if (visit < Infinity) this.host.storage.sql.exec('INSERT OR IGNORE INTO retention VALUES (?, ?)', visit, segment)
  }

  /** When there is next something to erase, or infinity. */
  nextDue(): number {
    if (this.#erasures.length > 0) return 0
    const query = 'SELECT min(until) AS until FROM retention'
    return this.host.storage.sql.exec<{ until: number | null }>(query).one().until ?? Infinity
  }

  /** Erases what is due, as far as one call may. */
  purge(now: number): Promise<void> {
    const {
      storage: { sql },
      archive,
      sealer,
    } = this.host
    return sealer.inTurn(async () => {
      const query = 'SELECT * FROM retention WHERE until <= ? LIMIT ?'
      for (const { until, segment } of sql.exec<{ until: number; segment: number }>(query, now, REWRITES).toArray()) {
        const kept = await archive.keepPayloads(segment, (payload) => payload.until > now)
        const deadlines = kept.map((payload) => payload.until)
        sql.exec('DELETE FROM retention WHERE until = ? AND segment = ?', until, segment)
        this.schedule(segment, deadlines)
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
      if (!isWaiting) this.host.meta.set('erasures', [...this.#erasures, { run, from: 0 }])
    }
  }

  isErasing(run: string): boolean {
    return this.#erasures.some((erasure) => erasure.run === run)
  }

  /** Does as much of the ordered erasures as one call may. */
  erase(): Promise<void> {
    return this.host.sealer.inTurn(() => this.#eraseSome())
  }

  get #erasures(): Erasure[] {
    return this.host.meta.get('erasures') ?? []
  }

  async #eraseSome(): Promise<void> {
    const { archive, journal, meta, sealer } = this.host
    for (let rewrites = 0; rewrites < REWRITES; rewrites++) {
      const [erasure] = this.#erasures
      if (!erasure) return
      const { run, from } = erasure
      // The journal may hold some of the run's payloads.
      if (from === 0) await sealer.sealInThisTurn()
      // `from` can lie inside the segment that was rewritten last.
      const segment = journal.segmentsOf(run, from, 2).find((first) => first >= from)
      if (segment !== undefined) await archive.keepPayloads(segment, (payload) => payload.run !== run)
      meta.set(
        'erasures',
        this.#erasures.toSpliced(0, 1, ...(segment === undefined ? [] : [{ run, from: segment + 1 }])),
      )
    }
  }
}
