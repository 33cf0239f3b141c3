import { isObject, type Json } from '../../base/json'
import { shorten } from '../../policy/cel/expression'
import { toJson } from '../../policy/cel/values'
import type { After, Contract } from '../../policy/contract'
import { readsInput } from '../../policy/executor'
import { checkRule, type Failure, type Reason } from '../../policy/rule'
import { saltedHash } from '../../receipts/format'
import { escalate, notify } from '../alerts'
import { type RunContext, requireFit } from '../context'
import { learn } from '../facts'
import { spent } from '../ledger'
import { RunScope } from '../scope'
import { type Reservation, UNKNOWN_PARTITION } from '../state/model'
import {
  type ExecutedStep,
  isExecuted,
  type RollbackOffer,
  type Step,
  type WaitingStep,
  waive,
  withOutcome,
  withRollback,
} from '../state/step'
import { onceReservation, withResource } from './judge'
import { dropStep, type Note, recordStep } from './record'
import { awaitingVerifier } from './verdict'

// How an executed step ends: verified, failed, violated or unknown.

export const isRead = ({ document }: Contract): boolean => document.effect === 'read'

/** Marks the moment a step's effect was over, which is what freshness is measured from. */
export function finished(context: RunContext, step: ExecutedStep): ExecutedStep {
  const seq = context.run.head.size
  const finishedSeq = step.presumedFinishSeq ?? seq
  if (!context.ended) {
    context.updateActionLog(step.action, ({ lastFinished }) => {
      const latest = finishedSeq < seq ? (lastFinished?.later ?? lastFinished?.step) : undefined
      const later = latest && (context.step(latest).finishedSeq ?? 0) > finishedSeq ? latest : undefined
      return { lastFinished: { step: step.id, seq, later } }
    })
    if (step.undoes) outdate(context, context.step(step.undoes.step).action, seq)
  }
  return { ...step, finishedSeq, reasons: [] }
}

/** Undoing an edit changes what was tested as much as making it did. */
function outdate(context: RunContext, action: string, seq: number): void {
  context.updateActionLog(action, ({ lastFinished }) =>
    lastFinished ? { lastFinished: { ...lastFinished, seq } } : {},
  )
}

/** For a step that is about to be given a result. Its salt may have been erased with its run, or lost in a restore. */
export const salted = ({ tx }: RunContext, step: ExecutedStep): ExecutedStep =>
  step.salt ? step : { ...step, salt: tx.world.random() }

export function withResult(step: ExecutedStep, result: Json): ExecutedStep {
  requireFit(step.args, result)
  return withOutcome(step, { result, hash: saltedHash(step.salt, result), late: undefined })
}

/** Why a result is not even fit for rules to read. */
export function unfitResult(context: RunContext, step: ExecutedStep): Failure<After> | undefined {
  const contract = context.contractOf(step)
  const { result = null, content } = step.outcome
  const mismatch = contract.result?.(result, 'result')
  if (mismatch) {
    // The details can quote the result.
    const message = contract.document.redact ? 'The result does not fit its schema.' : shorten(mismatch)
    return { rule: 'result-schema', message, else: 'escalate' }
  }
  const screened = context.stream.screen('result', content ? [result, content] : result)
  return screened ? { rule: 'screen', message: screened, else: 'fail' } : undefined
}

export interface ResultCheck {
  readonly failures: Failure<After>[]
  /** The rules that can no longer be decided, because what they read was erased with the run. */
  readonly undecided: string[]
}

export function checkResult(context: RunContext, step: ExecutedStep): ResultCheck {
  const unfit = unfitResult(context, step)
  if (unfit) return { failures: [unfit], undecided: [] }
  const check: ResultCheck = { failures: [], undecided: [] }
  const scope = new RunScope(context, { step })
  for (const rule of context.contractOf(step).ensure) {
    scope.missedErased = false
    const failure = checkRule(rule, scope)
    if (failure?.else === 'error' && scope.missedErased) check.undecided.push(rule.id)
    else if (failure) check.failures.push(failure)
  }
  return check
}

/** Settles a step that has its result. */
export function concludeResult(context: RunContext, reported: ExecutedStep, found: Failure<After>[], note: Note): Step {
  const contract = context.contractOf(reported)
  const { observes } = context.stream
  const failures = observes ? [] : found.filter((failure) => failure.else !== 'warn')
  const warnings = found.filter((failure) => !failures.includes(failure))
  const waived =
    warnings.length > 0 ? waive('deny', [...(reported.waived?.reasons ?? []), ...warnings]) : reported.waived
  const step = withRollbackOffer(context, contract, spent(context, finished(context, { ...reported, waived })))
  if (failures.length > 0) {
    const reasons = failures.map(({ rule, message }) => ({ rule, message }))
    // A write with a bad result has happened all the same, so a person must look.
    const harmless = isRead(contract) && failures.every((failure) => failure.else === 'fail')
    return harmless
      ? recordStep(context, { ...step, status: 'failed', reasons }, note)
      : violate(context, step, reasons, note)
  }
  // Once the run has ended nothing can be built on the result, so a supervisor's word is enough.
  const vouched = context.ended && note.type === 'step.resolved'
  if (!contract.verifier?.after || vouched || observes) return markVerified(context, step, note)
  return recordStep(context, { ...step, ...awaitingVerifier(context, step) }, note)
}

