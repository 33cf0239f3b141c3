import type { ReceiptType } from '../../receipts/format'
import type { RunContext } from '../context'
import { notify } from '../notify'
import type { Step } from '../state/model'
import { saveStep } from './save'
import { isExecuted } from './status'

/** The rollbacks of a step that took, or may yet take, effect. One that is verified comes first. */
export const rollbacksOf = ({ undoneBy, alsoUndoneBy = [] }: Step): string[] =>
  undoneBy === undefined ? [] : [undoneBy, ...alsoUndoneBy]

const FELL_THROUGH: readonly Step['status'][] = ['failed', 'expired', 'denied', 'cancelled']

/** Whoever ordered a rollback believes the step undone, so one that comes to nothing must not do so quietly. */
export function followRollback(context: RunContext, before: Step, undo: Step, cause: ReceiptType): void {
  const { id, status, holds, undoes } = undo
  if (!undoes) return
  const outcome = { id, stands: holds !== undefined, verified: status === 'verified' }
  const isOnly = listRollback(context, undoes.step, outcome, cause).every((other) => other === id)
  const fellThrough = status !== before.status && FELL_THROUGH.includes(status)
  const bySupervisor = cause === 'step.cancelled' || cause === 'step.resolved'
  if (fellThrough && isOnly && !bySupervisor) notify(context, 'rollback.failed', undo)
}

/** Tells a step what has become of one of its rollbacks, and gives those that stand. */
export function listRollback(
  context: RunContext,
  step: string,
  { id, stands, verified }: { id: string; stands: boolean; verified: boolean },
  cause: string,
): string[] {
  const original = context.tables.steps.get(step)
  if (!original || !isExecuted(original)) return []
  const listed = rollbacksOf(original)
  const others = listed.filter((other) => other !== id)
  const standing = !stands ? others : verified ? [id, ...others] : [...others, id]
  if (standing.join() === listed.join()) return standing
  const [undoneBy, ...more] = standing
  const alsoUndoneBy = more.length > 0 ? more : undefined
  saveStep(context, { ...original, undoneBy, alsoUndoneBy, rollbackOwed: cause !== 'step.cancelled' })
  return standing
}
