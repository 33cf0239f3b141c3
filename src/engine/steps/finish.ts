import type { Json } from '../../base/json'
import { shorten } from '../../policy/cel/expression'
import type { After, Contract } from '../../policy/contract'
import { checkRule, type Failure, type Reason } from '../../policy/rule'
import { saltedHash } from '../../receipts/format'
import type { RunContext } from '../context'
import { learn } from '../facts'
import { notify } from '../notify'
import { escalate } from '../runs/escalate'
import { requireFit } from '../runs/room'
import { RunScope } from '../scope'
import type { Step } from '../state/model'
import { spent } from './holds'
import { awaitingVerifier, type Note, recordStep } from './record'
import { withRollback } from './rollback'

// How an executed step ends: verified, failed, violated or unknown.

export const isRead = ({ document }: Contract): boolean => document.effect === 'read'

/** Marks the moment a step's effect was over, which is what freshness is measured from. */
export function finished(context: RunContext, step: Step): Step {
  const seq = context.run.head.size
  const finishedSeq = step.heardSeq ?? seq
  if (!context.ended) {
    context.updateActionLog(step.action, ({ lastFinished }) => {
      const latest = finishedSeq < seq ? (lastFinished?.later ?? lastFinished?.step) : undefined
      const later = latest && (context.step(latest).finishedSeq ?? 0) > finishedSeq ? latest : undefined
      return { lastFinished: { step: step.id, seq, later } }
    })
    if (step.undoes) outdate(context, context.step(step.undoes.step).action, seq)
  }
  return { ...step, finishedSeq, reasons: [], expiresAt: undefined }
}

/** Undoing an edit changes what was tested as much as making it did. */
function outdate(context: RunContext, action: string, seq: number): void {
  context.updateActionLog(action, ({ lastFinished }) =>
    lastFinished ? { lastFinished: { ...lastFinished, seq } } : {},
  )
}

/** For a step that is about to be given a result. Its salt may have been erased with its run, or lost in a restore. */
export const salted = ({ tx }: RunContext, step: Step): Step =>
  step.salt ? step : { ...step, salt: tx.world.random() }

export function withResult(step: Step, result: Json): Step {
  requireFit(step.args, result)
  return { ...step, result, resultHash: saltedHash(step.salt, result), late: undefined }
}

/** Why a result is not even fit for rules to read. */
export function misfitOf(
  context: RunContext,
  contract: Contract,
  { result = null, content }: Step,
): Failure<After> | undefined {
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

export function checkResult(context: RunContext, contract: Contract, step: Step): ResultCheck {
  const misfit = misfitOf(context, contract, step)
  if (misfit) return { failures: [misfit], undecided: [] }
  const check: ResultCheck = { failures: [], undecided: [] }
  const scope = new RunScope(context, { step })
  for (const rule of contract.ensure) {
    scope.missedErased = false
    const failure = checkRule(rule, scope)
    if (failure?.else === 'error' && scope.missedErased) check.undecided.push(rule.id)
    else if (failure) check.failures.push(failure)
  }
  return check
}

/** Settles a step that has its result. */
export function concludeResult(
  context: RunContext,
  contract: Contract,
  reported: Step,
  failures: readonly Failure<After>[],
  note: Note,
): Step {
  const step = withRollback(context, contract, spent(context, finished(context, reported)))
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
  if (!contract.verifier?.after || vouched) return markVerified(context, contract, step, note)
  return recordStep(context, { ...step, ...awaitingVerifier(context, contract) }, note)
}

export function markVerified(context: RunContext, contract: Contract, checked: Step, note: Note): Step {
  const step: Step = { ...checked, status: 'verified', reasons: [], expiresAt: undefined }
  if (context.ended) return recordStep(context, step, note)
  const unlearned = contract.learn.length > 0 ? learn(context, contract, step, new RunScope(context, { step })) : []
  const finish = { step: step.id, seq: step.finishedSeq ?? 0 }
  // Verifiers can answer out of order.
  context.updateActionLog(step.action, ({ lastVerified = finish }) => ({
    lastVerified: lastVerified.seq > finish.seq ? lastVerified : finish,
  }))
  context.run.phase = contract.document.to ?? context.run.phase
  return recordStep(context, step, unlearned.length > 0 ? { ...note, fields: { ...note.fields, unlearned } } : note)
}

export function violate(context: RunContext, step: Step, reasons: readonly Reason[], note: Note): Step {
  const violated = recordStep(context, { ...step, status: 'violated', reasons, expiresAt: undefined }, note)
  const cause = {
    rule: reasons[0]?.rule ?? 'result-schema',
    message: `The result of ${step.action} broke its contract.`,
  }
  if (!escalate(context, cause, violated)) notify(context, 'step.violated', violated)
  return violated
}

/** It may or may not have happened, so what it holds stays spent and the guard never tries it again. */
export function markUnknown(context: RunContext, step: Step, message: string, note: Note): Step {
  // A read has no effect to find out about.
  if (isRead(context.contractOf(step))) {
    const reasons = [{ rule: 'timeout', message }]
    return recordStep(context, { ...finished(context, spent(context, step)), status: 'failed', reasons }, note)
  }
  const reasons = [
    { rule: 'timeout', message: shorten(`${message} Do not repeat it: a supervisor must find out what happened.`) },
  ]
  const unknown = recordStep(
    context,
    { ...spent(context, step), status: 'unknown', reasons, expiresAt: undefined, heardSeq: context.run.head.size },
    note,
  )
  notify(context, 'step.unknown', unknown)
  return unknown
}
