import { DAY, HOUR, roundUp } from '../base/duration'
import { Problem } from '../base/problem'
import type { RunContext } from './context'
import type { IdempotencyRecord } from './state/model'
import type { Table } from './state/store'
import { setTimer } from './state/tables'
import type { Transaction } from './transaction'

/** How long an idempotency key lasts where no run's end erases it. */
export const IDEMPOTENCY_LIFETIME = DAY

export const keyReused = (): Problem =>
  new Problem('idempotency-mismatch', 'This Idempotency-Key was used with another body.')

/** The key of one call of a batch. */
export const keyAt = (key: string, index: number): string => `${key}.${index}`

const tableOf = (tx: Transaction, context?: RunContext): Table<IdempotencyRecord> =>
  (context && !context.ended ? context.tables : tx.tables).idempotency

/** What an earlier call with this idempotency key did, if there was one. */
export function recall(tx: Transaction, context?: RunContext): IdempotencyRecord | undefined {
  const { idempotency } = tx.call
  if (!idempotency) return undefined
  const record = tableOf(tx, context).get(idempotency.key)
  if (record && record.fingerprint !== idempotency.fingerprint) throw keyReused()
  return record?.unanswered ? undefined : record
}

export function remember(tx: Transaction, answer: Omit<IdempotencyRecord, 'fingerprint'>, context?: RunContext): void {
  const { idempotency } = tx.call
  if (!idempotency) return
  const { key, fingerprint } = idempotency
  const table = tableOf(tx, context)
  function keep(id: string, kept: typeof answer): void {
    table.put(id, { fingerprint, ...kept })
    // On the hour, so that one waking serves many.
    const at = roundUp(tx.now + IDEMPOTENCY_LIFETIME, HOUR)
    if (table === tx.tables.idempotency) setTimer(tx.tables, { at, kind: 'repeat', id })
  }
  keep(key, answer)
  // Another body must be refused at its first call, before any of it takes effect.
  const first = key.replace(/\.\d+$/, '.0')
  if (!table.get(first)) keep(first, { unanswered: true })
}

/** Binds a key to its body in this object, for a run that opens in another. */
export function pin(tx: Transaction): null {
  if (!recall(tx)) remember(tx, {})
  return null
}
