import type { ReceiptFields } from '../../api/receipts'
import type { Approval } from '../../api/steps'
import type { JsonObject } from '../../base/json'
import { Problem } from '../../base/problem'
import type { Contract } from '../../policy/contract'
import type { Reason } from '../../policy/rule'
import { approverRefusal, enforce, requireActive, requireOpen, requireStatus } from '../access'
import { admit } from '../admit'
import type { RunContext } from '../context'
import { endRun } from '../runs/end'
import { takeRoom } from '../runs/room'
import type { Step } from '../state/model'
import { advance } from './advance'
import { signed, stillApproves } from './consent'
import { rememberIfWaiting } from './propose'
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
  const asked = [...step.asked]
  const fields = {
    decision,
    rules: asked,
    asked,
    key: tx.call.caller?.key ?? undefined,
    waited_ms: tx.now - step.updatedAt,
  }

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
  if (stillApproves(context, contract, step, tx.caller.id))
    throw new Problem('already-approved', 'You have approved this step. It needs another person.')
  const approvals = [...new Set([...step.approvals, tx.caller.id])]
  return advance(context, contract, { ...signed(context, step), approvals }, { type: 'step.approved', fields }).step
}

/** Args never change under a step's id. An edit is a new step, checked in full, which only its editor has approved. */
function edit(context: RunContext, contract: Contract, old: Step, args: JsonObject, fields: ReceiptFields): Step {
  const { id: editor } = context.tx.caller
  const proposal = { action: old.action, args, justification: old.justification }
  takeRoom(context, 'step', args)
  const step: Step = {
    ...signed(context, newStep(context, proposal, old.proposer, old.proposerKey)),
    updatedAt: old.updatedAt,
    asked: old.asked,
    approvals: [editor],
    replaces: old.id,
  }
  const reason = { rule: 'cancelled', message: `${editor} edited the args. Continue with step ${step.id}.` }
  endUnexecuted(context, { ...old, replacedBy: step.id }, 'cancelled', reason, { type: 'step.cancelled', fields })

  const { refusals } = admit(context.stream, old.proposer, proposal)
  if (refusals.length > 0) throw editDenied(refusals)
  const edited = advance(context, contract, step, { type: 'step.proposed', payload: { args } }).step
  if (edited.status === 'denied') throw editDenied(edited.reasons)
  rememberIfWaiting(context, edited)
  return edited
}

/** Thrown, so that nothing of the edit is kept and the request stays as it was. */
function editDenied(reasons: readonly Reason[]): Problem {
  const list = reasons.map(({ rule, message }) => `${rule}: ${message}`).join(' ')
  return new Problem('edit-denied', `The policy denies these args, so the request still waits. ${list}`, { reasons })
}
