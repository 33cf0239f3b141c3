import { Problem } from '../../base/problem'
import {
  brakeRefusal,
  enforce,
  executorRefusal,
  requireActive,
  requireOpen,
  requireStatus,
  supervisorRefusal,
} from '../access'
import type { RunContext } from '../context'
import { isTakenTwice } from '../ledger'
import type { Step } from '../state/model'
import { type AdvanceOptions, advance, allow } from './advance'
import { proposerLapse, repeated } from './judge'
import { rememberIfWaiting } from './propose'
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
  if (!step.undoes) requireOpen(context)
  const checked = step.undoes ? startRollback(context, step, options) : advance(context, contract, step, options).step
  if (checked.status === 'running') return checked
  rememberIfWaiting(context, checked)
  const rules = checked.reasons.map(({ rule }) => rule)
  return new Problem(
    'no-longer-allowed',
    `Do not perform this step: it is now ${checked.status} (${rules.join(', ')}).`,
    { rules },
  )
}

/** A supervisor's order stands in for the rules, whose facts may be gone. It lapses with that supervisor. */
function startRollback(context: RunContext, step: Step, options: AdvanceOptions): Step {
  const supervisor = context.tx.principal(step.proposer.id)
  const demoted = supervisor &&
    brakeRefusal(context, supervisor) && { rule: 'role', message: `${supervisor.id} is no longer a supervisor.` }
  // Its once key is all that a rollback holds.
  const overtaken = step.holds?.some((hold) => isTakenTwice(context.tx, hold)) ? repeated(step) : undefined
  const lapsed = proposerLapse(supervisor, step) ?? demoted ?? overtaken
  if (!lapsed) return allow(context, context.contractOf(step), step, options)
  return endUnexecuted(
    context,
    step,
    'denied',
    { rule: lapsed.rule, message: lapsed.message },
    { type: 'step.decided' },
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
