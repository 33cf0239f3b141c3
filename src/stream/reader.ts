import type { PayloadView, ReceiptFilter } from '../api/audit'
import type { Page } from '../api/common'
import type { Receipt } from '../api/receipts'
import { LIMITS } from '../base/limits'
import type { Paging } from '../engine/queries/paging'
import { type Archive, fromLines, type StoredPayload } from '../log/archive'
import { overlaps, passes } from '../receipts/filter'
import { runOf } from '../receipts/format'
import type { Journal, JournalRow } from './sql-journal'

/** Bounds one page's calls to R2, and how long it holds the object. */
const MAX_SEGMENTS = 16

/** Reads a log back, from R2 and then from the journal. */
export class Reader {
  constructor(
    private readonly sql: SqlStorage,
    private readonly journal: Journal,
    private readonly archive: Archive,
  ) {}

  /** Includes those written after the run ended. */
  runReceipts(run: string, paging: Paging): Promise<Page<Receipt>> {
    const own = (receipts: Receipt[]): Receipt[] => receipts.filter((receipt) => runOf(receipt) === run)
    return this.#ofRun(
      run,
      paging,
      async (segment) => own(await this.archive.receipts(segment)),
      ({ receipts }) => own(fromLines(receipts)),
    )
  }

  /** Includes those of receipts written after the run ended. What is past its time is withheld until it is purged. */
  runPayloads(run: string, paging: Paging): Promise<Page<PayloadView>> {
    const own = (payloads: StoredPayload[]): PayloadView[] =>
      payloads
        .filter((payload) => payload.run === run && payload.until > Date.now())
        .map(({ seq, value }) => ({ seq, payload: value as unknown as PayloadView['payload'] }))
    return this.#ofRun(
      run,
      paging,
      async (segment) => own(await this.archive.payloads(segment)),
      ({ payloads }) => own(fromLines(payloads)),
    )
  }

  /** The cursor is the next `seq`. */
  async #ofRun<Item extends { seq: number }>(
    run: string,
    { after, limit }: Paging,
    sealed: (segment: number) => Promise<Item[]>,
    unsealed: (row: JournalRow) => Item[],
  ): Promise<Page<Item>> {
    const from = Number(after) || 0
    // Both are read before the first await, so a seal in between cannot hide a receipt.
    const segments = this.sql
      .exec<{ segment: number; last_seq: number }>(
        'SELECT * FROM run_segments WHERE run = ? AND last_seq >= ? ORDER BY segment LIMIT ?',
        run,
        from,
        MAX_SEGMENTS + 1,
      )
      .toArray()
    const tail = this.journal.rows(from, LIMITS.pageBytes, run)

    const page = new Collector<Item>(from, limit)
    for (const [index, { segment }] of segments.entries()) {
      if (index === MAX_SEGMENTS) return { items: page.items, cursor: String(segment) }
      if (!page.add(await sealed(segment))) return { items: page.items, cursor: String(page.next) }
    }
    if (!page.add(tail.rows.flatMap(unsealed))) return { items: page.items, cursor: String(page.next) }
    return { items: page.items, cursor: tail.more ? String(this.#endOf(tail.rows)) : null }
  }

  /** The cursor is `SEGMENT.SEQ`: a segment at or before the next receipt, and that receipt. Null if no segment starts there. */
  async receipts(filter: ReceiptFilter, { after = '', limit }: Paging): Promise<Page<Receipt> | null> {
    let [segment = 0, from = 0] = after.split('.').map((part) => Math.max(0, Number.parseInt(part, 10) || 0))
    const sealed = this.journal.sealed.size
    const tail = this.journal.rows(from, LIMITS.pageBytes)
    const page = new Collector<Receipt>(from, limit)
    const wanted = (receipts: Receipt[]): Receipt[] => receipts.filter((receipt) => passes(filter, receipt))
    const stopAt = (seq: number): Page<Receipt> => ({ items: page.items, cursor: `${segment}.${Math.max(from, seq)}` })

    if (segment < sealed) {
      const { segments, more } = await this.archive.list(segment)
      if (segment > 0 && segments[0]?.first !== segment && !(await this.archive.has(segment))) return null
      let read = 0
      for (const info of segments.filter(({ first }) => first < sealed)) {
        if (info.first !== segment) break
        if (info.last >= from && overlaps(filter, info.from, info.to)) {
          if (read++ === MAX_SEGMENTS) return stopAt(segment)
          if (!page.add(wanted(await this.archive.receipts(segment)))) return stopAt(page.next)
        }
        segment = info.last + 1
      }
      const listed = more && segment > (segments.at(-1)?.first ?? -1)
      if (segment < sealed && !listed) throw new Error(`R2 has no segment at receipt ${segment}`)
      if (segment < sealed) return stopAt(segment)
    }
    if (!page.add(wanted(tail.rows.flatMap(({ receipts }) => fromLines<Receipt>(receipts))))) return stopAt(page.next)
    return tail.more ? stopAt(this.#endOf(tail.rows)) : { items: page.items, cursor: null }
  }

  #endOf(rows: readonly JournalRow[]): number {
    return (fromLines<Receipt>(rows.at(-1)?.receipts ?? '').at(-1)?.seq ?? -1) + 1
  }
}

/** Fills one page with items from `next` on. */
class Collector<Item extends { seq: number }> {
  readonly items: Item[] = []
  #bytes = 0

  constructor(
    public next: number,
    private readonly limit: number,
  ) {}

  /** False if they did not all fit, and then `next` is the first that did not. */
  add(items: readonly Item[]): boolean {
    for (const item of items) {
      if (item.seq < this.next) continue
      this.next = item.seq
      if (this.items.length === this.limit || this.#bytes > LIMITS.pageBytes) return false
      this.items.push(item)
      this.#bytes += JSON.stringify(item).length
    }
    return true
  }
}
