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
  const resumeAt = (source: Source, position: string): Page<Item> => ({
    items,
    cursor: encode([nameOf(source), position]),
  })

  for (let round = 0; round < MAX_ROUNDS && next < sources.length; round++) {
    const group = sources.slice(next, next + FAN_OUT)
    const start = (source: Source): string | undefined => (nameOf(source) === name && after) || undefined
    const pages = await Promise.all(
      group.map(async (source) => ({ source, page: await read(source, { after: start(source), limit }) })),
    )
    for (const { source, page } of pages) {
      if (items.length + page.items.length > limit) return resumeAt(source, '')
      items.push(...page.items)
      if (page.cursor !== null) return resumeAt(source, page.cursor)
    }
    next += group.length
  }
  const rest = sources[next]
  return rest === undefined ? { items, cursor: null } : resumeAt(rest, '')
}
