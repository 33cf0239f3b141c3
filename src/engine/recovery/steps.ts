import type { Receipt } from '../../api/receipts'
import type { Report, StepStatus } from '../../api/steps'
import { HOUR } from '../../base/duration'
import type { Reason } from '../../policy/rule'
import type { RunContext } from '../context'
import type { PrincipalKind } from '../directory'
import { charge, isShared } from '../ledger'
import type { Step } from '../state/model'
import { released, spent } from '../steps/holds'
import { evidenceOf } from '../steps/record'
import { saveStep } from '../steps/save'
import { isExecuted, isUnfinished } from '../steps/status'
import { listRollback } from '../steps/undone'
import { type Lost, takesHolds } from './lost'

/** A supervisor released the step, or an outside executor reported an error and no rule had a say. */
const returnsHolds = ({ type, status, strength, rules = [], decision }: Receipt): boolean =>
  decision === 'release' || (type === 'step.result' && status === 'failed' && strength === 'hard' && rules.length === 0)

const mayBeReleased = (status: Receipt['status']): boolean =>
  status === 'verifying' || status === 'failed' || status === 'violated'

export const lostReason = (rule: string): Reason => ({ rule, message: 'The message was lost in a restore.' })

/** Brings a step, its holds and the step that it undoes up to a lost receipt. */
export function moveStep(context: RunContext, id: string, lost: Lost): void {
  const { receipt } = lost
  const stored = context.tables.steps.get(id)
  const known = stored && context.withArgs(stored)
  forgetStep(context, id, returnsHolds(receipt))
  const progress = progressOf(context, known, lost)
  if (takesHolds(receipt)) for (const hold of progress?.holds ?? []) charge(context.tx, hold)
  const step = progress && { ...outline(context, id, known, lost), ...progress }
  if (step) saveStep(context, { ...step, expiresAt: deadlineOf(step, context.tx.now) })

  const verified = receipt.status === 'verified'
  const stands = verified || step?.holds !== undefined || isUnfinished(step?.status)
  if (receipt.undoes) listRollback(context, receipt.undoes, { id, stands, verified }, receipt.type)
}

/** One that has not started holds nothing, so it is overdue by any clock, and expires before it can be claimed. */
const deadlineOf = (step: Step, now: number): number | undefined =>
  isUnfinished(step.status) ? (isExecuted(step) ? now + HOUR : 0) : undefined

/** Nothing for a step that nobody will have to settle, release, roll back or report on. */
function progressOf({ tx, ended }: RunContext, known: Step | undefined, lost: Lost): Partial<Step> | undefined {
  const { receipt } = lost
  const { status, result_hash: resultHash } = receipt
  const takes = takesHolds(receipt)
  const held = known?.holds?.filter(isShared)
  const hasRollback = known?.rollback !== undefined || known?.undoneBy !== undefined
  if (returnsHolds(receipt)) {
    if (known && status === 'failed' && !resultHash) return { status, returned: held }
    return hasRollback ? { status: known.status } : undefined
  }
  // The next receipt names the approver, and only this step knows for whom they edited it.
  if (receipt.type === 'step.cancelled' && receipt.decision === 'edit') return { status: 'cancelled' }
  const stays = known && isExecuted(known) && (mayBeReleased(status) || hasRollback)
  if (!(status === 'running' || status === 'unknown' || stays))
    return receipt.verdict === 'ask' || status === 'allowed' ? {} : undefined

  // A verifier would have no result to look at.
  const isUnknown = status === 'unknown' || (status === 'verifying' && ended)
  return {
    status: status as StepStatus,
    ...(isUnknown && unknown(lost.report ?? known?.late, resultHash !== undefined)),
    resultHash,
    holds: takes ? (lost.holds ?? held ?? known?.returned?.filter(isShared) ?? []) : isUnknown ? (held ?? []) : held,
    spentAt: takes ? tx.now : (known?.spentAt ?? tx.now),
    claimedSeq: receipt.run_seq ?? 0,
    claimant: status === 'running' ? receipt.principal : (known?.claimant ?? ''),
  }
}

function unknown(late: Report | undefined, reported: boolean): Partial<Step> {
  const heard = reported ? 'Its executor has reported' : 'No result came'
  const message = `${heard}, as the recovered log shows. Do not repeat it: a supervisor must find out what happened.`
  return { status: 'unknown', late, reasons: [{ rule: 'timeout', message }] }
}

/** A step that waits and holds nothing, made from a receipt and whatever was known of it before. */
function outline(context: RunContext, id: string, known: Step | undefined, lost: Lost): Step {
  return {
    ...(known ?? blank(context, id, lost)),
    salt: lost.salt ?? known?.salt ?? '',
    argsApart: undefined,
    status: 'allowed',
    reasons: (lost.receipt.rules ?? []).map(lostReason),
    holds: undefined,
    returned: undefined,
    receipts: [...(known?.receipts ?? []), lost.receipt.hash],
    updatedAt: context.tx.now,
  }
}

function blank(
  { stream, tables }: RunContext,
  id: string,
  { receipt, args }: Lost,
): Omit<Step, 'salt' | 'status' | 'reasons' | 'receipts' | 'updatedAt'> {
  const { action = '', principal, principal_kind: kind, args_hash: argsHash = '', undoes, replaces } = receipt
  const author = { id: principal, kind: kind as PrincipalKind, roles: [], attributes: {}, environment: null }
  return {
    id,
    action,
    args,
    argsHash,
    outlined: true,
    proposer: (replaces && tables.steps.get(replaces)?.proposer) || author,
    proposerKey: null,
    evidence: evidenceOf(stream.contract(action)),
    asked: [],
    approvals: [],
    ...(undoes && { undoes: { step: undoes, proposer: tables.steps.get(undoes)?.proposer.id ?? '' } }),
  }
}

/** The step has moved on, so this copy must not be claimed, resolved, rolled back or receipted. */
function forgetStep(context: RunContext, id: string, returned: boolean): void {
  const step = context.tables.steps.get(id)
  if (!step) return
  if (isExecuted(step) && !returned) spent(context, step)
  else released(context, step)
  context.tables.steps.delete(id)
  context.tables.args.delete(id)
  context.watches.delete(id)
  context.tx.tables.calls.delete(id)
}
