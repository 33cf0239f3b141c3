import type { Receipt } from '../api/receipts'
import type { RunStop, RunSummary } from '../api/runs'
import { LIMITS } from '../base/limits'

/** Oldest first: what was in force when the run opened, and then whatever held or freed it until it ended. */
export async function stopsDuring(
  db: D1Database,
  tenant: string,
  { members, opened_at, ended_at }: Pick<RunSummary, 'members' | 'opened_at' | 'ended_at'>,
): Promise<RunStop[]> {
  const query = db.prepare(`SELECT receipt, payload FROM receipts INDEXED BY stop_receipts
    WHERE tenant = ?1
      AND receipt ->> 'type' IN ('principal.suspended', 'principal.restored', 'tenant.stopped', 'tenant.started')
      AND (receipt ->> 'type' LIKE 'tenant.%' OR receipt ->> 'subject' IN (SELECT value FROM json_each(?2)))
      AND (?3 IS NULL OR receipt ->> 'time' <= ?3)
    ORDER BY seq DESC LIMIT ?4`)
  const { results } = await query
    .bind(tenant, JSON.stringify(members), ended_at, LIMITS.pageItems)
    .all<{ receipt: string; payload: string }>()
  const stops = results.toReversed().map(({ receipt, payload }): RunStop => {
    const { type, subject, principal: by, time: at }: Receipt = JSON.parse(receipt)
    // A receipt that a recovery brought back has no payload.
    const { comment, monitor } = JSON.parse(payload)?.detail ?? {}
    const member = type.startsWith('principal.') ? subject : undefined
    return { type: type as RunStop['type'], member, by, at, comment: comment || undefined, monitor }
  })
  return [...inForce(stops.filter(({ at }) => at < opened_at)), ...stops.filter(({ at }) => at >= opened_at)]
}

/** Those that no later one has lifted. */
export const inForce = (stops: readonly RunStop[]): RunStop[] =>
  [...new Map(stops.map((stop) => [stop.member, stop])).values()].filter(
    ({ type }) => type === 'principal.suspended' || type === 'tenant.stopped',
  )
