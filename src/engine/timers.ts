import { RunContext } from './context'
import type { Tenant } from './directory'
import { pruneAccount } from './ledger'
import { findConversation } from './runs/conversation'
import { endRun } from './runs/end'
import { isClockStopped, type Run, type Timer } from './state/model'
import { isExecuted, isUnfinished, isWaiting, type Step, withRollback } from './state/step'
import { timerKey } from './state/tables'
import { markUnknown, refuseVerification } from './steps/finish'
import { dropStep, type Note } from './steps/record'
import { deleteStep, keptUntil, saveStep } from './steps/save'
import type { Transaction } from './transaction'
import { resumeCall } from './upstream'

/** Opened under a policy that an activation has since retired with `halt_open_runs`. */
export const isSuperseded = (run: Run, { halt }: Tenant): boolean =>
  run.endedAt === null && halt !== null && run.epoch < halt.epoch && run.policy !== halt.policy

export const needsSweep = (run: Run, tenant: Tenant, now: number): boolean =>
  (run.due !== null && run.due <= now) || isSuperseded(run, tenant)

/** Applies every deadline of a run that has passed, and sets its timer for the next. */
export function sweep(context: RunContext): void {
  const { run, tx } = context
  if (isSuperseded(run, tx.tenant))
    endRun(context, 'halted', { rule: 'policy', message: 'A new policy was activated with halt_open_runs.' })
  const isOver = (at: number): boolean => !context.ended && !isClockStopped(run) && run.expiresAt <= at
  const expire = (): string => endRun(context, 'expired', { rule: 'timeout', message: 'The run reached its ttl.' })

  // In the order they fell, so that the outcome does not depend on how late this runs.
  const overdue = context.openItems
    .values()
    .flatMap(({ step, due }) => (step && due !== undefined && due <= tx.now ? [{ step, due }] : []))
  for (const { step: id, due } of overdue.sort((a, b) => a.due - b.due)) {
    if (isOver(due - 1)) expire()
    const step = context.tables.steps.get(id)
    // The agent was waiting until then. Otherwise, waiting out a request would make its conversation idle, and clean.
    if (isUnfinished(step?.status) && !context.ended) run.activeAt = Math.max(run.activeAt ?? 0, due)
    if (step) timeOut(context, step)
  }
  if (isOver(tx.now)) expire()
  if ((idleAt(context) ?? Infinity) <= tx.now)
    endRun(context, 'expired', { rule: 'timeout', message: 'The run was idle for too long.' })

  context.clearTimer()
  if (!context.ended && !isClockStopped(run)) context.wakeBy(run.expiresAt)
  context.wakeBy(idleAt(context))
  for (const { due } of context.openItems.values()) context.wakeBy(due)
}

/** A run is not idle while it waits for a person, a result or a child. */
function idleAt({ run, stream, openItems, tx }: RunContext): number | undefined {
  if (!stream.idle || run.status !== 'open' || isClockStopped(run)) return undefined
  if (run.children?.some((id) => tx.tables.runs.get(id)?.endedAt === null)) return tx.now + stream.idle
  const isBusy = openItems.values().some(({ status }) => status === 'running' || status === 'verifying')
  return isBusy ? undefined : (run.activeAt ?? run.openedAt) + stream.idle
}

const TIMED_OUT: Note = { type: 'step.timed_out' }

function timeOut(context: RunContext, overdue: Step): void {
  const { now, tables } = context.tx
  const offerLapsed = isExecuted(overdue) && (overdue.rollback.offer?.until ?? Infinity) <= now
  const step = offerLapsed ? withRollback(overdue, { offer: undefined }) : overdue
  if ((step.expiresAt ?? Infinity) > now) {
    if (keptUntil(context, step) <= now) deleteStep(context, step)
    else saveStep(context, step)
  } else if (step.status === 'running') {
    tables.calls.delete(step.id)
    markUnknown(context, step, 'No result came in time.', TIMED_OUT)
  } else if (step.status === 'verifying')
    refuseVerification(context, step, 'The verifier did not answer in time.', TIMED_OUT)
  else if (isWaiting(step)) {
    const awaited = step.status !== 'pending' ? 'claimed' : step.consent.unconfirmed ? 'confirmed' : 'approved'
    const message = `Nobody ${awaited} it in time.`
    dropStep(context, step, 'expired', { rule: 'timeout', message }, TIMED_OUT)
  }
}

export function fire(tx: Transaction, { timer }: { timer: Timer }): null {
  tx.tables.timers.delete(timerKey(timer))
  if (timer.kind === 'account') pruneAccount(tx, timer.id)
  else if (timer.kind === 'repeat') tx.tables.idempotency.delete(timer.id)
  else if (timer.kind === 'conversation') findConversation(tx, timer.id)
  else if (timer.kind === 'call') {
    const call = tx.tables.calls.get(timer.id)
    if (call?.waitsUntil === timer.at) resumeCall(RunContext.load(tx, call.run), timer.id, call)
  } else {
    const context = RunContext.load(tx, timer.id)
    sweep(context)
    context.save()
  }
  return null
}
