import type { Approval } from '../../api/steps'
import type { JsonObject } from '../../base/json'
import { Problem } from '../../base/problem'
import type { Contract } from '../../policy/contract'
import type { ReceiptFields } from '../../receipts/format'
import { approverRefusal, enforce, requireActive, requireOpen, requireStatus } from '../access'
import { admit } from '../admit'
import type { RunContext } from '../context'
import { endRun } from '../runs/end'
import { takeRoom } from '../runs/room'
import type { Step } from '../state/model'
import { advance } from './advance'
import { refuseAdmission, rememberIfWaiting } from './propose'
import { endUnexecuted, newStep } from './record'

export function answerApproval(
  context: RunContext,
  { step: id, decision, args, rules, comment }: Approval & { step: string },
): Step {
  const { tx } = context
  const step = context.step(id)
  const contract = context.contractOf(step)
  enforce(approverRefusal(context, contract, tx.caller))
  requireStatus(step, 'pending')
  const fields = { decision, rules: [...step.asked], waited_ms: tx.now - step.updatedAt }

  if (decision === 'reject' || decision === 'halt') {
    const reason = { rule: 'rejected', message: `${tx.caller.id} rejected this${comment ? `: ${comment}` : '.'}` }
    const rejected = endUnexecuted(context, step, 'denied', reason, { type: 'step.rejected', fields })
    if (decision === 'halt')
      endRun(context, 'halted', { rule: 'rejected', message: `${tx.caller.id} rejected a step and halted the run.` })
    return rejected
  }

  requireActive(tx)
  requireOpen(context)
  if (rules && !step.asked.every((rule) => rules.includes(rule)))
    throw new Problem('wrong-status', 'The step now asks for a reason that you were not shown. Read it again.')
  if (args) return edit(context, contract, step, args, fields)
  if (step.approvals.includes(tx.caller.id))
    throw new Problem('already-approved', 'You have approved this step. It needs another person.')
  return advance(
    context,
    contract,
    { ...step, approvals: [...step.approvals, tx.caller.id] },
    { type: 'step.approved', fields },
  ).step
}

/** Args never change under a step's id. An edit is a new step, checked in full, which only its editor has approved. */
function edit(context: RunContext, contract: Contract, old: Step, args: JsonObject, fields: ReceiptFields): Step {
  const { id: editor } = context.tx.caller
  const proposal = { action: old.action, args, justification: old.justification }
  takeRoom(context, 'step', args)
  const step: Step = {
    ...newStep(context, proposal, old.proposer, old.proposerKey),
    updatedAt: old.updatedAt,
    asked: old.asked,
    approvals: [editor],
    replaces: old.id,
  }
  const reason = { rule: 'cancelled', message: `${editor} edited the args. Continue with step ${step.id}.` }
  endUnexecuted(context, { ...old, replacedBy: step.id }, 'cancelled', reason, { type: 'step.cancelled', fields })

  const note = { type: 'step.proposed', payload: { args } } as const
  const admission = admit(context.stream, old.proposer, proposal)
  if (admission.refusals.length > 0) return refuseAdmission(context, step, admission, note)
  const edited = advance(context, contract, step, note).step
  rememberIfWaiting(context, edited)
  return edited
}
