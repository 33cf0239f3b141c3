import { Cache } from '../base/cache'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { Changes, Range, Row, State } from '../engine/state/store'

/** Sorts after every character that a key may hold. */
const END = '\x7f'

/** In characters of JSON, and shared by all the objects of an isolate, which share its 128 MB. */
const rows = new Cache<{ readonly value: unknown }>(6_000_000)
const ROW_OVERHEAD = 200
let generations = 0

export function checkRowSize(text: string): string {
  // A character is at most three bytes, so most rows need no measuring.
  if (text.length * 3 > LIMITS.rowBytes && Buffer.byteLength(text) > LIMITS.rowBytes) {
    throw new Problem('too-large', `A step's args and result have a limit of ${LIMITS.rowBytes} bytes together.`)
  }
  return text
}

/** The engine's state in the object's SQLite, with recently used rows kept parsed. */
export class SqlState implements State {
  /** Prefixes this instance's cached rows. A new one drops them all. */
  #generation = `${generations++}/`

  constructor(private readonly sql: SqlStorage) {}

  get(key: string): unknown {
    const cached = rows.get(this.#generation + key)
    if (cached) return cached.value
    const [row] = this.sql.exec<{ value: string }>('SELECT value FROM state WHERE key = ?', key).toArray()
    return this.#cache(key, row && JSON.parse(row.value), row?.value)
  }

  /** Reads a few rows at a time, because most scans stop early and a row can be a megabyte. */
  *scan(prefix: string, { after, reverse = false }: Range = {}): Iterable<Row> {
    const query = reverse
      ? 'SELECT key, value FROM state WHERE key < ? AND key >= ? ORDER BY key DESC LIMIT ?'
      : 'SELECT key, value FROM state WHERE key > ? AND key < ? ORDER BY key LIMIT ?'
    const bound = reverse ? prefix : prefix + END
    let position = after ?? (reverse ? prefix + END : prefix)
    for (let size = 2; ; size = Math.min(size * 4, 32)) {
      const page = this.sql.exec<{ key: string; value: string }>(query, position, bound, size).toArray()
      for (const { key, value } of page) {
        position = key
        yield [key, JSON.parse(value)]
      }
      if (page.length < size) return
    }
  }

  /** Call inside a transaction, and `forget` if that fails. */
  write({ cleared, writes }: Changes): void {
    for (const prefix of cleared) {
      const deleted = this.sql.exec<{ key: string }>(
        'DELETE FROM state WHERE key >= ? AND key < ? RETURNING key',
        prefix,
        prefix + END,
      )
      for (const { key } of deleted) rows.delete(this.#generation + key)
    }
    for (const [key, value] of writes) {
      const text = value === undefined ? undefined : checkRowSize(JSON.stringify(value))
      if (text === undefined) this.sql.exec('DELETE FROM state WHERE key = ?', key)
      else this.sql.exec('INSERT OR REPLACE INTO state VALUES (?, ?)', key, text)
      this.#cache(key, value, text)
    }
  }

  /** A rollback does not reach memory. */
  forget(): void {
    this.#generation = `${generations++}/`
  }

  #cache(key: string, value: unknown, text = ''): unknown {
    return rows.set(this.#generation + key, { value }, ROW_OVERHEAD + text.length).value
  }
}
