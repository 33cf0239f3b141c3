import type { Page } from '../api/common'
import { Problem } from '../base/problem'
import { type Log, logName } from '../engine/ids'
import type { Paging } from '../engine/queries/paging'

export interface PageQuery {
  readonly cursor?: string | undefined
  readonly limit: number
}

export const badCursor = (): Problem =>
  new Problem('bad-cursor', 'Pass back the cursor of the previous page, unchanged.')

const encode = (parts: readonly string[]): string => Buffer.from(['1', ...parts].join(' ')).toString('base64url')

function decode(cursor: string, count: number): string[] {
  const [version, ...parts] = Buffer.from(cursor, 'base64url').toString().split(' ')
  if (version !== '1' || parts.length !== count || !parts.every((part) => /^[!-~]*$/.test(part))) throw badCursor()
  return parts
}

/** Makes a list's own cursor opaque. */
export async function paged<Item>(
  { cursor, limit }: PageQuery,
  read: (paging: Paging) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const page = await read({ after: cursor ? decode(cursor, 1)[0] || undefined : undefined, limit })
  return { items: page.items, cursor: page.cursor === null ? null : encode([page.cursor]) }
}

/** The log that an error says awaits recovery. Nothing if it is the whole directory that does. */
export const divergedLog = (error: unknown): string | undefined =>
  error instanceof Problem && error.code === 'log-diverged' ? (error.extra?.log as string | undefined) : undefined

/** Nothing can be read from a log that awaits recovery. A list of several goes on without it, and names it. */
function sparing<Item>(
  page: Promise<Page<Item>>,
  sources: readonly unknown[],
  unavailable: string[],
): Promise<Page<Item>> {
  return page.catch((error: unknown) => {
    const log = divergedLog(error)
    if (!log || sources.length === 1) throw error
    unavailable.push(log)
    return { items: [], cursor: null }
  })
}

export const noting = <Item>(page: Page<Item>, unavailable: string[]): Page<Item> =>
  unavailable.length > 0 ? { ...page, unavailable } : page

/** One list out of many logs, each of which gives its items by falling id, and has an id as its cursor. */
export async function mergedAcross<Item extends { id: string }>(
  logs: readonly Log[],
  query: PageQuery,
  read: (log: Log, paging: Paging) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const unavailable: string[] = []
  const page = await paged(query, async (paging) => {
    const pages = await Promise.all(logs.map((log) => sparing(read(log, paging), logs, unavailable)))
    // Below this, some log has not been read.
    const floor =
      pages
        .flatMap(({ cursor }) => cursor ?? [])
        .sort()
        .at(-1) ?? null
    const merged = pages.flatMap(({ items }) => items).filter(({ id }) => id >= (floor ?? ''))
    const items = merged.sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, paging.limit)
    return { items, cursor: items.length < merged.length ? (items.at(-1)?.id ?? null) : floor }
  })
  return noting(page, unavailable)
}

/** Logs asked at once, and then how many rounds of that one page may take. */
const FAN_OUT = 8
const MAX_ROUNDS = 4

/** One list out of many logs: all of the first, then all of the next. */
export async function pagedAcross<Source extends Log | string, Item>(
  all: readonly Source[],
  { cursor, limit }: PageQuery,
  read: (source: Source, paging: Paging) => Promise<Page<Item>>,
  isWorthReading: (source: Source) => boolean = () => true,
): Promise<Page<Item>> {
  const nameOf = (source: Source): string => (typeof source === 'string' ? source : logName(source))
  const [name, after] = cursor ? decode(cursor, 2) : []
  const first = name === undefined ? 0 : all.findIndex((source) => nameOf(source) === name)
  if (first < 0) throw badCursor()
  const sources = all.slice(first).filter(isWorthReading)
  let next = 0
  const items: Item[] = []
  const unavailable: string[] = []
  const resumeAt = (source: Source, position: string): Page<Item> =>
    noting({ items, cursor: encode([nameOf(source), position]) }, unavailable)

  for (let round = 0; round < MAX_ROUNDS && next < sources.length; round++) {
    const group = sources.slice(next, next + FAN_OUT)
    const start = (source: Source): string | undefined => (nameOf(source) === name && after) || undefined
    const pages = await Promise.all(
      group.map(async (source) => ({
        source,
        page: await sparing(read(source, { after: start(source), limit }), all, unavailable),
      })),
    )
    for (const { source, page } of pages) {
      if (items.length + page.items.length > limit) return resumeAt(source, '')
      items.push(...page.items)
      if (page.cursor !== null) return resumeAt(source, page.cursor)
    }
    next += group.length
  }
  const rest = sources[next]
  return rest === undefined ? noting({ items, cursor: null }, unavailable) : resumeAt(rest, '')
}
