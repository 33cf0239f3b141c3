import { Cache } from '../base/cache'
import type { Decision } from '../engine/decide'
import { Draft, type Range, type Row, type State } from '../engine/state/store'
import type { JournalRow } from '../log/journal'
import { ROW_SIZE, sizeOf } from '../log/writer'
import { Pages } from './pages'
import { checkRowSize, type Meta } from './schema'
import type { SqlJournal } from './sql-journal'

/** In characters of JSON, and shared by all the objects of an isolate, which share its 128 MB. Parsed, it can be ten times that. */
const rows = new Cache<{ readonly value: unknown }>(3_000_000)
const ROW_OVERHEAD = 200
let generations = 0

/** In characters: the changes that may ride in the journal before they are folded. */
const MAX_UNFOLDED = 2_000_000

/**
 * The engine's state in the object's SQLite, with recently used rows kept parsed.
 *
 * Rows written are what an object is billed for, and most decisions rewrite the same few. So a decision stores
 * its changes in the journal row of its receipts, and they are folded into the pages later, once for many.
 * The state is the pages, plus the journal's changes from the receipt that `folded` names.
 */
export class SqlState implements State {
  /** Prefixes this instance's cached rows. A new one drops them all. */
  #generation = ''
  readonly #pages: Pages
  /** The pages, with the journal's changes laid over them. Its values are JSON texts. */
  #texts = new Draft()
  #unfoldedSize = 0

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly meta: Meta,
    private readonly journal: SqlJournal,
  ) {
    this.#pages = new Pages(storage.sql)
    this.#reload()
  }

  get(key: string): unknown {
    const cached = rows.get(this.#generation + key)
    if (cached) return cached.value
    const text = this.#texts.get(key) as string | undefined
    return this.#cache(key, text && JSON.parse(text), text)
  }

  *scan(prefix: string, range?: Range): Iterable<Row> {
    for (const [key, text] of this.#texts.scan(prefix, range)) yield [key, JSON.parse(text as string)]
  }

  /** Stores a decision's changes together with its signed receipts, or throws and stores neither. */
  commit({ changes: { cleared, writes }, head }: Decision, signed: readonly JournalRow[]): void {
    const texts = Array.from(writes, ([key, value]) => ({
      key,
      value,
      text: value === undefined ? undefined : checkRowSize(JSON.stringify(value)),
    }))
    const json = `{${texts.map(({ key, text = 'null' }) => `${JSON.stringify(key)}:${text}`)}}`
    const last = signed.at(-1)
    const foldsLater =
      // Changes hold args and results. A stream that retains no payloads must not keep those in its journal either.
      signed.some(({ payloads }) => payloads) &&
      cleared.length === 0 &&
      this.#unfoldedSize + json.length <= MAX_UNFOLDED &&
      last !== undefined &&
      sizeOf(last) + json.length <= 2 * ROW_SIZE

    this.#atomically(() => {
      this.journal.append(signed, head, foldsLater ? json : null)
      for (const clearing of cleared) {
        for (const [key] of this.#texts.scan(clearing.prefix)) rows.delete(this.#generation + key)
        this.#texts.clear(clearing)
      }
      for (const { key, value, text } of texts) {
        this.#texts.put(key, text)
        // A new row waits for its first reader, so that a burst of steps does not push out what every decision reads.
        if (rows.get(this.#generation + key)) this.#cache(key, value, text)
      }
      this.#unfoldedSize += json.length
      if (!foldsLater) this.#fold()
    })
  }

  /** Call before rows leave the journal. */
  fold(): void {
    if (this.#unfoldedSize > 0) this.#atomically(() => this.#fold())
  }

  #fold(): void {
    for (const clearing of this.#texts.cleared) this.#pages.clear(clearing)
    this.#pages.write(this.#texts.writes as Map<string, string | undefined>)
    this.meta.set('folded', this.journal.head.size)
    this.#texts = new Draft(this.#pages)
    this.#unfoldedSize = 0
  }

  /** A rollback does not reach memory, so that is read again. */
  #atomically(write: () => void): void {
    try {
      this.storage.transactionSync(write)
    } catch (error) {
      this.journal.reload()
      this.#reload()
      throw error
    }
  }

  #reload(): void {
    this.#generation = `${generations++}/`
    this.#texts = new Draft(this.#pages)
    this.#unfoldedSize = 0
    for (const changes of this.journal.changesFrom(this.meta.get('folded') ?? 0)) {
      for (const [key, value] of Object.entries(JSON.parse(changes)))
        this.#texts.put(key, value === null ? undefined : JSON.stringify(value))
      this.#unfoldedSize += changes.length
    }
  }

  #cache(key: string, value: unknown, text: string | undefined): unknown {
    return rows.set(this.#generation + key, { value }, ROW_OVERHEAD + (text?.length ?? 0)).value
  }
}
