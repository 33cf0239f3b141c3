import type { Evidence } from '../../api/receipts'
import type { RunStatus } from '../../api/runs'
import type { Reason } from '../../policy/rule'
import type { RunContext } from '../context'
import { notify } from '../notify'
import type { Step } from '../state/model'
import { runPrefix } from '../state/tables'
import { markUnknown } from '../steps/finish'
import { endUnexecuted, recordStep } from '../steps/record'
import { withOnceKey } from '../steps/rollback'
import { remainsOf, saveStep } from '../steps/save'
import { isExecuted, isUnfinished } from '../steps/status'
import { rollbacksOf } from '../steps/undone'
import { PAUSE } from './escalate'

export type Ending = 'completed' | 'halted' | 'expired'

/** An abandoned step's result is about to be erased, and a run's results together may not fit in memory. */
const NO_RESULT = { result: undefined, content: undefined }

/** The only way a run ends: settles its steps, closes its chain, and erases its working state. Returns the last receipt. */
export function endRun(context: RunContext, status: Ending, cause: Reason | null, evidence?: Evidence[]): string {
  const { run } = context
  for (const { step: id, status: stepStatus } of context.watches.values()) {
    if (id && isUnfinished(stepStatus)) abandon(context, { ...context.storedStep(id), ...NO_RESULT }, status)
  }
  run.verified = evidence?.some(({ receipts }) => receipts.length > 0) ?? false
  const receipt = context.record('run.ended', {
    status,
    rules: cause ? [cause.rule] : [],
    verified: run.verified,
    evidence,
    reset: true,
  })
  resetRun(context, status, cause)
  notify(context, 'run.ended')
  return receipt
}

/** Leaves the tombstone of a run whose chain is closed. */
export function resetRun(context: RunContext, status: RunStatus, cause: Reason | null): void {
  const { run, tx } = context
  // What is still watched outlives the run: unknown steps, rollback args, and holds that could be released.
  const watched = context.watches
    .values()
    .flatMap(({ step }) => (step ? [remainsOf(withOnceKey(context, context.storedStep(step)))] : []))
  // So does a rollback that went wrong, or the step that it was meant to undo would pass for undone.
  const rollbacks = watched.flatMap(rollbacksOf).flatMap((id) => context.tables.steps.get(id) ?? [])
  const survivors = [...watched, ...rollbacks.filter(({ status }) => status !== 'verified')]
  Object.assign(run, {
    status,
    cause,
    endedAt: tx.now,
    actions: [],
    transition: null,
    moreTransitions: undefined,
    queued: 0,
    messages: 0,
  })
  const spared = survivors.flatMap(({ id, argsApart }) => (argsApart ? [context.tables.args.prefix + id] : []))
  tx.draft.clear({ prefix: runPrefix(run.id), spared: new Set(spared) })
  if (context.watches.get(PAUSE)) context.watches.delete(PAUSE)
  context.clearTimer()
  for (const step of survivors) saveStep(context, step)
}

function abandon(context: RunContext, step: Step, ending: Ending): void {
  const note = { type: 'step.abandoned' } as const
  if (step.status === 'running') markUnknown(context, step, `The run ${ending} before a result came.`, note)
  else if (!isExecuted(step))
    endUnexecuted(context, step, 'cancelled', { rule: 'cancelled', message: `The run ${ending}.` }, note)
  else {
    const reasons = [{ rule: 'verifier', message: `The run ${ending} before its verifier agreed.` }]
    notify(
      context,
      'step.violated',
      recordStep(context, { ...step, status: 'violated', reasons, expiresAt: undefined }, note),
    )
  }
}
