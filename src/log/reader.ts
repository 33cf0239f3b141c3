import type { PayloadView, ReceiptFilter } from '../api/audit'
import type { Page } from '../api/common'
import { type Receipt, receiptFormat } from '../api/receipts'
import { MINUTE } from '../base/duration'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { Paging } from '../engine/queries/paging'
import { mayHold, overlaps, passes } from '../receipts/filter'
import { type Head, runOf } from '../receipts/format'
import type { TrustedKeys } from '../receipts/keys'
import { verifyLog } from '../receipts/verify'
import { type Archive, fromLines, type StoredPayload } from './archive'
import { type JournalRow, type RunJournal, receiptsOf, type StoredLog } from './journal'

// A page is read from the archive and then from the journal. The journal's part is fetched first, so that a receipt
// which is sealed in between is not missed.

/** Bounds one page's calls to R2. */
const MAX_SEGMENTS = 16

/** The cursor is `SEGMENT.SEQ`: a segment at or before the next receipt, and that receipt. Null if no segment starts there. */
export async function readReceipts(
  { journal, archive }: StoredLog,
  filter: ReceiptFilter,
  { after = '', limit }: Paging,
): Promise<Page<Receipt> | null> {
  let [segment = 0, from = 0] = after.split('.').map((part) => Math.max(0, Number.parseInt(part, 10) || 0))
  const { start, rows, next } = await journal.read(from)
  const page = new PageBuilder<Receipt>(from, limit)
  const add = (receipts: Receipt[]): boolean => page.add(receipts.filter((receipt) => passes(filter, receipt)))
  const stopAt = (seq: number): Page<Receipt> => page.end(`${segment}.${Math.max(from, seq)}`)

  if (segment > start) return null
  if (after === '' && filter.since) segment = await segmentBefore(archive, start, Date.parse(filter.since) - CLOCK_SKEW)
  if (segment < start) {
    const { segments, more } = await archive.list(segment)
    if (segment > 0 && segments[0]?.first !== segment && !(await archive.has(segment))) return null
    let read = 0
    for (const info of segments) {
      if (info.first !== segment || segment >= start) break
      if (filter.until && Date.parse(info.from) > Date.parse(filter.until) + CLOCK_SKEW) return page.end(null)
      if (info.last >= from && overlaps(filter, info.from, info.to) && mayHold(info.index, filter)) {
        if (read++ === MAX_SEGMENTS) return stopAt(segment)
        if (!add(await archive.receipts(segment))) return stopAt(page.next)
      }
      segment = info.last + 1
    }
    const listingGoesOn = more && segment > (segments.at(-1)?.first ?? -1)
    if (segment < start && !listingGoesOn) throw new Error(`R2 has no segment at receipt ${segment}`)
    if (segment < start) return stopAt(segment)
  }
  if (!add(receiptsOf(rows))) return stopAt(page.next)
  return next === null ? page.end(null) : stopAt(next)
}

/** An object can move between machines, so a log's times may step back a little. */
const CLOCK_SKEW = 5 * MINUTE
/** So few receipts that listing their segments is quicker than halving again. */
const NEAR = 2000

/** By bisection: the start of a segment shortly before `time`, among the first `sealed` receipts. */
async function segmentBefore(archive: Archive, sealed: number, time: number): Promise<number> {
  let [low, high] = [0, sealed]
  while (high - low > NEAR) {
    const middle = Math.floor((low + high) / 2)
    const [info] = (await archive.list(middle, 1)).segments
    if (info && info.first < high && Date.parse(info.to) < time) low = info.first
    else high = middle
  }
  return low
}

/** Includes those written after the run ended. */
export const readRunReceipts = (log: StoredLog<RunJournal>, run: string, paging: Paging): Promise<Page<Receipt>> =>
  readRun(log.journal, run, paging, async (source) => {
    const receipts = typeof source === 'number' ? await log.archive.receipts(source) : receiptsOf([source])
    return receipts.filter((receipt) => runOf(receipt) === run)
  })

/** A payload that is past its time is withheld until it is erased. */
export const readRunPayloads = (log: StoredLog<RunJournal>, run: string, paging: Paging): Promise<Page<PayloadView>> =>
  readRun(log.journal, run, paging, async (source) =>
    (typeof source === 'number' ? await log.archive.payloads(source) : fromLines<StoredPayload>(source.payloads))
      .filter((payload) => payload.run === run && payload.until > Date.now())
      .map(({ seq, value }) => ({ seq, payload: value as unknown as PayloadView['payload'] })),
  )

/** `itemsIn` reads the segment that starts at a receipt, or a journal row. The cursor is the next `seq`. */
async function readRun<Item extends { seq: number }>(
  journal: RunJournal,
  run: string,
  { after, limit }: Paging,
  itemsIn: (source: number | JournalRow) => Promise<Item[]>,
): Promise<Page<Item>> {
  const page = new PageBuilder<Item>(Number(after) || 0, limit)
  const { segments, rows, next } = journal.readRun(run, page.next, MAX_SEGMENTS + 1)
  const unread = segments[MAX_SEGMENTS]
  for (const source of unread === undefined ? [...segments, ...rows] : segments.slice(0, MAX_SEGMENTS))
    if (!page.add(await itemsIn(source))) return page.end(page.next)
  return page.end(unread ?? next)
}

/** Fills one page with items from `next` on. */
class PageBuilder<Item extends { seq: number }> {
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

  end(cursor: string | number | null): Page<Item> {
    return { items: this.items, cursor: cursor === null ? null : String(cursor) }
  }
}

/** The segment that follows `head`, if R2 has one. Throws unless it continues this log, signed by one of `keys`. */
export async function readVerified(archive: Archive, head: Head, keys: TrustedKeys): Promise<Receipt[] | undefined> {
  const lines = await archive.lines(head.size)
  if (lines === undefined) return undefined
  const damaged = (cause: string): Problem =>
    new Problem('archive-damaged', `The segment at receipt ${head.size} is damaged. ${cause}`)
  const receipts = parseReceipts(lines)
  const [first] = receipts
  if (!first) throw damaged('It is not a list of receipts.')
  if (first.tenant !== archive.names.tenant || first.log !== archive.names.log) throw damaged('It is from another log.')
  const fault = verifyLog(receipts, keys, { from: head })
  if (fault) throw damaged(fault.message)
  return receipts
}

/** As they were stored, since fields that this release does not know are signed too. None if any line is not one. */
function parseReceipts(lines: string): Receipt[] {
  try {
    const receipts = fromLines<Receipt>(lines)
    for (const receipt of receipts) receiptFormat.parse(receipt)
    return receipts
  } catch {
    return []
  }
}
