import { Problem } from '../../base/problem'
import type { Reason } from '../../policy/rule'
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
import { phaseRival, proposerLapse, repeated } from './judge'
import { rememberIfWaiting } from './propose'
import { endUnexecuted } from './record'
import { isExecuted, isUnfinished } from './status'
import { rollbacksOf } from './undone'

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
  const contract = context.contractOf(step)
  const lapsed =
    proposerLapse(supervisor, step) ?? demoted ?? overtaken(context, step) ?? phaseRival(context, contract, step.id)
  if (!lapsed) return allow(context, contract, step, options)
  return endUnexecuted(
    context,
    step,
    'denied',
    { rule: lapsed.rule, message: lapsed.message },
    { type: 'step.decided' },
  )
}

/** Since this rollback was ordered, a step that was given up has turned out to have done its work. */
function overtaken(context: RunContext, step: Step): Reason | undefined {
  // Its once key is all that a rollback holds.
  if (step.holds?.some((hold) => isTakenTwice(context.tx, hold))) return repeated(step)
  const original = step.undoes && context.tables.steps.get(step.undoes.step)
  const earlier = original && rollbacksOf(original).find((id) => id !== step.id)
  return earlier ? { rule: 'once', message: `The earlier rollback ${earlier} has reported success.` } : undefined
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
