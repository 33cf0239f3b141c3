import type { TaskKind } from '../../api/runs'
import { DAY } from '../../base/duration'
import type { RunContext } from '../context'
import { isShared } from '../ledger'
import type { Step, Watch } from '../state/model'
import { isResolvedUnheard, isUnfinished, isUnsettled } from './status'

/** How long a step outlives its run where a supervisor might still want to release or read it. */
const KEPT_AFTER_RUN = 30 * DAY

/** Stores a step and keeps its watch true. */
export function saveStep(context: RunContext, step: Step): void {
  const kept = context.ended ? remainsOf(step) : step
  context.tables.steps.put(step.id, kept.argsApart ? { ...kept, args: undefined } : kept)
  if (step.argsApart && !kept.argsApart) context.tables.args.delete(step.id)
  const watch = watchOf(context, step)
  if (watch) context.watches.put(step.id, watch)
  else if (step.receipts.length > 1) context.watches.delete(step.id)
  context.wakeBy(watch?.due)
}

const ERASED = 'The message was erased with the run.'

/** After its run, a step keeps its args and its report only while someone must still perform, verify or resolve it. */
export function remainsOf(step: Step): Step {
  const remains: Step = {
    ...step,
    // The guard's own words for a timeout quote nothing.
    reasons: step.reasons.map(({ rule, message }) => ({ rule, message: rule === 'timeout' ? message : ERASED })),
    holds: step.holds?.filter(isShared),
    returned: step.returned?.filter(isShared),
    justification: undefined,
    result: step.status === 'verifying' ? step.result : undefined,
    content: undefined,
    error: undefined,
    resource: undefined,
  }
  return isUnsettled(step.status)
    ? remains
    : { ...remains, args: undefined, argsApart: undefined, late: undefined, salt: '' }
}

export const isReleasable = (step: Step): boolean =>
  step.holds !== undefined &&
  (step.status === 'failed' ||
    step.status === 'violated' ||
    (step.status === 'verified' && step.undoneBy !== undefined))

/** When a step of an ended run is forgotten, or infinity. A rollback outlasts the step that it undoes. */
export function keptUntil(context: RunContext, step: Step): number {
  if (!context.ended || isUnsettled(step.status) || step.rollback) return Infinity
  const original = step.undoes && context.tables.steps.get(step.undoes.step)
  return Math.max(step.updatedAt, original?.updatedAt ?? 0, original?.rollback?.until ?? 0) + KEPT_AFTER_RUN
}

function watchOf(context: RunContext, step: Step): Watch | undefined {
  const releasable = isReleasable(step) && (step.undoes || step.holds?.some(isShared))
  if (!(isUnsettled(step.status) || step.rollback || context.ended || releasable || isResolvedUnheard(step)))
    return undefined
  const due = Math.min(
    isUnfinished(step.status) ? (step.expiresAt ?? Infinity) : keptUntil(context, step),
    step.rollback?.until ?? Infinity,
  )
  return {
    run: context.run.id,
    step: step.id,
    status: step.status,
    task: taskOf(step),
    since: step.updatedAt,
    due: due === Infinity ? undefined : due,
  }
}

function taskOf(step: Step): TaskKind | undefined {
  const { status, rollback, rollbackOwed, undoes, undoneBy } = step
  if (rollback && !undoneBy && (status === 'violated' || rollbackOwed)) return 'rollback'
  // Until it is released, the step that it failed to undo cannot be rolled back again.
  if (undoes && isReleasable(step)) return 'resolve'
  const tasks: Partial<Record<Step['status'], TaskKind>> = {
    pending: 'approve',
    allowed: 'claim',
    verifying: 'verify',
    unknown: 'resolve',
  }
  return tasks[status]
}
