import type { RunFilter, RunSummary } from '../../api/runs'
import { DAY, isoTime } from '../../base/duration'
import { Problem } from '../../base/problem'
import { listRuns } from '../../service/operations/runs'
import { call, given, type Visit } from '../context'

export interface RunList {
  readonly items: readonly RunSummary[]
  /** Where older runs are, for each way that the search was read. */
  readonly older: readonly { readonly by: string; readonly cursor: string }[]
  /** Logs that await recovery. */
  readonly unavailable: readonly string[]
}

const PAGE = 25
/** A filter that matches little can give empty pages for a long way. */
const MOST_READS = 20

function startOf(day: string | undefined, days = 0): string | undefined {
  if (day === undefined) return undefined
  const time = /^\d{4}-\d\d-\d\d$/.test(day) ? Date.parse(day) : Number.NaN
  if (Number.isNaN(time)) throw new Problem('invalid', 'Write a date as 2026-05-31.')
  return isoTime(time + days * DAY)
}

/** One box takes a tag, the value of any tag, or the short id that the list shows. */
function readingsOf(text: string | undefined, tags: readonly string[]): Map<string, RunFilter> {
  if (text === undefined) return new Map([['all', {}]])
  if (tags.some((name) => text.startsWith(`${name}:`) && text.length > name.length + 1))
    return new Map([['tag', { tag: text }]])
  const readings = new Map<string, RunFilter>(tags.map((name) => [`tag ${name}`, { tag: `${name}:${text}` }]))
  return /^(run_)?[\da-z]{6,29}$/i.test(text) ? readings.set('id', { id: text.toLowerCase() }) : readings
}

export async function findRuns(c: Visit): Promise<RunList> {
  const field = (name: string): string | undefined => given(c.req.query(name))
  const [stream, status, member] = ['stream', 'status', 'member'].map(field)
  const filter = { stream, status, member, since: startOf(field('from')), until: startOf(field('to'), 1) }
  const readings = [...readingsOf(field('find'), c.var.viewer.me.may.search)].filter(
    ([by]) => by === (field('by') ?? by),
  )
  const found = new Map<string, RunSummary>()
  const older: { by: string; cursor: string }[] = []
  const unavailable = new Set<string>()
  for (const [by, reading] of readings) {
    let cursor = field('cursor')
    for (let reads = 0, room = PAGE; reads < MOST_READS && room > 0 && (reads === 0 || cursor); reads++) {
      const page = await call(c, listRuns, { query: { ...filter, ...reading, cursor, limit: room } })
      for (const run of page.items) found.set(run.id, run)
      for (const log of page.unavailable ?? []) unavailable.add(log)
      room -= page.items.length
      cursor = page.cursor ?? undefined
    }
    if (cursor) older.push({ by, cursor })
  }
  return { items: [...found.values()].sort((a, b) => (a.id < b.id ? 1 : -1)), older, unavailable: [...unavailable] }
}
