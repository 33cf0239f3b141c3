import type { BrakeView, Lifting } from '../api/directory'
import type { Receipt } from '../api/receipts'
import { Problem } from '../base/problem'
import type { Author } from './change'

// Who stopped the tenant or suspended a principal, when and why, is read from the receipt of it.

async function latest(
  { platform, tenant }: Author,
  where: string,
  ...values: string[]
): Promise<BrakeView | undefined> {
  const row = await platform.db
    .prepare(`SELECT receipt, payload FROM receipts WHERE tenant = ? AND ${where} ORDER BY seq DESC LIMIT 1`)
    .bind(tenant.id, ...values)
    .first<{ receipt: string; payload: string }>()
  if (!row) return undefined
  const { seq, principal, time, type }: Receipt = JSON.parse(row.receipt)
  const { comment = '', monitor } = JSON.parse(row.payload)?.detail ?? {}
  const cause = type === 'log.recovered' ? 'The directory was recovered.' : monitor && `The monitor ${monitor} tripped.`
  return { seq, by: principal, at: time, comment: cause ?? comment }
}

export const latestStop = (author: Author): Promise<BrakeView | undefined> =>
  latest(author, "receipt ->> 'type' IN ('tenant.stopped', 'log.recovered')")

export const latestSuspension = (author: Author, principal: string): Promise<BrakeView | undefined> =>
  latest(author, "receipt ->> 'type' = 'principal.suspended' AND receipt ->> 'subject' = ?", principal)

/** Whoever lifts a brake that they have read about must not lift a later one unread. */
export function requireSameBrake({ seq }: Lifting, brake: BrakeView | undefined): void {
  if (seq === undefined || !brake || brake.seq === seq) return
  throw new Problem(
    'wrong-status',
    `That one has been lifted, and ${brake.by} has put on another since. Read why first.`,
  )
}
