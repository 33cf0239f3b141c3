import type { ReceiptFields } from '../../api/receipts'
import type { RunStatus } from '../../api/runs'
import type { Reason } from '../../policy/rule'
import { notify, PAUSE } from '../alerts'
import type { RunContext } from '../context'
import { isExecuted, isUnfinished, isWaiting, type Step, withoutResult } from '../state/step'
import { runPrefix } from '../state/tables'
import { markUnknown, withOnceKey } from '../steps/finish'
import { dropStep, recordStep } from '../steps/record'
import { remainsOf, saveStep } from '../steps/save'
import { setOpenItem } from '../tasks'
import { leaveConversation } from './conversation'
import { scheduleRetirement } from './retire'

export type Ending = 'completed' | 'halted' | 'expired'

/** The only way a run ends: settles its steps, closes its chain, and erases its working state. Returns the last receipt. */
export function endRun(context: RunContext, status: Ending, cause: Reason | null, fields: ReceiptFields = {}): string {
  const { run } = context
  for (const { step: id, status: stepStatus } of context.openItems.values()) {
    // Results are about to be erased, and together they may not fit in memory.
    if (id && isUnfinished(stepStatus)) abandon(context, withoutResult(context.storedStep(id)), status)
  }
  run.verified = fields.evidence?.some(({ receipts }) => receipts.length > 0) ?? false
  const receipt = context.record('run.ended', {
    status,
    rules: cause ? [cause.rule] : [],
    verified: run.verified,
    reset: true,
    ...fields,
  })
  resetRun(context, status, cause)
  notify(context, 'run.ended')
  context.tellChildren()
  return receipt
}

/** Erases the working state of a run whose chain is closed. */
export function resetRun(context: RunContext, status: RunStatus, cause: Reason | null): void {
  const { run, tx } = context
  // Steps with an open item outlive the run: they are unknown, can be rolled back, or can be released.
  const open = context.openItems.values().flatMap(({ step: id }) => {
    const step = id ? context.storedStep(id) : undefined
    return step ? [remainsOf(isExecuted(step) ? withOnceKey(context, step) : step)] : []
  })
  // So does a rollback that went wrong, or the step that it was meant to undo would pass for undone.
  const rollbacks = open
    .flatMap(({ rollback }) => rollback?.steps ?? [])
    .flatMap((id) => context.tables.steps.get(id) ?? [])
  const survivors = [...open, ...rollbacks.filter(({ status }) => status !== 'verified')]
  Object.assign(run, { status, cause, endedAt: tx.now })
  leaveConversation(context)
  Object.assign(run, { actions: [], phaseSteps: [], queued: 0, messages: 0 })
  const spared = survivors.flatMap(({ id, argsApart }) => (argsApart ? [context.tables.args.prefix + id] : []))
  tx.draft.clear({ prefix: runPrefix(run.id), spared: new Set(spared) })
  setOpenItem(context, PAUSE, undefined)
  context.clearTimer()
  scheduleRetirement(context)
  for (const step of survivors) saveStep(context, step)
}

function abandon(context: RunContext, step: Step, ending: Ending): void {
  const note = { type: 'step.abandoned' } as const
  if (step.status === 'running') markUnknown(context, step, `The run ${ending} before a result came.`, note)
  else if (isWaiting(step))
    dropStep(context, step, 'cancelled', { rule: 'cancelled', message: `The run ${ending}.` }, note)
  else if (isExecuted(step)) {
    const reasons = [{ rule: 'verifier', message: `The run ${ending} before its verifier agreed.` }]
    notify(context, 'step.violated', recordStep(context, { ...step, status: 'violated', reasons }, note))
  }
}
