import type { Page } from '../api/common'
import { Problem } from '../base/problem'
import type { Session } from '../directory/change'
import { isUnused, logsOf, readPolicy } from '../directory/records'
import type { Command, CommandType, ReplyTo } from '../engine/commands'
import { type Log, logName, parseRunId, type RunAddress } from '../engine/ids'
import type { Paging } from '../engine/queries/paging'
import type { Stream } from '../policy/compile'
import { ask, objectOf, retrying, Stale } from '../stream/client'
import type { Address, Envelope, StreamApi } from '../stream/protocol'

/** A refusal that rests on a cached view is checked against D1 before it is given. */
export const unlessStale = (session: Session, problem: Problem): Error => (session.fresh ? problem : new Stale())

/** Only to objects of the caller's own tenant, and only to those that it has activated. */
export function locate(session: Session, run: string): RunAddress {
  const address = parseRunId(run)
  const placement = session.tenant.placements.find(({ stream }) => stream === address?.stream)
  if (address && placement && address.shard < placement.shards) return address
  throw unlessStale(session, new Problem('not-found', 'There is no such run.'))
}

export const logOf = ({ stream, shard }: Log): Log => ({ stream, shard })

export const askRun = <Type extends CommandType>(
  session: Session,
  command: Command<Type> & { type: Type; run: string },
  wait?: Envelope['wait'],
): Promise<ReplyTo<Type>> => ask<Type>(session, logOf(locate(session, command.run)), command, wait)

export async function streamOf(
  { platform, tenant }: Session,
  name: string,
  version: number | null,
): Promise<Stream | undefined> {
  return (await readPolicy(platform.db, tenant.id, version))?.stream(name)
}

/** For what an object does without asking who is calling. Check that first. All of it is safe to repeat. */
export const withObject = <Result>(
  { platform, tenant }: Session,
  log: Log,
  use: (object: StreamApi, address: Address) => Promise<Result>,
): Promise<Result> => retrying(() => use(objectOf(platform, tenant, log), { tenant: tenant.id, log: logOf(log) }))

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
  sources: readonly Source[],
  { cursor, limit }: PageQuery,
  read: (source: Source, paging: Paging) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const nameOf = (source: Source): string => (typeof source === 'string' ? source : logName(source))
  const [name, after] = cursor ? decode(cursor, 2) : []
  let next = name === undefined ? 0 : sources.findIndex((source) => nameOf(source) === name)
  if (next < 0) throw badCursor()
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

/** A renamed stream's logs keep its first name. */
export const firstNameOf = async (session: Session, name: string | undefined): Promise<string | undefined> =>
  name && ((await streamOf(session, name, session.tenant.policy))?.firstName ?? name)

/** The tenant's logs, or one stream's. With none, no object would check a cached caller, so D1 must. */
export async function logsIn(session: Session, name: string | undefined): Promise<Log[]> {
  const stream = await firstNameOf(session, name)
  const logs = logsOf(session.tenant).filter((log) => stream === undefined || log.stream === stream)
  const used = logs.filter((log) => !isUnused(session.tenant, log))
  if (session.fresh) return used
  // A cached tenant cannot say that a log is still unused. An executor may create its object, and a person may not.
  if (logs.length === 0 || (used.length < logs.length && session.principal.kind === 'human')) throw new Stale()
  return logs
}
