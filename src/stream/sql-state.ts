import { Cache } from '../base/cache'
import type { Changes, Range, Row, State } from '../engine/state/store'
import type { Entry } from '../engine/transaction'
import type { Signer } from '../receipts/sign'
import type { Journal } from './journal'
import { checkRowSize, type Meta } from './schema'

/** Sorts after every character that a key may hold. */
const END = '\x7f'

/** In characters of JSON, and shared by all the objects of an isolate, which share its 128 MB. Parsed, it can be ten times that. */
const rows = new Cache<{ readonly value: unknown }>(3_000_000)
const ROW_OVERHEAD = 200
let generations = 0

/** In characters: the changes that may ride in one row of the journal, and in all its rows before they are folded. */
const MAX_DEFERRED = 32_000
const MAX_UNFOLDED = 2_000_000

/** A row's JSON, or null where it is deleted. */
type Text = string | null

/**
 * The engine's state in the object's SQLite, with recently used rows kept parsed.
 *
 * Rows written are what an object is billed for, and most decisions rewrite the same few. So a small decision stores
 * its changes in the journal row of its receipts, and they are folded into the `state` table later, once for many.
 * The state is that table, plus the journal's changes from the receipt that `folded` names.
 */
export class SqlState implements State {
  /** Prefixes this instance's cached rows. A new one drops them all. */
  #generation = ''
  readonly #unfolded = new Map<string, Text>()
  #unfoldedSize = 0

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly meta: Meta,
    private readonly journal: Journal,
  ) {
    this.#reload()
  }

  get(key: string): unknown {
    const cached = rows.get(this.#generation + key)
    if (cached) return cached.value
    const text = this.#unfolded.has(key) ? this.#unfolded.get(key) : this.#read(key)
    return this.#cache(key, text ? JSON.parse(text) : undefined, text)
  }

  /** Reads a few rows at a time, because most scans stop early and a row can be a megabyte. */
  *scan(prefix: string, { after, reverse = false }: Range = {}): Iterable<Row> {
    if ([...this.#unfolded.keys()].some((key) => key.startsWith(prefix))) this.fold()
    const query = reverse
      ? 'SELECT key, value FROM state WHERE key < ? AND key >= ? ORDER BY key DESC LIMIT ?'
      : 'SELECT key, value FROM state WHERE key > ? AND key < ? ORDER BY key LIMIT ?'
    const bound = reverse ? prefix : prefix + END
    let position = after ?? (reverse ? prefix + END : prefix)
    for (let size = 2; ; size = Math.min(size * 4, 32)) {
      const page = this.storage.sql.exec<{ key: string; value: string }>(query, position, bound, size).toArray()
      for (const { key, value } of page) {
        position = key
        yield [key, JSON.parse(value)]
      }
      if (page.length < size) return
    }
  }

  /** Stores a decision's changes and signed receipts together, or throws and stores neither. */
  commit({ cleared, writes }: Changes, entries: readonly Entry[], signer: Signer): void {
    this.#atomically(() => {
      for (const prefix of cleared) this.#clear(prefix)
      let members = ''
      for (const [key, value] of writes) {
        const text = value === undefined ? null : checkRowSize(JSON.stringify(value))
        members += `${members && ','}${JSON.stringify(key)}:${text}`
        this.#unfolded.set(key, text)
        this.#cache(key, value, text)
      }
      this.#unfoldedSize += members.length
      // Without a payload beside them, the changes would keep in the journal what a reset must erase.
      const deferred =
        entries.some(({ payload }) => payload) &&
        cleared.length === 0 &&
        members.length <= MAX_DEFERRED &&
        this.#unfoldedSize <= MAX_UNFOLDED
      this.journal.append(entries, signer, deferred ? `{${members}}` : null)
      if (!deferred) this.#fold()
    })
  }

  /** Call before rows leave the journal. */
  fold(): void {
    if (this.#unfolded.size > 0) this.#atomically(() => this.#fold())
  }

  #fold(): void {
    const { sql } = this.storage
    for (const [key, text] of this.#unfolded) {
      if (text === null) sql.exec('DELETE FROM state WHERE key = ?', key)
      else sql.exec('INSERT OR REPLACE INTO state VALUES (?, ?)', key, text)
    }
    this.meta.set('folded', this.journal.head.size)
    this.#unfolded.clear()
    this.#unfoldedSize = 0
  }

  #clear(prefix: string): void {
    const query = 'DELETE FROM state WHERE key >= ? AND key < ? RETURNING key'
    const stored = Array.from(this.storage.sql.exec<{ key: string }>(query, prefix, prefix + END), ({ key }) => key)
    for (const key of [...stored, ...this.#unfolded.keys()].filter((key) => key.startsWith(prefix))) {
      this.#unfolded.delete(key)
      rows.delete(this.#generation + key)
    }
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

  #read(key: string): Text | undefined {
    return this.storage.sql.exec<{ value: string }>('SELECT value FROM state WHERE key = ?', key).toArray()[0]?.value
  }

  #cache(key: string, value: unknown, text: Text | undefined): unknown {
    return rows.set(this.#generation + key, { value }, ROW_OVERHEAD + (text?.length ?? 0)).value
  }
}
