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
  const original = undo.undoes && context.tables.steps.get(undo.undoes.step)
  const listed = original ? rollbacksOf(original) : []
  const others = listed.filter((id) => id !== undo.id)
  const bySupervisor = cause === 'step.cancelled' || cause === 'step.resolved'
  if (!bySupervisor && undo.status !== before.status && FELL_THROUGH.includes(undo.status) && others.length === 0)
    notify(context, 'rollback.failed', undo)

  const standing = !undo.holds ? others : undo.status === 'verified' ? [undo.id, ...others] : [...others, undo.id]
  if (!original || !isExecuted(original) || standing.join() === listed.join()) return
  const [undoneBy, ...more] = standing
  saveStep(context, {
    ...original,
    undoneBy,
    alsoUndoneBy: more.length > 0 ? more : undefined,
    rollbackOwed: cause !== 'step.cancelled',
  })
}
