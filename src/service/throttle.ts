import { Cache } from '../base/cache'
import type { Call } from '../engine/commands'
import type { Reply } from '../engine/decide'
import { type Log, logName } from '../engine/ids'
import { rateLimited } from '../engine/rate'
import type { Envelope } from '../stream/protocol'
import type { Session } from './session'
import { send } from './streams'

/** Until when a caller is over a stream's rate, as its object last said. Only ever used to refuse. */
const limited = new Cache<number>(10_000)

/** Idempotency keys that may have taken effect. Their repeats are not counted, and must learn what came of them. */
const sent = new Cache<true>(10_000)

/** A new epoch may have raised the rate. */
const keyOf = ({ tenant, caller }: Session, log: Log, per: unknown, run = ''): string =>
  `${tenant.id}/${tenant.epoch}/${logName(log)}/${caller.id}/${per === 'run' ? run : per}`

/** Sends calls that count against a rate. A caller who is over it is refused here, before `calls` does any screening. */
export async function sendCounted(
  session: Session,
  log: Log,
  run: string | undefined,
  calls: () => Promise<Call[]>,
  wait?: Envelope['wait'],
): Promise<Reply[]> {
  const key = session.idempotency?.key
  const isRepeat = key !== undefined && sent.get(key)
  if (!isRepeat) requireUnlimited(session, log, run)
  if (key) sent.set(key, true)
  const replies = await send(session, log, await calls(), wait)
  const problems = replies.flatMap((reply) => ('problem' in reply ? [reply.problem] : []))
  for (const { code, extra: { until, per } = {} } of problems)
    if (code === 'rate-limited' && typeof until === 'number') limited.set(keyOf(session, log, per, run), until)
  if (key && !isRepeat && problems.length === replies.length) sent.delete(key)
  return replies
}

function requireUnlimited(session: Session, log: Log, run: string | undefined): void {
  const now = Date.now()
  for (const per of ['principal', run === undefined ? 'opener' : 'run'] as const) {
    const until = limited.get(keyOf(session, log, per, run)) ?? 0
    if (until > now) throw rateLimited(until, now, per)
  }
}
