import type { TaskKind } from '../../api/runs'
import { DAY } from '../../base/duration'
import type { JsonObject } from '../../base/json'
import type { Contract } from '../../policy/contract'
import type { Reason } from '../../policy/rule'
import { type ReceiptFields, type ReceiptType, saltedHash } from '../../receipts/format'
import type { RunContext } from '../context'
import type { Identity } from '../directory'
import { stepId } from '../ids'
import { isShared } from '../ledger'
import { notify } from '../notify'
import { requireFit } from '../runs/room'
import type { Step, Watch } from '../state/model'
import type { PayloadFields } from '../transaction'
import { released } from './holds'
import { approvedBy, isExecuted, isResolvedUnheard, isUnfinished, isUnsettled, verdictOf } from './status'

/** How long a step outlives its run where a supervisor might still want to release or read it. */
const KEPT_AFTER_RUN = 30 * DAY

export interface Draft {
  readonly action: string
  readonly args: JsonObject
  readonly justification?: string | undefined
}

export const evidenceOf = (contract: Contract | undefined): Step['evidence'] =>
  (contract?.executor ?? 'self') === 'self' ? 'soft' : 'hard'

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
  return {
    id: stepId(run.id, run.steps++),
    action,
    args,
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
  readonly payload?: PayloadFields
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
      step_salt: before ? undefined : step.salt,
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
  if (before?.undoes) followRollback(context, before, recorded, type)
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

  const wasPending = run.pending > 0
  run.pending += entered('pending')
  if (!wasPending && run.pending > 0) run.pendingSince = tx.now
  if (wasPending && run.pending === 0) {
    // A timer can fire late, and the wait ended when the step expired.
    run.expiresAt += Math.max(0, Math.min(tx.now, before?.expiresAt ?? tx.now) - run.pendingSince)
    context.wakeBy(run.expiresAt)
  }

  if (step.holds && isUnsettled(step.status) && stream.contract(step.action)?.document.to) run.transition ??= step.id
  else if (run.transition === step.id) run.transition = null
}

/** Stores a step and keeps its watch true. */
export function saveStep(context: RunContext, step: Step): void {
  context.tables.steps.put(step.id, context.ended ? remainsOf(step) : step)
  const watch = watchOf(context, step)
  if (watch) context.watches.put(step.id, watch)
  else if (step.receipts.length > 1) context.watches.delete(step.id)
  context.wakeBy(watch?.due)
}

const ERASED = 'The message was erased with the run.'

/** After its run, a step keeps its args and its report only while someone must still perform, verify or resolve it. */
function remainsOf(step: Step): Step {
  const remains: Step = {
    ...step,
    // The guard's own words for a timeout quote nothing.
    reasons: step.reasons.map(({ rule, message }) => ({ rule, message: rule === 'timeout' ? message : ERASED })),
    holds: step.holds?.filter(isShared),
    returned: step.returned?.filter(isShared),
    justification: undefined,
    result: step.status === 'verifying' ? step.result : undefined,
    error: undefined,
    resource: undefined,
  }
  return isUnsettled(step.status) ? remains : { ...remains, args: undefined, late: undefined, salt: '' }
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

const FELL_THROUGH: readonly Step['status'][] = ['failed', 'expired', 'denied', 'cancelled']

/** Whoever ordered a rollback believes the step undone, so one that comes to nothing must not do so quietly. */
function followRollback(context: RunContext, before: Step, undo: Step, cause: ReceiptType): void {
  const bySupervisor = cause === 'step.cancelled' || cause === 'step.resolved'
  if (!bySupervisor && undo.status !== before.status && FELL_THROUGH.includes(undo.status))
    notify(context, 'rollback.failed', undo)
  const original = before.holds && !undo.holds && undo.undoes && context.tables.steps.get(undo.undoes.step)
  if (original && original.undoneBy === undo.id && isExecuted(original))
    saveStep(context, { ...original, undoneBy: undefined, rollbackOwed: cause !== 'step.cancelled' })
}
