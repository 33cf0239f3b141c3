import type { Report } from '../../api/steps'
import { Problem } from '../../base/problem'
import { shorten } from '../../policy/cel/expression'
import type { Contract } from '../../policy/contract'
import { saltedHash } from '../../receipts/format'
import { enforce, executorRefusal, requireStatus } from '../access'
import { escalate } from '../alerts'
import { countBytes, type RunContext, requireFit } from '../context'
import { isShared, released, spent, withReservations } from '../ledger'
import { type ExecutedStep, isFailedWithoutReport, type Step, withOutcome } from '../state/step'
import { checkResult, concludeResult, finished, isRead, markUnknown, salted, withResult } from '../steps/finish'
import { type Note, recordStep } from '../steps/record'
import type { Outcome } from '../upstream'

const RESULT: Note = { type: 'step.result' }
const LATE: Note = { type: 'step.late_result' }

/** Taken in a paused run and from a suspended caller too: what has happened must be recorded. */
export function report(context: RunContext, { step: id, ...outcome }: Report & { step: string }): Step {
  const { caller } = context.tx
  const step = context.step(id)
  enforce(executorRefusal(context, context.contractOf(step), step, caller))
  requireUnreported(step)
  if (step.claimant !== caller.id) throw new Problem('forbidden', 'Only whoever claimed a step reports on it.')
  return takeReport(context, salted(context, step), outcome)
}

export function executed(context: RunContext, { step: id, ...outcome }: Outcome & { step: string }): Step {
  const step = context.step(id)
  requireUnreported(step)
  context.tx.tables.calls.delete(id)
  return takeReport(context, salted(context, step), outcome)
}

function requireUnreported(step: Step): asserts step is ExecutedStep {
  if (!isFailedWithoutReport(step)) requireStatus(step, 'running', 'unknown')
}

function takeReport(
  context: RunContext,
  step: ExecutedStep,
  { result = null, content, doubt, error, unknown }: Outcome,
): Step {
  const contract = context.contractOf(step)
  const quote = (text: string): string => context.stream.screen('result', text) ?? shorten(text)
  if (unknown !== undefined) {
    if (step.status !== 'running') return step
    if (isRead(contract)) return markFailed(context, step, unknown)
    const message = 'Its executor could not tell what came of it.'
    return markUnknown(context, withOutcome(step, { error: quote(unknown) }), message, RESULT)
  }
  if (step.status !== 'running') return takeLateReport(context, step, error === undefined ? { result } : { error })
  if (error !== undefined) return markFailed(context, step, error)
  countBytes(context, content ? [result, content] : result)
  const reported = withOutcome(withResult(step, result), { content })
  const unconfirmed = withOutcome(reported, { result: undefined, content: undefined, late: { result } })
  if (doubt !== undefined && !isRead(contract) && (context.stream.observes || !judgesResult(contract)))
    return markUnknown(
      context,
      withOutcome(unconfirmed, { error: quote(doubt) }),
      'Its upstream did not confirm it.',
      RESULT,
    )
  const { failures, undecided } = checkResult(context, reported)
  if (failures.some((failure) => failure.else !== 'warn') || undecided.length === 0)
    return concludeResult(context, reported, failures, RESULT)
  const message = `Its result cannot be checked against ${undecided.join(', ')}, since the run has ended.`
  return markUnknown(context, unconfirmed, message, RESULT)
}

/** Whether the contract itself checks the result. A stream's `ensure` was not written with this upstream in mind. */
const judgesResult = ({ document: { result, ensure = [] } }: Contract): boolean =>
  (result !== undefined && result !== true) ||
  ensure.some((rule) => rule.else !== 'warn' && /\bresult\b/.test(rule.that))

function markFailed(context: RunContext, step: ExecutedStep, error: string): Step {
  const screened = context.stream.observes ? undefined : context.stream.screen('result', error)
  const reasons = screened ? [{ rule: 'screen', message: screened }] : []
  // An agent could report failure of anything, so only an outside report gives the budget back.
  const settled = step.evidence === 'hard' ? released(context, step) : spent(context, step)
  const outcome = { hash: saltedHash(step.salt, error), error: screened ? undefined : shorten(error) }
  return recordStep(context, { ...finished(context, settled), status: 'failed', reasons, outcome }, RESULT)
}

/** Receipted and shown to the supervisor, but it settles nothing: nobody resolves their own step. */
function takeLateReport(context: RunContext, step: ExecutedStep, late: Report): Step {
  if (step.outcome.hash) throw new Problem('wrong-status', 'The step is unknown, and already has a late report.')
  requireFit(step.args, late)
  countBytes(context, late)
  const hash = saltedHash(step.salt, late.error ?? late.result ?? null)
  const reported = { ...withOutcome(step, { late, hash }), presumedFinishSeq: context.run.head.size }
  return step.status === 'failed' && late.error === undefined && !isRead(context.contractOf(step))
    ? reopen(context, reported)
    : recordStep(context, reported, LATE)
}

/** The supervisor was wrong, or the executor is. Until that is settled the step reserves again what it gave back. */
function reopen(context: RunContext, { returned, ...step }: ExecutedStep): Step {
  const reserved = step.reservations ? step : { ...withReservations(context, step, returned ?? []), spentAt: undefined }
  const note = returned
    ? { ...LATE, fields: { decision: 'retake' }, payload: { holds: returned.filter(isShared) } }
    : LATE
  const message = `${step.action} was resolved as failed, and then succeeded.`
  const unknown = markUnknown(context, { ...reserved, finishedSeq: undefined }, message, note)
  escalate(context, { rule: 'timeout', message }, unknown)
  return unknown
}
