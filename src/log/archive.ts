import type { Receipt } from '../api/receipts'
import { SECOND } from '../base/duration'
import { messageOf } from '../base/problem'
import type { Run } from '../engine/state/model'
import { ordinal } from '../engine/state/store'
import type { Payload } from '../engine/transaction'

/** A line of a payload segment. */
export interface StoredPayload {
  readonly seq: number
  readonly run: string | null
  /** When it must be erased. */
  readonly until: number
  readonly value: Payload
}

export interface SegmentInfo {
  readonly first: number
  readonly last: number
  readonly from: string
  readonly to: string
  /** See `indexOf`. */
  readonly index: string
}

/** A segment that names a run, and the last of its receipts that does. */
export type Span = { readonly segment: number; readonly last: number }

/** All that an object kept of an ended run. */
export interface RetiredRun {
  readonly v: 1
  readonly row: Run
  readonly segments: readonly Span[]
}

export const toLine = (value: unknown): string => `${JSON.stringify(value)}\n`
const toLines = (values: readonly unknown[]): string => values.map(toLine).join('')

export const fromLines = <Value>(text: string): Value[] =>
  text.split('\n').flatMap((line) => (line ? [JSON.parse(line) as Value] : []))

/** `until` comes last, where `deadlinesIn` looks for it. */
export const payloadLine = ({ seq, run, value, until }: StoredPayload): string => toLine({ seq, run, value, until })

/** Each payload's `until`, without the cost of parsing the payloads. */
export const deadlinesIn = (lines: string): number[] =>
  Array.from(lines.matchAll(/"until":(\d+)\}\n/g), ([, until]) => Number(until))

/** Payloads are not locked. A damaged one counts as erased, so that it holds up no recovery and no other erasure. */
function payloadsIn(text: string): StoredPayload[] {
  return text.split('\n').flatMap((line) => {
    try {
      const payload: StoredPayload = JSON.parse(line)
      return Number.isFinite(payload.until) ? [payload] : []
    } catch {
      return []
    }
  })
}

/** R2's code for an overwrite under a bucket lock, which it throws where an unlocked bucket returns null. */
const LOCKED = '10069'
/** R2's code for a second write to one key within a second. */
const TOO_SOON = '10058'

const hasCode = (error: unknown, ...codes: string[]): boolean => codes.some((code) => messageOf(error).includes(code))

/** False if the key is taken. */
export async function create(bucket: R2Bucket, key: string, text: string, options?: R2PutOptions): Promise<boolean> {
  try {
    return (await bucket.put(key, text, { ...options, onlyIf: { etagDoesNotMatch: '*' } })) !== null
  } catch (error) {
    if (hasCode(error, LOCKED, TOO_SOON)) return false
    throw error
  }
}

/**
 * One log's part of R2. A segment is named by its first `seq`, so a journal that was restored from a backup
 * runs into the segment it once wrote, and cannot start a second history beside it.
 */
export class Archive {
  constructor(
    private readonly bucket: R2Bucket,
    private readonly tenant: string,
    private readonly log: string,
  ) {}

  get names(): { tenant: string; log: string } {
    return { tenant: this.tenant, log: this.log }
  }

  /** Create-only. False if a different segment is already there. */
  async seal(info: SegmentInfo, lines: string): Promise<boolean> {
    const key = this.#key('receipts', info.first)
    const customMetadata = { v: '1', last: String(info.last), from: info.from, to: info.to, index: info.index }
    return (await create(this.bucket, key, lines, { customMetadata })) || (await this.#text(key, true)) === lines
  }

  async has(first: number): Promise<boolean> {
    return (await this.bucket.head(this.#key('receipts', first))) !== null
  }

  async receipts(first: number): Promise<Receipt[]> {
    return fromLines(await this.#text(this.#key('receipts', first), true))
  }

  /** A segment as it is stored, if there is one. */
  async lines(first: number): Promise<string | undefined> {
    return (await this.bucket.get(this.#key('receipts', first)))?.text()
  }

  /** Segments from the one that starts at `first`. A page can be short, or empty, while `more` is true. */
  async list(first: number, limit = 1000): Promise<{ segments: SegmentInfo[]; more: boolean }> {
    const prefix = this.#folder('receipts')
    const page = await this.bucket.list({
      prefix,
      startAfter: prefix + ordinal(first),
      limit,
      include: ['customMetadata'],
    })
    const segments = page.objects.map(({ key, customMetadata: { last, from = '', to = '', index = '' } = {} }) => {
      return { first: Number.parseInt(key.slice(prefix.length), 10), last: Number(last), from, to, index }
    })
    return { segments, more: page.truncated }
  }

  async payloads(first: number): Promise<StoredPayload[]> {
    return payloadsIn(await this.#text(this.#key('payloads', first), false))
  }

  /** Erases a segment's other payloads, and gives those that are left. */
  async keepPayloads(first: number, keep: (payload: StoredPayload) => boolean): Promise<StoredPayload[]> {
    const stored = await this.#text(this.#key('payloads', first), false)
    const kept = payloadsIn(stored).filter(keep)
    const lines = toLines(kept)
    if (lines !== stored) await this.storePayloads(first, lines)
    return kept
  }

  async storePayloads(first: number, lines: string): Promise<void> {
    const key = this.#key('payloads', first)
    const write = (): Promise<unknown> => (lines ? this.bucket.put(key, lines) : this.bucket.delete(key))
    try {
      await write()
    } catch (error) {
      // An erasure can follow the segment's sealing, or another erasure, that closely.
      if (!hasCode(error, TOO_SOON)) throw error
      await scheduler.wait(SECOND)
      await write()
    }
  }

  async run(id: string): Promise<RetiredRun | undefined> {
    return (await this.bucket.get(`${this.#folder('runs')}${id}.json`))?.json()
  }

  async storeRun(run: RetiredRun): Promise<void> {
    await this.bucket.put(`${this.#folder('runs')}${run.row.id}.json`, JSON.stringify(run))
  }

  async #text(key: string, required: boolean): Promise<string> {
    const object = await this.bucket.get(key)
    if (!object && required) throw new Error(`the segment ${key} is missing`)
    return object ? object.text() : ''
  }

  #folder(kind: 'receipts' | 'payloads' | 'runs'): string {
    return `${kind}/${this.tenant}/${this.log}/`
  }

  #key(kind: 'receipts' | 'payloads', first: number): string {
    return `${this.#folder(kind)}${ordinal(first)}.jsonl`
  }
}
