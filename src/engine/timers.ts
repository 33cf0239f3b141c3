import { RunContext } from './context'
import type { Tenant } from './directory'
import { pruneAccount } from './ledger'
import { endRun } from './runs/end'
import type { Run, Step, Timer } from './state/model'
import { timerKey } from './state/tables'
import { markUnknown } from './steps/finish'
import { endUnexecuted, type Note } from './steps/record'
import { keptUntil, saveStep } from './steps/save'
import { isUnfinished } from './steps/status'
import { refuseVerification } from './steps/verify'
import type { Transaction } from './transaction'

/** Opened under a policy that an activation has since retired with `halt_open_runs`. */
export const isSuperseded = (run: Run, { halt }: Tenant): boolean =>
  run.endedAt === null && halt !== null && run.epoch < halt.epoch && run.policy !== halt.policy

/** Checked before every call on a run, because alarms can fire late. */
export const needsSweep = (run: Run, tenant: Tenant, now: number): boolean =>
  (run.due !== null && run.due <= now) || isSuperseded(run, tenant)

/** Applies every deadline of a run that has passed, and sets its timer for the next. */
export function sweep(context: RunContext): void {
  const { run, tx } = context
  if (isSuperseded(run, tx.tenant))
    endRun(context, 'halted', { rule: 'policy', message: 'A new policy was activated with halt_open_runs.' })
  const isOver = (at: number): boolean => !context.ended && run.pending === 0 && run.expiresAt <= at
  const expire = (): string => endRun(context, 'expired', { rule: 'timeout', message: 'The run reached its ttl.' })

  // In the order they fell, so that the outcome does not depend on how late this runs.
  const overdue = context.watches
    .values()
    .flatMap(({ step, due }) => (step && due !== undefined && due <= tx.now ? [{ step, due }] : []))
  for (const { step: id, due } of overdue.sort((a, b) => a.due - b.due)) {
    if (isOver(due - 1)) expire()
    const step = context.tables.steps.get(id)
    if (step) timeOut(context, step)
  }
  if (isOver(tx.now)) expire()

  context.clearTimer()
  if (!context.ended && run.pending === 0) context.wakeBy(run.expiresAt)
  for (const { due } of context.watches.values()) context.wakeBy(due)
}

const TIMED_OUT: Note = { type: 'step.timed_out' }

function timeOut(context: RunContext, overdue: Step): void {
  const { now } = context.tx
  const step = overdue.rollback && overdue.rollback.until <= now ? { ...overdue, rollback: undefined } : overdue
  if (isUnfinished(step.status) && (step.expiresAt ?? Infinity) <= now) {
    if (step.status === 'running') {
      if (context.tx.tables.calls.get(step.id)) context.tx.tables.calls.delete(step.id)
      markUnknown(context, step, 'No result came in time.', TIMED_OUT)
    } else if (step.status === 'verifying')
      refuseVerification(context, step, 'The verifier did not answer in time.', TIMED_OUT)
    else {
      const message = step.status === 'pending' ? 'Nobody approved it in time.' : 'Nobody claimed it in time.'
      endUnexecuted(context, step, 'expired', { rule: 'timeout', message }, TIMED_OUT)
    }
  } else if (keptUntil(context, step) <= now) {
    context.tables.steps.delete(step.id)
    context.watches.delete(step.id)
  } else saveStep(context, step)
}

export function fire(tx: Transaction, { timer }: { timer: Timer }): null {
  tx.tables.timers.delete(timerKey(timer))
  if (timer.kind === 'account') pruneAccount(tx, timer.id)
  else if (timer.kind === 'repeat') tx.tables.repeats.delete(timer.id)
  else {
    const context = RunContext.load(tx, timer.id)
    sweep(context)
    context.save()
  }
  return null
}
