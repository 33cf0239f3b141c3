import { waitUntil } from 'cloudflare:workers'
import { logError } from '../base/log'
import { isOverload, Problem } from '../base/problem'
import type { Author } from '../directory/change'
import { type TenantRecord, usedLogsOf } from '../directory/records/tenant'
import { type Call, type Command, type CommandType, isQuery, type ReplyTo } from '../engine/commands'
import type { Reply } from '../engine/decide'
import { type Log, logName } from '../engine/ids'
import type { Platform } from '../platform'
import { type Answer, type Envelope, type StreamApi, unwrap } from '../stream/protocol'
import type { InboxObject } from './inbox-object'
import type { Session } from './session'

/** A new stub each time, because one that has thrown stays broken. */
export function objectOf({ streams, ignoresJurisdictions }: Platform, tenant: TenantRecord, log: Log): StreamApi {
  const location = tenant.placements.find(({ stream }) => stream === log.stream)?.location ?? undefined
  const name = `${tenant.id}/${logName(log)}`
  const stub =
    location === 'eu' || location === 'fedramp'
      ? (ignoresJurisdictions ? streams : streams.jurisdiction(location)).getByName(name)
      : streams.getByName(name, location && { locationHint: location })
  return stub as unknown as StreamApi
}

export const inboxOf = ({ inboxes }: Platform, tenant: string): DurableObjectStub<InboxObject> =>
  inboxes.getByName(tenant) as DurableObjectStub<InboxObject>

const RETRY_DELAYS = [50, 250]

/** Tries again where the platform says that it may help. Calling an overloaded object again makes it worse. */
export async function retrying<Result>(call: () => Promise<Result>, delays = RETRY_DELAYS): Promise<Result> {
  try {
    return await call()
  } catch (error) {
    const [delay, ...rest] = delays
    if (delay === undefined || !Object(error).retryable || isOverload(error)) throw error
    await scheduler.wait(delay * (1 + Math.random()))
    return retrying(call, rest)
  }
}

export async function send(
  session: Session,
  log: Log,
  calls: readonly Call[],
  wait?: Envelope['wait'],
): Promise<Reply[]> {
  const { tenant, fresh } = session
  const envelope: Envelope = { v: 1, tenant: tenant.id, log, epoch: tenant.epoch, fresh, calls, wait }
  const answer = await (session.serve ? session.serve(envelope) : deliver(session, envelope))
  if ('replies' in answer) return answer.replies
  if (fresh) throw new Error('the object called a fresh session stale')
  await session.refresh()
  // The engine must admit them again, under today's roles. A JWT may also have another issuer or principal by now.
  const renewed = calls.map((call) => ({ ...call, caller: session.caller, admission: undefined }))
  return send(session, log, renewed, wait)
}

async function deliver({ platform, tenant }: Session, envelope: Envelope): Promise<Answer> {
  const call = (): Promise<string> => objectOf(platform, tenant, envelope.log).call(JSON.stringify(envelope))
  // A call can fail after it has taken effect.
  const isRepeatable = envelope.calls.every(({ idempotency, command }) => idempotency || isQuery(command))
  return JSON.parse(await (isRepeatable ? retrying(call) : call()))
}

export const callOf = <Type extends CommandType>(
  { caller, idempotency, correlationId, traceparent }: Session,
  command: Command<Type>,
): Call => ({ caller, command, idempotency, correlationId, traceparent }) as Call

/** Sends one command as the session's principal. Throws its problem, if it has one. */
export async function ask<Type extends CommandType>(
  session: Session,
  log: Log,
  command: Command<Type> & { type: Type },
  wait?: Envelope['wait'],
): Promise<ReplyTo<Type>> {
  const [reply] = await send(session, log, [callOf(session, command)], wait)
  return unwrap(reply)
}

/** After the directory's log may have grown. The hourly check makes up for a call that is lost. */
export function exportSoon(platform: Platform, { id, export: target }: TenantRecord): void {
  if (!target) return
  const started = retrying(async () => inboxOf(platform, id).exportDirectory(id))
  waitUntil(started.catch((error: unknown) => logError('export.failed', error, { tenant: id })))
}

export const announcer =
  (platform: Platform): Author['announce'] =>
  (tenant) =>
    announce(platform, tenant)

/** Once this has returned, no object of the tenant decides anything on older data. */
async function announce(platform: Platform, tenant: TenantRecord): Promise<void> {
  exportSoon(platform, tenant)
  const tell = async (log: Log): Promise<void> =>
    retrying(() => objectOf(platform, tenant, log).announce(tenant.epoch, tenant.halt?.epoch ?? null))
  const inbox = retrying(async () => inboxOf(platform, tenant.id).announce(tenant.epoch))
  const outcomes = await Promise.allSettled([inbox, ...usedLogsOf(tenant).map(tell)])
  const failure = outcomes.find((outcome) => outcome.status === 'rejected')
  if (!failure) return
  logError('announce.failed', failure.reason, { tenant: tenant.id })
  throw new Problem(
    'unavailable',
    'The change is stored, but not every stream has heard of it. Send the same request again, with the same Idempotency-Key.',
  )
}
