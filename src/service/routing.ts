import { Problem } from '../base/problem'
import { readPolicy } from '../directory/records/policy'
import { isUnused, logsOf } from '../directory/records/tenant'
import type { Command, CommandType, ReplyTo } from '../engine/commands'
import { type Log, parseRunId, type RunAddress } from '../engine/ids'
import type { Stream } from '../policy/compile'
import type { Address, Envelope, StreamApi } from '../stream/protocol'
import type { Session } from './session'
import { confirmed } from './session'
import { ask, objectOf, retrying } from './streams'

/** Only to objects of the caller's own tenant, and only to those that it has activated. */
export async function locate(session: Session, run: string): Promise<RunAddress> {
  const address = parseRunId(run)
  const isPlaced = (): boolean =>
    session.tenant.placements.some(({ stream, shards }) => stream === address?.stream && address.shard < shards)
  if ((await confirmed(session, isPlaced)) && address) return address
  throw new Problem('not-found', 'There is no such run.')
}

export const logOf = ({ stream, shard }: Log): Log => ({ stream, shard })

export const askRun = async <Type extends CommandType>(
  session: Session,
  command: Command<Type> & { type: Type; run: string },
  wait?: Envelope['wait'],
): Promise<ReplyTo<Type>> => ask<Type>(session, logOf(await locate(session, command.run)), command, wait)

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
  if (logs.length > 0 && (used.length === logs.length || session.principal.kind !== 'human')) return logs
  await session.refresh()
  return logsIn(session, name)
}
