import type { Receipt } from '../api/receipts'
import { type Archive, fromLines } from './archive'

/** A log's receipts are first made durable in a journal, beside the change that they record, and then sealed into R2. */
export interface StoredLog<Store extends Journal = Journal> {
  readonly journal: Store
  readonly archive: Archive
}

/** A stream's journal is in its object's SQLite, and the directory's is in D1. */
export interface Journal {
  /** A page of rows, from the one that holds receipt `from`. */
  read(from: number): JournalPage | Promise<JournalPage>
  /** The rows of each segment that is still to seal, in order. A segment that is given again must have the same rows. */
  unsealed(): Iterable<readonly JournalRow[]> | AsyncIterable<readonly JournalRow[]>
}

/** A journal that knows where each run's receipts are. */
export interface RunJournal extends Journal {
  /** The first receipt of up to `limit` segments that name the run, and the rows that do. */
  readRun(run: string, from: number, limit: number): JournalPage & { readonly segments: readonly number[] }
}

/** Consecutive receipts from `seq` on, and the payloads that go to R2 with them, as JSON lines. */
export type JournalRow = { seq: number; receipts: string; payloads: string }

export interface JournalPage {
  /** Receipts before this one have left the journal, and are only in the archive. */
  readonly start: number
  readonly rows: readonly JournalRow[]
  /** Where the next page starts, if there is one. */
  readonly next: number | null
}

export const receiptsOf = (rows: readonly JournalRow[]): Receipt[] =>
  rows.flatMap(({ receipts }) => fromLines(receipts))
