import type { ReceiptFields } from '../../api/receipts'
import type { JsonObject } from '../../base/json'
import type { Contract } from '../../policy/contract'
import type { Reason } from '../../policy/rule'
import { GUARD, type ReceiptType, saltedHash } from '../../receipts/format'
import type { RunContext } from '../context'
import type { Identity } from '../directory'
import { stepId } from '../ids'
import { isShared } from '../ledger'
import { requireFit } from '../runs/room'
import type { Step } from '../state/model'
import type { PayloadFields } from '../transaction'
import { released } from './holds'
import { transitionsOf } from './judge'
import { saveStep } from './save'
import { approvedBy, isUnsettled, verdictOf } from './status'
import { followRollback } from './undone'

export interface Draft {
  readonly action: string
  readonly args: JsonObject
  readonly justification?: string | undefined
}

export const evidenceOf = (contract: Contract | undefined): Step['evidence'] =>
  (contract?.executor ?? 'self') === 'self' ? 'soft' : 'hard'

/** In characters of JSON. */
const LARGEST_INLINE_ARGS = 1024

/** A step that has no receipt yet and is not stored. */
export function newStep(
  context: RunContext,
  { action, args, justification }: Draft,
  proposer: Identity,
  proposerKey: string | null,
): Step {
  const { run, stream, tx } = context
  const { id, kind, roles, attributes, environment } = proposer
  const salt = tx.world.random()
  requireFit(args)
  const step = stepId(run.id, run.steps++)
  const argsApart = JSON.stringify(args).length > LARGEST_INLINE_ARGS || undefined
  if (argsApart) context.tables.args.put(step, args)
  return {
    id: step,
    action,
    args,
    argsApart,
    justification,
    proposer: { id, kind, roles, attributes, environment },
    proposerKey,
    status: 'queued',
    reasons: [],
    evidence: evidenceOf(stream.contract(action)),
    receipts: [],
    updatedAt: tx.now,
    salt,
    argsHash: saltedHash(salt, args),
    asked: [],
    approvals: [],
  }
}

export interface Note {
  readonly type: ReceiptType
  readonly fields?: ReceiptFields
  readonly payload?: PayloadFields | undefined
}

/** Receipts a step's new state and stores it. Every change of status goes through here. */
export function recordStep(context: RunContext, step: Step, { type, fields, payload }: Note): Step {
  const before = step.receipts.length > 0 ? context.tables.steps.get(step.id) : undefined
  const contract = context.stream.contract(step.action)
  const approvers = approvedBy(step)
  const hash = context.record(
    type,
    {
      // A name that no policy holds is the agent's text, and receipts cannot be erased.
      action: contract || context.stream.policy.hasAction(step.action) ? step.action : undefined,
      step: step.id,
      contract: contract?.hash,
      verdict: verdictOf(step),
      status: step.status,
      rules: step.reasons.map(({ rule }) => rule),
      args_hash: step.argsHash,
      resource_hash: step.resourceHash,
      result_hash: step.resultHash,
      grant: step.grant?.id,
      approved_by: approvers.length > 0 ? approvers : undefined,
      obligations: contract?.document.obligations,
      event: contract?.document.event,
      strength: step.finishedSeq === undefined ? undefined : step.evidence,
      undoes: step.undoes?.step,
      rollback_failed: before?.rollbackFailed ? undefined : step.rollbackFailed,
      replaces: step.replaces,
      ...fields,
    },
    {
      step_salt: step.salt === before?.salt ? undefined : step.salt,
      resource: step.resource === before?.resource ? undefined : step.resource,
      reasons: step.reasons.length > 0 ? step.reasons : undefined,
      holds: step.status === 'running' && step.holds?.some(isShared) ? step.holds.filter(isShared) : undefined,
      ...payload,
    },
  )
  const updatedAt = step.status === before?.status ? before.updatedAt : context.tx.now
  const recorded = { ...step, receipts: [...step.receipts, hash], updatedAt }
  if (!context.ended) trackInRun(context, before, recorded)
  saveStep(context, recorded)
  if (before) followRollback(context, before, recorded, type)
  return recorded
}

export const awaitingVerifier = ({ tx }: RunContext, { verifier, timeout }: Contract): Partial<Step> => ({
  status: 'verifying',
  reasons: [{ rule: 'verifier', message: `Waiting for ${verifier?.role} to agree.` }],
  expiresAt: tx.now + timeout,
})

/** Ends a step that never ran, and returns what it held. */
export function endUnexecuted(
  context: RunContext,
  step: Step,
  status: 'denied' | 'expired' | 'cancelled',
  reason: Reason,
  note: Note,
): Step {
  return recordStep(context, { ...released(context, step), status, reasons: [reason], expiresAt: undefined }, note)
}

function trackInRun(context: RunContext, before: Step | undefined, step: Step): void {
  const { run, stream, tx } = context
  const entered = (status: Step['status']): number => Number(step.status === status) - Number(before?.status === status)
  run.queued += entered('queued')
  if (step.claimant === GUARD.principal) run.calling = Math.max(0, (run.calling ?? 0) + entered('running'))

  const wasPending = run.pending > 0
  run.pending += entered('pending')
  if (!wasPending && run.pending > 0) run.pendingSince = tx.now
  if (wasPending && run.pending === 0) {
    // A timer can fire late, and the wait ended when the step expired.
    run.expiresAt += Math.max(0, Math.min(tx.now, before?.expiresAt ?? tx.now) - run.pendingSince)
    context.wakeBy(run.expiresAt)
  }

  if (!stream.contract(step.action)?.document.to) return
  const others = transitionsOf(run).filter((id) => id !== step.id)
  const [first = null, ...more] = step.holds && isUnsettled(step.status) ? [...others, step.id] : others
  run.transition = first
  run.moreTransitions = more.length > 0 ? more : undefined
}
