import { Problem } from '../../base/problem'
import { enforce, executorRefusal, requireActive, requireOpen, requireStatus, supervisorRefusal } from '../access'
import type { RunContext } from '../context'
import { isWaiting, type Step } from '../state/step'
import { judge } from '../steps/judge'
import { dropStep } from '../steps/record'
import { advance } from '../steps/verdict'

export function claim(context: RunContext, { step: id }: { step: string }): Step | Problem {
  const { tx } = context
  const step = context.step(id)
  enforce(executorRefusal(context, context.contractOf(step), step, tx.caller))
  requireStatus(step, 'allowed')
  requireActive(tx)
  if (!step.undoes) requireOpen(context)
  const claimed = advance(context, judge(context, step), { type: 'step.claimed', claimant: tx.caller.id }).step
  if (claimed.status === 'running') return claimed
  const rules = claimed.reasons.map(({ rule }) => rule)
  const detail = `Do not perform this step: it is now ${claimed.status} (${rules.join(', ')}).`
  return new Problem('no-longer-allowed', detail, { rules })
}

export function cancel(context: RunContext, { step: id }: { step: string }): Step {
  const { caller } = context.tx
  const step = context.step(id)
  if (caller.id !== step.proposer.id) enforce(supervisorRefusal(context, caller, "cancel another's step"))
  if (!isWaiting(step))
    throw new Problem('wrong-status', `The step is ${step.status}. Only one that is waiting to run can be cancelled.`)
  const reason = { rule: 'cancelled', message: `${caller.id} cancelled it.` }
  return dropStep(context, step, 'cancelled', reason, { type: 'step.cancelled' })
}
