import type { ReceiptFields } from '../../api/receipts'
import type { Approval, Verification } from '../../api/steps'
import type { JsonObject } from '../../base/json'
import { Problem } from '../../base/problem'
import type { Reason } from '../../policy/rule'
import {
  approverRefusal,
  enforce,
  requireActive,
  requireOpen,
  requireStatus,
  requireUnsuspended,
  verifierRefusal,
} from '../access'
import { admit } from '../admit'
import { escalate } from '../alerts'
import { type RunContext, takeRoom } from '../context'
import { SLACK_PREFIX } from '../directory'
import { rememberValues } from '../flow/rules'
import { endRun } from '../runs/end'
import { isAnswerableInSlack } from '../slack/posts'
import { type Consent, isExecuted, type Step, type WaitingStep, withConsent } from '../state/step'
import { markVerified, refuseVerification } from '../steps/finish'
import { judge } from '../steps/judge'
import { dropStep, type Note, newStep, recordStep } from '../steps/record'
import { advance, stillApproves } from '../steps/verdict'

export function answerApproval(
  context: RunContext,
  { step: id, decision, args, rules, remember, comment }: Approval & { step: string },
): Step {
  const { tx } = context
  const step = context.step(id)
  enforce(approverRefusal(context, context.contractOf(step), tx.caller))
  requireStatus(step, 'pending')
  if (tx.call.caller?.key?.startsWith(SLACK_PREFIX) && !isAnswerableInSlack(context, step))
    throw new Problem('forbidden', 'This request can be answered only in the console.')
  const asked = [...step.consent.asked]
  if (asked.length === 0 && step.consent.unconfirmed && (decision === 'approve' || decision === 'edit'))
    throw new Problem('wrong-status', "The step waits for the user's confirmation, which no approval stands in for.")
  const fields = { ...answerFields(context, step, decision), rules: asked, asked }

  if (decision === 'reject' || decision === 'halt') {
    const reason = { rule: 'rejected', message: `${tx.caller.id} rejected this${comment ? `: ${comment}` : '.'}` }
    const rejected = dropStep(context, step, 'denied', reason, { type: 'step.rejected', fields })
    if (decision === 'halt')
      endRun(context, 'halted', { rule: 'rejected', message: `${tx.caller.id} rejected a step and halted the run.` })
    return rejected
  }

  requireActive(tx)
  requireOpen(context)
  if (rules && !asked.every((rule) => rules.includes(rule)))
    throw new Problem('wrong-status', 'The step now asks for a reason that you were not shown. Read it again.')
  if (args) return edit(context, step, args, fields, comment)
  if (stillApproves(context, step, tx.caller.id))
    throw new Problem('already-approved', 'You have approved this step. It needs another person.')
  const approvals = [...new Set([...step.consent.approvals, tx.caller.id])]
  const others = step.consent.remembering?.filter((id) => id !== tx.caller.id)
  const remembering = remember ? [...(others ?? []), tx.caller.id] : others
  const approved = withAnswer(context, step, { approvals, remembering })
  const note = { type: 'step.approved', fields: { ...fields, remembered: remember || undefined } } as const
  const answered = advance(context, judge(context, approved), note).step
  // It takes as many to remember as to approve.
  const agreeing = answered.consent.approvals.filter((id) => remembering?.includes(id))
  if (agreeing.length >= (context.contractOf(step).approvers?.quorum ?? 1))
    rememberShown(context, step, answered, asked)
  return answered
}

/** Admits the values that `shown` listed under these rules, unless the step has been denied after all. */
export function rememberShown(context: RunContext, shown: Step, answered: Step, rules: readonly string[]): void {
  const values = shown.flow?.untraced.filter(({ rule }) => rules.includes(rule)) ?? []
  if (answered.status !== 'denied') rememberValues(context, values)
}

