import { type Clearing, clears, type Range } from '../engine/state/store'

/** Sorts after every character that a key may hold. */
const END = '\x7f'
const KEY = /^[ -~]+$/

/** In characters. A page that has grown to twice this is cut into pages of this size. */
const PAGE_SIZE = 16 * 1024

type Pair = readonly [key: string, json: string]

/** Holds the keys from `first` up to the `first` of the next page, as lines of a key, a tab and its JSON. */
type Page = { readonly first: string; readonly lines: string; readonly next: string | null }

/**
 * An ordered map of JSON texts in SQLite, in which neighbouring keys share a row. An object is billed for each row
 * that it writes, and a run's keys lie together, so this writes about half as many as a row for each key would.
 */
export class Pages {
  constructor(private readonly sql: SqlStorage) {}

  get(key: string): string | undefined {
    const lines = KEY.test(key) ? `\n${this.#pageOf(key).lines}` : ''
    const at = lines.indexOf(`\n${key}\t`)
    return at < 0 ? undefined : lines.slice(at + key.length + 2, lines.indexOf('\n', at + 1))
  }

  /** Holds one page at a time, and no cursor, so the map may be written to meanwhile. */
  *scan(prefix: string, { after, reverse = false }: Range = {}): Iterable<Pair> {
    const end = prefix + END
    let position = after ?? (reverse ? end : '')
    for (let page = this.#pageOf(after ?? (reverse ? end : prefix)); ; ) {
      const pairs = pairsOf(page).filter(
        ([key]) => key.startsWith(prefix) && (reverse ? key < position : key > position),
      )
      yield* reverse ? pairs.reverse() : pairs
      position = pairs.at(-1)?.[0] ?? position
      if (reverse && page.first > prefix) page = this.#pageOf(page.first, '<')
      else if (!reverse && page.next !== null && page.next < end) page = this.#pageOf(page.next)
      else return
    }
  }

  /** A key with no text is deleted. */
  write(changes: ReadonlyMap<string, string | undefined>): void {
    const keys = [...changes.keys()].sort().reverse()
    for (let key = keys.pop(); key !== undefined; ) {
      const page = this.#pageOf(key)
      const pairs = new Map(pairsOf(page))
      for (; key !== undefined && (page.next === null || key < page.next); key = keys.pop()) {
        const json = changes.get(key)
        if (!json) pairs.delete(key)
        else if (KEY.test(key)) pairs.set(key, json)
        else throw new Error('a key must be printable ASCII')
      }
      this.#replace(
        page,
        [...pairs].sort(([a], [b]) => (a < b ? -1 : 1)),
      )
    }
  }

  clear(clearing: Clearing): void {
    const { prefix } = clearing
    for (let from: string | null = prefix; from !== null && from < prefix + END; ) {
      const page = this.#pageOf(from)
      const kept = pairsOf(page).filter(([key]) => !clears(clearing, key))
      this.#replace(page, kept)
      from = page.next
    }
  }

  /** Before the first stored page lies an empty one. */
  #pageOf(key: string, relation: '<=' | '<' = '<='): Page {
    const query = `SELECT found AS first, coalesce((SELECT lines FROM pages WHERE first = found), '') AS lines,
        (SELECT min(first) FROM pages WHERE first > found) AS next
      FROM (SELECT coalesce(max(first), '') AS found FROM pages WHERE first ${relation} ?)`
    return this.sql.exec<Page>(query, key).one()
  }

  #replace(page: Page, pairs: readonly Pair[]): void {
    const [lines = '', ...others] = paginate(pairs.map(([key, json]) => `${key}\t${json}\n`))
    const upsert = 'INSERT INTO pages VALUES (?, ?) ON CONFLICT DO UPDATE SET lines = excluded.lines'
    if (lines === '' && page.lines !== '') this.sql.exec('DELETE FROM pages WHERE first = ?', page.first)
    else if (lines !== page.lines) this.sql.exec(upsert, page.first, lines)
    for (const other of others) this.sql.exec(upsert, other.slice(0, other.indexOf('\t')), other)
  }
}

function pairsOf({ lines }: Page): Pair[] {
  return lines
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      const tab = line.indexOf('\t')
      return [line.slice(0, tab), line.slice(tab + 1)]
    })
}

/** A line longer than a page gets one to itself. */
function paginate(lines: readonly string[]): string[] {
  if (lines.reduce((size, line) => size + line.length, 0) < 2 * PAGE_SIZE) return [lines.join('')]
  const pages: string[] = []
  for (const line of lines) {
    const last = pages.at(-1)
    if (last && last.length + line.length <= PAGE_SIZE) pages[pages.length - 1] = last + line
    else pages.push(line)
  }
  return pages
}
