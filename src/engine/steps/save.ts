import type { TaskKind } from '../../api/runs'
import type { StepStatus } from '../../api/steps'
import { DAY } from '../../base/duration'
import type { RunContext } from '../context'
import { isShared } from '../ledger'
import type { OpenItem } from '../state/model'
import { isExecuted, isFailedWithoutReport, isReleasable, isUnsettled, type Step, undoneBy } from '../state/step'
import { setOpenItem } from '../tasks'

// How a step is stored: what its row keeps, for how long, and whose inbox shows it.

/** The step that a rollback undoes, if it is still stored. */
export const originalOf = ({ tables }: RunContext, { undoes }: Step): Step | undefined =>
  undoes && tables.steps.get(undoes.step)

/** Stores a step, and keeps its open item and the run's timer true to it. */
export function saveStep(context: RunContext, step: Step): void {
  const kept = context.ended ? remainsOf(step) : step
  context.tables.steps.put(step.id, kept.argsApart ? { ...kept, args: undefined } : kept)
  if (step.argsApart && !kept.argsApart) context.tables.args.delete(step.id)
  const item = openItemOf(context, step)
  setOpenItem(context, step.id, item, step)
  context.wakeBy(item?.due)
}

export function deleteStep(context: RunContext, { id }: Step): void {
  context.tables.steps.delete(id)
  setOpenItem(context, id, undefined)
}

const ERASED = 'The message was erased with the run.'

/** After its run, a step keeps its args and its report only while someone must still perform, verify or resolve it. */
export function remainsOf(step: Step): Step {
  const unsettled = isUnsettled(step.status)
  const remains: Step = {
    ...step,
    // The guard's own words for a timeout quote nothing.
    reasons: step.reasons.map(({ rule, message }) => ({ rule, message: rule === 'timeout' ? message : ERASED })),
    waived: step.waived && {
      ...step.waived,
      reasons: step.waived.reasons.map(({ rule }) => ({ rule, message: ERASED })),
    },
    reservations: step.reservations?.filter(isShared),
    justification: undefined,
    edit: step.edit && { by: step.edit.by },
    resource: undefined,
    flow: undefined,
    ...(!unsettled && { args: undefined, argsApart: undefined, salt: '' }),
  }
  if (!isExecuted(remains)) return remains
  const { hash, result, late } = remains.outcome
  const outcome = { hash, ...(unsettled && { late }), ...(step.status === 'verifying' && { result }) }
  return { ...remains, outcome, returned: remains.returned?.filter(isShared) }
}

/** How long a step outlives its run where a supervisor might still want to release or read it. */
const KEPT_AFTER_RUN = 30 * DAY

/** When a step of an ended run is deleted, or infinity. A rollback outlasts the step that it undoes. */
export function keptUntil(context: RunContext, step: Step): number {
  if (!context.ended || isUnsettled(step.status) || step.rollback?.offer) return Infinity
  const original = originalOf(context, step)
  return Math.max(step.updatedAt, original?.updatedAt ?? 0, original?.rollback?.offer?.until ?? 0) + KEPT_AFTER_RUN
}

function openItemOf(context: RunContext, step: Step): OpenItem | undefined {
  const { id, status, updatedAt, expiresAt = Infinity } = step
  const offer = step.rollback?.offer
  const worthReleasing = isReleasable(step) && (step.undoes || step.reservations?.some(isShared))
  if (!(isUnsettled(status) || offer || context.ended || worthReleasing || isFailedWithoutReport(step)))
    return undefined
  const due = Math.min(expiresAt, keptUntil(context, step), offer?.until ?? Infinity)
  const task = taskOf(step)
  return { run: context.run.id, step: id, status, task, since: updatedAt, due: due === Infinity ? undefined : due }
}

const TASKS: Partial<Record<StepStatus, TaskKind>> = {
  pending: 'approve',
  allowed: 'claim',
  verifying: 'verify',
  unknown: 'resolve',
}

function taskOf(step: Step): TaskKind | undefined {
  const { status, rollback } = step
  if (status === 'pending' && step.consent.unconfirmed?.only) return 'confirm'
  if (rollback?.offer && !undoneBy(step) && (status === 'violated' || rollback.ordered)) return 'rollback'
  // Until it is released, the step that it failed to undo cannot be rolled back again.
  return step.undoes && isReleasable(step) ? 'resolve' : TASKS[status]
}