/** Args never change under a step's id. An edit is a new step, checked in full, which only its editor has approved. */
function edit(context: RunContext, old: WaitingStep, args: JsonObject, fields: ReceiptFields, comment?: string): Step {
  const { id: editor } = context.tx.caller
  const proposal = { action: old.action, args, justification: old.justification }
  takeRoom(context, 'step', args)
  const fresh = newStep(context, proposal, old.proposer, old.proposerKey)
  const answer = { asked: old.consent.asked, approvals: [editor] }
  const step = {
    ...withAnswer(context, fresh, answer),
    updatedAt: old.updatedAt,
    exposure: old.exposure,
    replaces: old.id,
    edit: { by: editor, comment },
  }
  const why = comment ? ` Their comment: ${comment}` : ''
  const reason = { rule: 'cancelled', message: `${editor} edited the args. Continue with step ${step.id}.${why}` }
  const replaced: Step = { ...old, status: 'cancelled', reasons: [reason], replacedBy: step.id }
  recordStep(context, replaced, { type: 'step.cancelled', fields })

  const { refusals } = admit(context.stream, old.proposer, proposal)
  if (refusals.length > 0) throw editDenied(refusals)
  const edited = advance(context, judge(context, step), { type: 'step.proposed', payload: { args } }).step
  if (edited.status === 'denied') throw editDenied(edited.reasons)
  return edited
}

/** Thrown, so that nothing of the edit is kept and the request stays as it was. */
function editDenied(reasons: readonly Reason[]): Problem {
  const list = reasons.map(({ rule, message }) => `${rule}: ${message}`).join(' ')
  return new Problem('edit-denied', `The policy denies these args, so the request still waits. ${list}`, { reasons })
}

export function answerVerification(
  context: RunContext,
  { step: id, decision, contract: checked, when, message }: Verification & { step: string },
): Step {
  const { tx } = context
  const step = context.step(id)
  const contract = context.contractOf(step)
  enforce(verifierRefusal(context, contract, step, tx.caller))
  requireStatus(step, 'verifying')
  // A slow answer about the args must not vouch for a result that its giver never saw.
  const awaited = isExecuted(step) ? 'after' : 'before'
  if (when === undefined && awaited === 'after' && contract.verifier?.before)
    throw new Problem('invalid', 'This step is checked twice. Say which check this is, with `when`: before or after.')
  if ((when ?? awaited) !== awaited)
    throw new Problem('wrong-status', `The step now waits for the check ${awaited} it.`)
  const note = (answer: string): Note => ({ type: 'step.verification', fields: answerFields(context, step, answer) })

  if (checked !== contract.hash) {
    requireUnsuspended(tx)
    // Its answer is about some other contract, so it counts for nothing and the step goes on waiting.
    const reason = {
      rule: 'contract-mismatch',
      message: `${tx.caller.id} checked against a contract other than ${contract.hash}.`,
    }
    const waiting = recordStep(context, { ...step, reasons: [reason] }, note('mismatch'))
    escalate(context, reason, waiting)
    return waiting
  }
  if (decision === 'refuse')
    return refuseVerification(
      context,
      step,
      `${tx.caller.id} refused this${message ? `: ${message}` : '.'}`,
      note(decision),
    )
  requireActive(tx)
  if (isExecuted(step)) return markVerified(context, { ...step, evidence: 'hard' }, note(decision))
  requireOpen(context)
  const agreed = withAnswer(context, step, { verifier: tx.caller.id })
  return advance(context, judge(context, agreed), note(decision)).step
}

/** Also notes the key that the caller answers with, so that revoking it withdraws the answer. */
export function withAnswer({ tx }: RunContext, step: WaitingStep, answer: Partial<Consent>): WaitingStep {
  const { id } = tx.caller
  const key = tx.call.caller?.key
  const others = step.consent.credentials?.filter(({ principal }) => principal !== id) ?? []
  return withConsent(step, { ...answer, credentials: key ? [...others, { principal: id, key, at: tx.now }] : others })
}

export const answerFields = ({ tx }: RunContext, step: Step, decision: string): ReceiptFields => ({
  decision,
  key: tx.call.caller?.key ?? undefined,
  waited_ms: tx.now - step.updatedAt,
})
