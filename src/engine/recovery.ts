import type { Recovery } from '../api/recovery'
import type { RunStatus } from '../api/runs'
import type { StepStatus } from '../api/steps'
import { HOUR } from '../base/duration'
import { type Receipt, runOf } from '../receipts/format'
import { RunContext } from './context'
import type { PrincipalKind } from './directory'
import { stepIndex } from './ids'
import { charge, isShared } from './ledger'
import { ENDED_AT_ONCE, runsToEnd } from './queries/stream'
import { endRun, resetRun } from './runs/end'
import { forgetLesson } from './runs/memory'
import { UNUSED } from './runs/open'
import type { Hold, Run, Step } from './state/model'
import { released, spent } from './steps/holds'
import { evidenceOf } from './steps/record'
import { saveStep } from './steps/save'
import { isExecuted } from './steps/status'
import type { Transaction } from './transaction'

// A state that was rewound knows less than its log does. Receipts do not hold enough to rebuild it, so it is brought
// only as far as is safe: what was spent is spent again, what is out of date is dropped, and every live run ends.

/** A receipt that the log has and the state does not reflect. */
export interface Lost {
  readonly receipt: Receipt
  /** What its step began to hold, if its payload still says. */
  readonly holds?: readonly Hold[] | undefined
  /** Those that its opening named, likewise. */
  readonly participants?: readonly string[] | undefined
}

/** Writes no receipt, because the end of the log may still lie ahead. */
export function absorb(tx: Transaction, { lost }: { lost: readonly Lost[] }): null {
  for (const { receipt, holds, participants = [] } of lost) {
    const id = runOf(receipt)
    if (!id) continue
    if (receipt.type === 'run.opened') tx.tables.runs.put(id, runOutline(id, receipt, participants))
    if (tx.tables.runs.get(id)) catchUp(RunContext.load(tx, id), receipt, holds)
  }
  return null
}

/** Enough of a forgotten run to close its chain and to show it. */
function runOutline(
  id: string,
  { policy = '', principal, memory, time }: Receipt,
  participants: readonly string[],
): Run {
  const openedAt = Date.parse(time)
  const members = [...new Set([principal, ...participants])]
  const known = { id, policy, opener: principal, members, memory: memory ?? null, openedAt }
  return { ...UNUSED, ...known, epoch: 0, partition: 'all', origin: '', expiresAt: openedAt, phase: null }
}

function catchUp(context: RunContext, receipt: Receipt, holds: Lost['holds']): void {
  const { run } = context
  // A later rollback must not take a lost step's id, which upstreams know as an idempotency key.
  if (receipt.step) run.steps = Math.max(run.steps, stepIndex(receipt.step) + 1)
  if (receipt.type === 'step.proposed' && !receipt.replaces)
    run.proposers = [...new Set([...run.proposers, receipt.principal])]
  if (receipt.undoes) withdrawRollback(context, receipt.undoes)
  if (receipt.step && receipt.type.startsWith('step.')) moveStep(context, receipt.step, receipt, holds)
  if (receipt.type === 'lesson.withdrawn' || receipt.type === 'lesson.rejected') forgetLesson(context)
  if (receipt.run_seq !== null) run.head = { size: receipt.run_seq + 1, hash: receipt.hash }
  if (receipt.type === 'run.opened') context.wakeBy(run.expiresAt)
  if (receipt.type === 'run.ended') {
    run.verified = receipt.verified ?? false
    resetRun(context, receipt.status as RunStatus, null)
  }
  context.save()
}

/** Its payload says what the step holds from then on. */
export const takesHolds = ({ status, decision }: Receipt): boolean => status === 'running' || decision === 'retake'

/** A supervisor released the step, or an outside executor reported an error and no rule had a say. */
const returnsHolds = ({ type, status, strength, rules = [], decision }: Receipt): boolean =>
  decision === 'release' || (type === 'step.result' && status === 'failed' && strength === 'hard' && rules.length === 0)

