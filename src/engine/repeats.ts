import { DAY } from '../base/duration'
import { Problem } from '../base/problem'
import type { RunContext } from './context'
import type { Repeat } from './state/model'
import type { Transaction } from './transaction'

/** How long an idempotency key lasts where no run's end erases it. */
export const REPEAT_LIFETIME = DAY

export const keyReused = (): Problem =>
  new Problem('idempotency-mismatch', 'This Idempotency-Key was used with another body.')

/** What an earlier call with this idempotency key did, if there was one. */
export function recall(tx: Transaction, context?: RunContext): Repeat | undefined {
  const { idempotency } = tx.call
  if (!idempotency) return undefined
  const repeat = (context && !context.ended ? context.tables : tx.tables).repeats.get(idempotency.key)
  if (repeat && repeat.fingerprint !== idempotency.fingerprint) throw keyReused()
  return repeat
}

export function remember(tx: Transaction, answer: Omit<Repeat, 'fingerprint'>, context?: RunContext): void {
  const { idempotency } = tx.call
  if (!idempotency) return
  const { key, fingerprint } = idempotency
  if (context && !context.ended) context.tables.repeats.put(key, { fingerprint, ...answer })
  else {
    tx.tables.repeats.put(key, { fingerprint, ...answer })
    tx.tables.setTimer({ at: tx.now + REPEAT_LIFETIME, kind: 'repeat', id: key })
  }
}

/** Binds a key to its body in this object, for a run that opens in another. */
export function pin(tx: Transaction): null {
  if (!recall(tx)) remember(tx, {})
  return null
}