export function markVerified(context: RunContext, checked: ExecutedStep, note: Note): Step {
  const step: ExecutedStep = { ...checked, status: 'verified', reasons: [] }
  if (context.ended) return recordStep(context, step, note)
  const contract = context.contractOf(step)
  const unlearned = learn(context, contract, step, new RunScope(context, { step }))
  const finish = { step: step.id, seq: step.finishedSeq ?? 0 }
  // Verifiers can answer out of order.
  context.updateActionLog(step.action, ({ lastVerified = finish }) => ({
    lastVerified: lastVerified.seq > finish.seq ? lastVerified : finish,
  }))
  context.run.phase = contract.document.to ?? context.run.phase
  return recordStep(context, step, unlearned.length > 0 ? { ...note, fields: { ...note.fields, unlearned } } : note)
}

export function violate(context: RunContext, step: ExecutedStep, reasons: readonly Reason[], note: Note): Step {
  const violated = recordStep(context, { ...step, status: 'violated', reasons }, note)
  const message = `The result of ${step.action} broke its contract.`
  const cause = { rule: reasons[0]?.rule ?? 'result-schema', message }
  if (!escalate(context, cause, violated)) notify(context, 'step.violated', violated)
  return violated
}

/** It may or may not have happened, so what it reserved stays spent and the guard never tries it again. */
export function markUnknown(context: RunContext, step: ExecutedStep, message: string, note: Note): Step {
  // A read has no effect to find out about.
  if (isRead(context.contractOf(step))) {
    const reasons = [{ rule: 'timeout', message }]
    return recordStep(context, { ...finished(context, spent(context, step)), status: 'failed', reasons }, note)
  }
  const advice = shorten(`${message} Do not repeat it: a supervisor must find out what happened.`)
  const stuck = { ...spent(context, step), presumedFinishSeq: context.run.head.size }
  const unknown = recordStep(
    context,
    { ...stuck, status: 'unknown', reasons: [{ rule: 'timeout', message: advice }] },
    note,
  )
  notify(context, 'step.unknown', unknown)
  return unknown
}

/** Before the action that is a denial. After it, the effect stands without agreement, which is a violation. */
export function refuseVerification(
  context: RunContext,
  step: WaitingStep | ExecutedStep,
  message: string,
  note: Note,
): Step {
  const reason = { rule: 'verifier', message }
  return isExecuted(step) ? violate(context, step, [reason], note) : dropStep(context, step, 'denied', reason, note)
}

/** Worked out with the result, because that and the facts are erased with the run. */
function withRollbackOffer(context: RunContext, { rollback }: Contract, step: ExecutedStep): ExecutedStep {
  const undoing = rollback && !step.undoes && context.stream.contract(rollback.action)
  if (!undoing) return step
  const scope = new RunScope(context, { step })
  try {
    const args = toJson(rollback.args.evaluate(scope), scope.meter)
    if (!isObject(args) || undoing.args?.(args, 'args', scope.meter)) return withRollback(step, { invalid: true })
    const input = readsInput(undoing.executor) ? context.tables.start.get('')?.input : undefined
    requireFit(step.args, step.outcome.result, args, input)
    const offer = { action: undoing.action, args, input, until: context.tx.now + rollback.within }
    return withOnceKey(context, withRollback(step, { offer }))
  } catch {
    return withRollback(step, { invalid: true })
  }
}

/** Call again before the run is erased: the key may read what was learned after the result. */
export function withOnceKey(context: RunContext, step: ExecutedStep): ExecutedStep {
  const { offer } = step.rollback
  return !offer || offer.once
    ? step
    : withRollback(step, { offer: { ...offer, once: onceKeyOf(context, step, offer) } })
}

/** The key that the step's proposer would take by proposing the rollback's action, if it can be worked out now. */
export function onceKeyOf(context: RunContext, step: Step, { action, args }: RollbackOffer): Reservation | undefined {
  const contract = context.stream.contract(action)
  if (!contract?.once || context.run.partition === UNKNOWN_PARTITION) return undefined
  try {
    const proposed = withResource(context, contract.resource, { ...step, action, args, resource: undefined })
    return onceReservation(context, contract, contract.once, new RunScope(context, { step: proposed }))
  } catch {
    return undefined
  }
}