const mayBeReleased = (status: Receipt['status']): status is StepStatus =>
  status === 'verifying' || status === 'failed' || status === 'violated'

/** A step that someone may still have to settle, release or report on is kept in outline. */
function moveStep(context: RunContext, id: string, receipt: Receipt, lostHolds: Lost['holds']): void {
  const { tx } = context
  const { status, principal, result_hash: resultHash } = receipt
  const known = context.tables.steps.get(id)
  const returns = returnsHolds(receipt)
  const takes = takesHolds(receipt)
  forgetStep(context, id, returns)
  const holds = lostHolds ?? (known?.holds ?? (takes ? known?.returned : undefined))?.filter(isShared) ?? []
  if (takes) for (const hold of holds) charge(tx, hold)

  const keep = (progress: Partial<Step>): void =>
    saveStep(context, { ...stepOutline(context, id, receipt, known), ...progress })
  if (returns) {
    if (known && status === 'failed' && resultHash === undefined) keep({ status, returned: holds })
  } else if (status === 'running' || status === 'unknown' || (known && isExecuted(known) && mayBeReleased(status))) {
    keep({
      // Its verifier would have no result to look at.
      status: status === 'verifying' && context.ended ? 'unknown' : status,
      resultHash,
      holds,
      spentAt: takes ? tx.now : (known?.spentAt ?? tx.now),
      claimedSeq: receipt.run_seq ?? 0,
      claimant: status === 'running' ? principal : (known?.claimant ?? ''),
    })
  } else if (!context.ended && (receipt.verdict === 'ask' || status === 'allowed')) keep({})
}

/** A step that waits and holds nothing, made from a receipt and whatever was known of it before. */
function stepOutline({ tx, stream }: RunContext, id: string, receipt: Receipt, known: Step | undefined): Step {
  const { action = '', principal, principal_kind: kind, args_hash: argsHash = '', hash } = receipt
  const proposer = { id: principal, kind: kind as PrincipalKind, roles: [], attributes: {}, environment: null }
  const blank = { id, action, proposer, proposerKey: null, reasons: [], asked: [], approvals: [], argsHash }
  return {
    ...blank,
    salt: tx.world.random(),
    evidence: evidenceOf(stream.contract(action)),
    ...known,
    status: 'allowed',
    holds: undefined,
    returned: undefined,
    receipts: [...(known?.receipts ?? []), hash],
    updatedAt: tx.now,
    expiresAt: tx.now + HOUR,
  }
}

/** Whether the step has been undone is no longer known, so it is not rolled back again, nor released as if it had been. */
function withdrawRollback(context: RunContext, id: string): void {
  const step = context.tables.steps.get(id)
  if (step) saveStep(context, { ...step, rollback: undefined, undoneBy: undefined, alsoUndoneBy: undefined })
}

/** The step has moved on, so this copy must not be claimed, resolved, rolled back or receipted. */
function forgetStep(context: RunContext, id: string, returned = false): void {
  const step = context.tables.steps.get(id)
  if (!step) return
  if (isExecuted(step) && !returned) spent(context, step)
  else released(context, step)
  context.tables.steps.delete(id)
  context.watches.delete(id)
  context.tx.tables.calls.delete(id)
}

/** Once everything is absorbed. */
export function recover(tx: Transaction, { accept_unaccounted }: Recovery): { receipt: string } {
  const fields = { decision: accept_unaccounted ? 'accept_unaccounted' : undefined }
  return { receipt: tx.record('log.recovered', fields, {}, tx.stream()?.retain ?? 0) }
}

/** Halts some of the live runs, whose facts and counts are incomplete. True if there may be more. */
export function haltRecovered(tx: Transaction): boolean {
  const runs = runsToEnd(tx, () => true)
  for (const { id } of runs) {
    const context = RunContext.load(tx, id)
    endRun(context, 'halted', { rule: 'recovered', message: "The stream's storage was recovered from its log." })
    context.save()
  }
  return runs.length === ENDED_AT_ONCE
}
