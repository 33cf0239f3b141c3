import { isObject } from '../../base/json'
import { Problem } from '../../base/problem'
import { toJson } from '../../policy/cel/values'
import type { Contract } from '../../policy/contract'
import { enforce, requireActive, supervisorRefusal } from '../access'
import type { RunContext } from '../context'
import { fits } from '../ledger'
import { requireFit } from '../runs/room'
import { RunScope } from '../scope'
import { type Hold, type Rollback, type Step, UNKNOWN_PARTITION } from '../state/model'
import { allow } from './advance'
import { withHolds } from './holds'
import { onceHold, phaseRival, withResource } from './judge'
import { newStep } from './record'
import { saveStep } from './save'

/** Worked out with the result, because that and the facts are erased with the run. */
export function withRollback(context: RunContext, { rollback }: Contract, step: Step): Step {
  const undoing = rollback && !step.undoes && context.stream.contract(rollback.action)
  if (!undoing) return step
  const { action } = undoing
  const scope = new RunScope(context, { step })
  try {
    const args = toJson(rollback.args.evaluate(scope), scope.meter)
    if (!isObject(args) || undoing.args?.(args, 'args', scope.meter)) return { ...step, rollbackFailed: true }
    requireFit(step.args, step.result, args)
    return withOnceKey(context, { ...step, rollback: { action, args, until: context.tx.now + rollback.within } })
  } catch {
    return { ...step, rollbackFailed: true }
  }
}

/** Call again before the run is erased: the key may read what was learned after the result. */
export function withOnceKey(context: RunContext, step: Step): Step {
  const { rollback } = step
  if (!rollback || rollback.once) return step
  return { ...step, rollback: { ...rollback, once: onceKeyOf(context, step, rollback) } }
}

/** The key that the step's proposer would take by proposing the rollback's action, if it can be worked out now. */
function onceKeyOf(
  context: RunContext,
  step: Step,
  { action, args }: Pick<Rollback, 'action' | 'args'>,
): Hold | undefined {
  const contract = context.stream.contract(action)
  if (!contract?.once || context.run.partition === UNKNOWN_PARTITION) return undefined
  try {
    const proposed = withResource(context, contract.resource, { ...step, action, args, resource: undefined })
    return onceHold(context, contract, contract.once, new RunScope(context, { step: proposed }))
  } catch {
    return undefined
  }
}

/** Starts the contract's rollback as a step of its own, which its executor performs like any other. */
export function rollBack(context: RunContext, { step: id }: { step: string }): Step {
  const { tx } = context
  enforce(supervisorRefusal(context, tx.caller, 'roll back a step'))
  requireActive(tx)
  const original = context.step(id)
  const { rollback, undoneBy } = original
  if (undoneBy) throw new Problem('wrong-status', `The step is already being rolled back, or has been, by ${undoneBy}.`)
  if (!rollback) throw new Problem('no-rollback', whyNoRollback(context, original))
  const [kept, fresh] = [rollback.once, onceKeyOf(context, original, rollback)]
  // One that was kept from before keys were folded does not know its other spellings.
  const once = !kept || fresh?.also?.includes(kept.account) ? fresh : kept

  const step: Step = {
    ...newStep(context, rollback, tx.caller, tx.call.caller?.key ?? null),
    undoes: { step: id, proposer: original.proposer.id },
  }
  const contract = context.contractOf(step)
  if (contract.once && !once && context.ended) {
    const advice = `Propose ${contract.action} in a new run.`
    throw new Problem('no-rollback', `Its once key cannot be worked out since the run has ended. ${advice}`)
  }
  requireUnopposed(context, contract, once)
  saveStep(context, { ...original, undoneBy: step.id })
  return allow(context, contract, withHolds(context, step, once ? [once] : []), {
    type: 'step.rollback',
    payload: { args: rollback.args },
  })
}

/** A supervisor's order stands in for rules, and not for what keeps two steps from doing one thing. */
function requireUnopposed(context: RunContext, contract: Contract, once: Hold | undefined): void {
  if (once && !fits(context.tx, once, '1'))
    throw new Problem('no-rollback', `${contract.action} has been done, or is under way, for this key.`)
  const rival = phaseRival(context, contract)
  if (rival) throw new Problem('wrong-status', rival.message)
}

function whyNoRollback(context: RunContext, step: Step): string {
  const { rollback } = context.contractOf(step).document
  if (!rollback) return `${step.action} has no rollback.`
  if ('plan' in rollback) return `${step.action} is undone by hand: ${rollback.plan}`
  const lost = 'What its rollback needs was lost in a restore'
  if (step.rollbackFailed)
    return step.outlined ? `${lost}.` : `Its result did not give valid args for ${rollback.action}.`
  if (step.resultHash === undefined || step.status === 'failed' || step.status === 'unknown')
    return `The step is ${step.status}, with no result to roll back.`
  return step.outlined ? `${lost}, or its time has passed.` : 'Its time for rollback has passed.'
}
