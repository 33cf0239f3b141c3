import type { Verification } from '../../api/steps'
import { Problem } from '../../base/problem'
import { enforce, requireActive, requireOpen, requireStatus, requireUnsuspended, verifierRefusal } from '../access'
import type { RunContext } from '../context'
import { escalate } from '../runs/escalate'
import type { Step } from '../state/model'
import { advance } from './advance'
import { signed } from './consent'
import { markVerified, violate } from './finish'
import { endUnexecuted, type Note, recordStep } from './record'
import { isExecuted } from './status'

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
  const note = (answer: string): Note => ({
    type: 'step.verification',
    fields: { decision: answer, key: tx.call.caller?.key ?? undefined, waited_ms: tx.now - step.updatedAt },
  })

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
  if (decision === 'refuse') {
    return refuseVerification(
      context,
      step,
      `${tx.caller.id} refused this${message ? `: ${message}` : '.'}`,
      note(decision),
    )
  }
  requireActive(tx)
  if (isExecuted(step)) return markVerified(context, contract, { ...step, evidence: 'hard' }, note(decision))
  requireOpen(context)
  return advance(context, contract, { ...signed(context, step), verifier: tx.caller.id }, note(decision)).step
}

/** Before the action that is a denial. After it, the effect stands without agreement, which is a violation. */
export function refuseVerification(context: RunContext, step: Step, message: string, note: Note): Step {
  const reason = { rule: 'verifier', message }
  return isExecuted(step)
    ? violate(context, step, [reason], note)
    : endUnexecuted(context, step, 'denied', reason, note)
}
