import { Cache } from '../base/cache'
import { isoTime, MINUTE } from '../base/duration'
import { append, type SignedIn } from './change'

const PER_PRINCIPAL = 10
const PER_TENANT = 60

/** Until when a principal's refusals are known to be over the bound, so that a flood does not reach D1. */
const overLimitUntil = new Cache<number>(1000)

/** Receipts a 403, up to a few a minute: a refused caller must not be able to fill the log. */
export async function recordRefusal(session: SignedIn, operation: string, code: string): Promise<void> {
  const { platform, tenant, principal } = session
  const key = `${tenant.id}/${principal.id}`
  if ((overLimitUntil.get(key) ?? 0) > Date.now()) return
  await append({ ...session, idempotency: undefined }, async (_, now) => {
    const recent = await platform.db
      .prepare(
        `SELECT count(*) AS every, total(receipt ->> 'principal' = ?) AS own
         FROM (SELECT receipt FROM receipts WHERE tenant = ? ORDER BY seq DESC LIMIT 200)
         WHERE receipt ->> 'type' = 'request.refused' AND receipt ->> 'time' > ?`,
      )
      .bind(principal.id, tenant.id, isoTime(now - MINUTE))
      .first<{ every: number; own: number }>()
    if (recent && recent.own < PER_PRINCIPAL && recent.every < PER_TENANT) {
      return {
        change: { type: 'request.refused', subject: operation, fields: { verdict: 'deny', rules: [code] } },
        reply: null,
      }
    }
    overLimitUntil.set(key, now + MINUTE / 2)
    return { reply: null }
  })
}
