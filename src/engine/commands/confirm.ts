import type { Confirmation } from '../../api/steps'
import { Problem } from '../../base/problem'
import { confirmerRefusal, enforce, requireActive, requireOpen, requireStatus } from '../access'
import type { RunContext } from '../context'
import type { Step } from '../state/step'
import { judge } from '../steps/judge'
import { dropStep } from '../steps/record'
import { advance } from '../steps/verdict'
import { answerFields, rememberShown, withAnswer } from './approve'

/** The user's answer to one step, whose args never change. It meets `confirm` rules and no others. */
export function answerConfirmation(
  context: RunContext,
  { step: id, decision, remember, comment }: Confirmation & { step: string },
): Step {
  const { tx } = context
  enforce(confirmerRefusal(context, tx.caller))
  const step = context.step(id)
  requireStatus(step, 'pending')
  const asked = step.consent.unconfirmed?.rules
  if (!asked) throw new Problem('wrong-status', 'The step waits for an approval, which no confirmation stands in for.')
  const fields = { ...answerFields(context, step, decision), asked: [...asked], remembered: remember || undefined }
  if (decision === 'decline') {
    const reason = { rule: 'declined', message: `The user declined this${comment ? `: ${comment}` : '.'}` }
    return dropStep(context, step, 'denied', reason, { type: 'step.declined', fields })
  }

  requireActive(tx)
  requireOpen(context)
  const rules = [...new Set([...(step.consent.confirmed?.rules ?? []), ...asked])]
  const confirmed = withAnswer(context, step, { confirmed: { rules, by: tx.caller.id }, unconfirmed: undefined })
  const answered = advance(context, judge(context, confirmed), { type: 'step.confirmed', fields }).step
  if (remember) rememberShown(context, step, answered, asked)
  return answered
}
