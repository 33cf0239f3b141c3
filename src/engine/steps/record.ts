import type { Receipt, ReceiptFields } from '../../api/receipts'
import type { Proposal } from '../../api/steps'
import { canonical } from '../../base/hash'
import type { Contract } from '../../policy/contract'
import type { Reason } from '../../policy/rule'
import { GUARD, type ReceiptType, saltedHash } from '../../receipts/format'
import { notify } from '../alerts'
import { type RunContext, requireFit } from '../context'
import { type Identity, identify } from '../directory'
import { exposureOf, noteStep } from '../flow/reading'
import { stepId } from '../ids'
import { isShared, released } from '../ledger'
import { tagRun } from '../runs/tags'
import { trackPost } from '../slack/posts'
import { isClockStopped } from '../state/model'
import {
  approvedBy,
  awaitsResumption,
  type DroppedStep,
  isUnfinished,
  isUnsettled,
  type Step,
  shownReasons,
  shownVerdict,
  stageOf,
  TRANSITIONS,
  type WaitingStep,
  withRollback,
} from '../state/step'
import type { PayloadFields } from '../transaction'
import { originalOf, saveStep } from './save'

export const blankStep = (contract: Contract | undefined, now: number) =>
  ({
    status: 'queued',
    evidence: (contract?.executor ?? 'self') === 'self' ? 'soft' : 'hard',
    reasons: [],
    receipts: [],
    updatedAt: now,
    consent: { asked: [], approvals: [] },
  }) as const satisfies Partial<WaitingStep>

/** In characters of JSON. */
const LARGEST_INLINE_ARGS = 1024

/** A step that has no receipt yet and is not stored. */
export function newStep(
  context: RunContext,
  { action, args, justification }: Pick<Proposal, 'action' | 'args' | 'justification'>,
  proposer: Identity,
  proposerKey: string | null,
): WaitingStep {
  const { run, stream, tx } = context
  const salt = tx.world.random()
  requireFit(args)
  const step = stepId(run.id, run.steps++)
  tagRun(context, stream.contract(action)?.tags ?? [], 'args', args)
  const argsApart = JSON.stringify(args).length > LARGEST_INLINE_ARGS || undefined
  if (argsApart) context.tables.args.put(step, args)
  return {
    ...blankStep(stream.contract(action), tx.now),
    id: step,
    action,
    args,
    argsApart,
    argsHash: saltedHash(salt, args),
    salt,
    justification,
    exposure: stream.document.flow && exposureOf(context),
    proposer: identify(proposer, proposer),
    proposerKey,
  }
}

/** The receipt to write for a step, beyond what the step itself gives. */
export interface Note {
  readonly type: ReceiptType
  readonly fields?: ReceiptFields
  readonly payload?: PayloadFields | undefined
}

/** Every move of a step goes through here, to be checked against `TRANSITIONS`, receipted and stored. */
export function recordStep(context: RunContext, step: Step, { type, fields, payload }: Note): Step {
  const before = step.receipts.length > 0 ? context.tables.steps.get(step.id) : undefined
  const [from, to] = [stageOf(before), stageOf(step)]
  if (!TRANSITIONS[from].includes(to)) throw new Error(`a step cannot go from ${from} to ${to}`)
  noteStep(context, before, step)
  const contract = context.stream.contract(step.action)
  const shared = step.reservations?.filter(isShared) ?? []
  const approvers = approvedBy(step)
  const reasons = shownReasons(step)
  const hash = context.record(
    type,
    {
      // A name that no policy holds is the agent's text, and receipts cannot be erased.
      action: contract || context.stream.policy.hasAction(step.action) ? step.action : undefined,
      step: step.id,
      contract: contract?.hash,
      verdict: shownVerdict(step),
      status: step.status,
      rules: reasons.map(({ rule }) => rule),
      would: step.waived?.would,
      args_hash: step.argsHash,
      resource_hash: step.resourceHash,
      result_hash: step.outcome?.hash,
      grant: step.consent.grant?.id,
      approved_by: approvers.length > 0 ? approvers : undefined,
      confirmed_by: step.consent.confirmed?.by,
      obligations: contract?.document.obligations,
      event: contract?.document.event,
      strength: step.finishedSeq === undefined ? undefined : step.evidence,
      undoes: step.undoes?.step,
      rollback_failed: before?.rollback?.invalid ? undefined : step.rollback?.invalid,
      replaces: step.replaces,
      proposer: type === 'step.decided' && before?.status === 'queued' ? step.proposer.id : undefined,
      ...requestEnded(context, before, step, { type, fields }),
      ...fields,
    },
    {
      step_salt: step.salt === before?.salt ? undefined : step.salt,
      resource: step.resource === before?.resource ? undefined : step.resource,
      reasons: reasons.length > 0 ? reasons : undefined,
      holds: step.status === 'running' && shared.length > 0 ? shared : undefined,
      ...payload,
    },
  )
  const recorded = applyTransition(context, before, step, { type, hash })
  if (endsWait(context, before, recorded, type)) notify(context, 'step.decided', recorded)
  if (from !== to) warnOfFailedRollback(context, recorded, type)
  return recorded
}

