import type { Resolution } from '../../api/steps'
import { Problem } from '../../base/problem'
import { enforce, requireActive, requireStatus, requireUnsuspended, supervisorRefusal } from '../access'
import type { RunContext } from '../context'
import type { Step } from '../state/model'
import { allow } from './advance'
import { concludeResult, finished, resultFailures, withResult } from './finish'
import { released, withHolds } from './holds'
import { isReleasable, type Note, newStep, recordStep, saveStep } from './record'

/** Says what became of an unknown step, or gives back what a step that had no lasting effect still holds. */
export function resolve(
  context: RunContext,
  { step: id, outcome, result, release }: Resolution & { step: string },
): Step {
  const { caller } = context.tx
  enforce(supervisorRefusal(context, caller, 'resolve a step'))
  requireUnsuspended(context.tx)
  const step = context.step(id)
  const note: Note = { type: 'step.resolved', fields: { decision: release ? 'release' : outcome } }

  if (release && isReleasable(step)) {
    // A rollback that is no longer stored was settled before its run ended.
    const undo = step.undoneBy === undefined ? undefined : context.tables.steps.get(step.undoneBy)
    if (undo && step.status === 'verified' && undo.status !== 'verified')
      throw new Problem('wrong-status', `Its rollback is ${undo.status}, so the step still stands.`)
    return recordStep(context, released(context, step), note)
  }
  requireStatus(step, 'unknown')
  if (outcome === undefined) throw new Problem('invalid', 'An unknown step needs an outcome: verified or failed.')
  if (outcome === 'failed') {
    return recordStep(
      context,
      { ...finished(context, release ? released(context, step) : step), status: 'failed' },
      note,
    )
  }

  const contract = context.contractOf(step)
  const given = result === undefined ? step.late?.result : result
  const resolved = withResult(step, given ?? null)
  // With the run gone, nothing can be built on the result, so the supervisor's word is enough.
  const failures = context.ended && given === undefined ? [] : resultFailures(context, contract, resolved)
  if (failures.length > 0) {
    const rules = failures.map(({ rule }) => rule)
    throw new Problem('invalid', `To count as verified the step needs a result that passes ${rules.join(', ')}.`, {
      rules,
    })
  }
  return concludeResult(context, contract, resolved, [], {
    ...note,
    payload: result === undefined ? { result: resolved.result } : {},
  })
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

  const step: Step = {
    ...newStep(context, rollback, tx.caller, tx.call.caller?.key ?? null),
    undoes: { step: id, proposer: original.proposer.id },
  }
  saveStep(context, { ...original, undoneBy: step.id })
  return allow(context, context.contractOf(step), withHolds(context, step, []), {
    type: 'step.rollback',
    payload: { args: rollback.args },
  })
}

function whyNoRollback(context: RunContext, step: Step): string {
  const { rollback } = context.contractOf(step).document
  if (!rollback) return `${step.action} has no rollback.`
  if ('plan' in rollback) return `${step.action} is undone by hand: ${rollback.plan}`
  if (step.resultHash === undefined) return `The step is ${step.status}, with no result to roll back.`
  return 'Its time for rollback has passed, or its result did not give valid args for one.'
}
