import type { Reason } from '../../policy/rule'
import type { RunContext } from '../context'
import { notify } from '../notify'
import type { Step } from '../state/model'

/** The key of a paused run's watch. */
export const PAUSE = 'pause'

/** The rule that a supervisor's own pause gives as its cause. */
export const BY_HAND = 'paused'

/** `cause` is shown to every member and stays in the tombstone, so it must hold no payload. */
export function markPaused({ run, watches, tx }: RunContext, cause: Reason): void {
  run.status = 'paused'
  run.cause = cause
  watches.put(PAUSE, { run: run.id, task: 'escalation', since: tx.now })
}

/**
 * Something happened that the policy did not expect: nothing more starts until a supervisor has looked. False if
 * nobody was told, because the run has ended or had already escalated.
 */
export function escalate(context: RunContext, cause: Reason, step?: Step): boolean {
  if (context.ended) return false
  const first = context.run.status === 'open' || context.run.cause?.rule === BY_HAND
  if (first) markPaused(context, cause)
  context.record('run.escalated', { status: 'paused', rules: [cause.rule], step: step?.id })
  if (first) notify(context, 'run.escalated')
  return first
}
