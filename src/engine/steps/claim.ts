import { Problem } from '../../base/problem'
import { enforce, executorRefusal, requireActive, requireOpen, requireStatus, supervisorRefusal } from '../access'
import type { RunContext } from '../context'
import type { Step } from '../state/model'
import { advance, allow } from './advance'
import { endUnexecuted } from './record'
import { isExecuted, isUnfinished } from './status'

export function claim(context: RunContext, { step: id }: { step: string }): Step | Problem {
  const { tx } = context
  const step = context.step(id)
  const contract = context.contractOf(step)
  enforce(executorRefusal(context, contract, step, tx.caller))
  requireStatus(step, 'allowed')
  requireActive(tx)
  const options = { type: 'step.claimed', claimant: tx.caller.id } as const
  // A supervisor ordered it, perhaps after the facts that its rules read were erased.
  if (step.undoes) return allow(context, contract, step, options)

  requireOpen(context)
  const { step: checked } = advance(context, contract, step, options)
  if (checked.status === 'running') return checked
  const rules = checked.reasons.map(({ rule }) => rule)
  return new Problem(
    'no-longer-allowed',
    `Do not perform this step: it is now ${checked.status} (${rules.join(', ')}).`,
    { rules },
  )
}

export function cancel(context: RunContext, { step: id }: { step: string }): Step {
  const { caller } = context.tx
  const step = context.step(id)
  if (caller.id !== step.proposer.id) enforce(supervisorRefusal(context, caller, "cancel another's step"))
  if (isExecuted(step) || !isUnfinished(step.status)) {
    throw new Problem('wrong-status', `The step is ${step.status}. Only one that is waiting to run can be cancelled.`)
  }
  return endUnexecuted(
    context,
    step,
    'cancelled',
    { rule: 'cancelled', message: `${caller.id} cancelled it.` },
    { type: 'step.cancelled' },
  )
}