/** Says how a request to a person ended, on the one receipt that ends it. An edit carries it on, in a new step. */
function requestEnded({ tx }: RunContext, before: Step | undefined, step: Step, note: Note): ReceiptFields | undefined {
  const request = before ? before.status === 'pending' && before : step.replaces !== undefined && step
  if (!request || step.status === 'pending' || (step.status === 'cancelled' && step.replacedBy)) return undefined
  const { asked, unconfirmed } = request.consent
  const answer = note.fields?.decision ?? 'edit'
  const isRefusal = note.type === 'step.rejected' || note.type === 'step.declined'
  const goesOn = answer === 'approve' && step.replaces ? 'edit' : answer
  return {
    request_ended: isRefusal ? answer : shownVerdict(step) === 'deny' ? step.status : goesOn,
    asked: [...asked, ...(unconfirmed?.rules ?? [])],
    waited_ms: tx.now - request.updatedAt,
  }
}

/** Whether a proposer that stopped at the verdict `ask` now has an answer to come back for. */
function endsWait({ tx }: RunContext, before: Step | undefined, step: Step, cause: ReceiptType): boolean {
  const waited = before ? shownVerdict(before) === 'ask' : step.replaces !== undefined
  if (!waited || shownVerdict(step) === 'ask' || cause === 'step.abandoned') return false
  return step.status !== 'cancelled' || (!step.replacedBy && tx.call.caller?.id !== step.proposer.id)
}

/** Ends a step that never ran, and gives back what it reserved. */
export function dropStep(
  context: RunContext,
  step: WaitingStep,
  status: DroppedStep['status'],
  reason: Reason,
  note: Note,
): Step {
  return recordStep(context, { ...released(context, step), status, reasons: [reason] }, note)
}

/** All that follows from a step's receipt. A recovery calls this too, with a receipt that the log already has. */
export function applyTransition(
  context: RunContext,
  before: Step | undefined,
  after: Step,
  receipt: Pick<Receipt, 'type' | 'hash'>,
): Step {
  const step = {
    ...after,
    receipts: [...after.receipts, receipt.hash],
    updatedAt: after.status === before?.status ? before.updatedAt : context.tx.now,
    expiresAt: isUnfinished(after.status) ? after.expiresAt : undefined,
  }
  if (!context.ended) trackInRun(context, before, step)
  saveStep(context, step)
  trackInOriginal(context, step, receipt.type)
  trackPost(context, before, step, receipt.type)
  return step
}

function trackInRun(context: RunContext, before: Step | undefined, step: Step): void {
  const { run, stream, tx } = context
  const entered = (status: Step['status']): number => Number(step.status === status) - Number(before?.status === status)
  run.queued += entered('queued')
  if (step.claimant === GUARD.principal) run.calling = Math.max(0, run.calling + entered('running'))

  const wasStopped = isClockStopped(run)
  run.pending += entered('pending')
  const resumable = Number(awaitsResumption(step)) - Number(awaitsResumption(before))
  if (resumable !== 0) run.resumable = Math.max(0, (run.resumable ?? 0) + resumable)
  if (!wasStopped && isClockStopped(run)) run.pendingSince = tx.now
  if (wasStopped && !isClockStopped(run)) {
    // A timer can fire late, and the wait ended when the step expired.
    run.expiresAt += Math.max(0, Math.min(tx.now, before?.expiresAt ?? tx.now) - run.pendingSince)
    context.wakeBy(run.expiresAt)
  }

  if (!stream.contract(step.action)?.document.to) return
  const others = run.phaseSteps.filter((id) => id !== step.id)
  run.phaseSteps = step.reservations && isUnsettled(step.status) ? [...others, step.id] : others
}

/** Lists a rollback on the step that it undoes, for as long as it took or may take effect. */
function trackInOriginal(context: RunContext, step: Step, cause: Receipt['type']): void {
  const original = originalOf(context, step)
  if (!original?.rollback) return
  const others = original.rollback.steps.filter((id) => id !== step.id)
  const listed = step.status === 'verified' ? [step.id, ...others] : [...others, step.id]
  const steps = step.reservations ? listed : others
  if (canonical(steps) !== canonical(original.rollback.steps))
    saveStep(context, withRollback(original, { steps, ordered: cause !== 'step.cancelled' }))
}

/** Whoever ordered a rollback believes the step undone, so one that comes to nothing must not do so quietly. */
function warnOfFailedRollback(context: RunContext, step: Step, cause: ReceiptType): void {
  if (!step.undoes || !['failed', 'expired', 'denied', 'cancelled'].includes(step.status)) return
  const hasOther = originalOf(context, step)?.rollback?.steps.some((id) => id !== step.id)
  const bySupervisor = cause === 'step.cancelled' || cause === 'step.resolved'
  if (!hasOther && !bySupervisor) notify(context, 'rollback.failed', step)
}
