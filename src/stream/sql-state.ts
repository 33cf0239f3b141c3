import { Cache } from '../base/cache'
import { type Changes, type Clearing, clears, type Range, type Row, type State } from '../engine/state/store'
import type { Entry } from '../engine/transaction'
import type { Signer } from '../receipts/sign'
import { Pages } from './pages'
import { checkRowSize, type Meta } from './schema'
import { hasRoomFor, type Journal, signAll } from './sql-journal'

/** In characters of JSON, and shared by all the objects of an isolate, which share its 128 MB. Parsed, it can be ten times that. */
const rows = new Cache<{ readonly value: unknown }>(3_000_000)
const ROW_OVERHEAD = 200
let generations = 0

/** In characters: the changes that may ride in the journal before they are folded. */
const MAX_UNFOLDED = 2_000_000

/** A row's JSON, or null where it is deleted. */
type Text = string | null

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
  readonly #unfolded = new Map<string, Text>()
  #unfoldedSize = 0
  readonly #pages: Pages

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly meta: Meta,
    private readonly journal: Journal,
  ) {
    this.#pages = new Pages(storage.sql)
    this.#reload()
  }

  get(key: string): unknown {
    const cached = rows.get(this.#generation + key)
    if (cached) return cached.value
    const text = this.#unfolded.has(key) ? this.#unfolded.get(key) : this.#pages.get(key)
    return this.#cache(key, text ? JSON.parse(text) : undefined, text)
  }

  *scan(prefix: string, range?: Range): Iterable<Row> {
    if ([...this.#unfolded.keys()].some((key) => key.startsWith(prefix))) this.fold()
    for (const [key, text] of this.#pages.scan(prefix, range)) yield [key, JSON.parse(text)]
  }

  /** Stores a decision's changes and signed receipts together, or throws and stores neither. */
  commit({ cleared, writes }: Changes, entries: readonly Entry[], signer: Signer): void {
    const addition = signAll(entries, signer)
    const texts = new Map<string, Text>()
    let members = ''
    for (const [key, value] of writes) {
      const text = value === undefined ? null : checkRowSize(JSON.stringify(value))
      members += `${members && ','}${JSON.stringify(key)}:${text}`
      texts.set(key, text)
    }
    const deferred =
      // Without a payload beside them, the changes would keep in the journal what a reset must erase.
      entries.some(({ payload }) => payload) &&
      cleared.length === 0 &&
      this.#unfoldedSize + members.length <= MAX_UNFOLDED &&
      hasRoomFor(addition, members)

    const write = (): void => {
      for (const clearing of cleared) this.#clear(clearing)
      this.journal.append(addition, deferred ? `{${members}}` : null)
      for (const [key, text] of texts) {
        this.#unfolded.set(key, text)
        // A new row waits for its first reader, so that a burst of steps does not push out what every decision reads.
        if (rows.get(this.#generation + key)) this.#cache(key, writes.get(key), text)
      }
      this.#unfoldedSize += members.length
      if (!deferred) this.#fold()
    }
    // One statement is atomic by itself, and a transaction would cost it two more.
    if (deferred && addition.rows.length === 1) write()
    else this.#atomically(write)
  }

  /** Call before rows leave the journal. */
  fold(): void {
    if (this.#unfolded.size > 0) this.#atomically(() => this.#fold())
  }

  #fold(): void {
    this.#pages.write(this.#unfolded)
    this.meta.set('folded', this.journal.head.size)
    this.#unfolded.clear()
    this.#unfoldedSize = 0
  }

  #clear(clearing: Clearing): void {
    const forget = (key: string): void => {
      this.#unfolded.delete(key)
      rows.delete(this.#generation + key)
    }
    this.#pages.clear(clearing, forget)
    for (const key of this.#unfolded.keys()) if (clears(clearing, key)) forget(key)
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
    this.#unfolded.clear()
    this.#unfoldedSize = 0
    for (const changes of this.journal.changesFrom(this.meta.get('folded') ?? 0)) {
      for (const [key, value] of Object.entries(JSON.parse(changes)))
        this.#unfolded.set(key, value === null ? null : JSON.stringify(value))
      this.#unfoldedSize += changes.length
    }
  }

  #cache(key: string, value: unknown, text: Text | undefined): unknown {
    return rows.set(this.#generation + key, { value }, ROW_OVERHEAD + (text?.length ?? 0)).value
  }
}
