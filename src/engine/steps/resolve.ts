import type { Resolution } from '../../api/steps'
import { SECOND } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import { enforce, requireStatus, requireUnsuspended, supervisorRefusal } from '../access'
import type { RunContext } from '../context'
import type { Step } from '../state/model'
import { checkResult, concludeResult, finished, misfitOf, salted, withResult } from './finish'
import { released } from './holds'
import { type Note, recordStep } from './record'
import { isReleasable } from './save'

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
    // Only a rollback that was verified is erased with its run.
    const undo = step.undoneBy === undefined ? undefined : context.tables.steps.get(step.undoneBy)
    if (undo && step.status === 'verified' && undo.status !== 'verified')
      throw new Problem('wrong-status', `Its rollback is ${undo.status}, so the step still stands.`)
    return recordStep(context, giveBack(context, step), note)
  }
  requireStatus(step, 'unknown')
  requireCallOver(context, step)
  if (outcome === undefined) throw new Problem('invalid', 'An unknown step needs an outcome: verified or failed.')
  if (outcome === 'failed') {
    return recordStep(
      context,
      { ...finished(context, release ? giveBack(context, step) : step), status: 'failed' },
      note,
    )
  }

  const contract = context.contractOf(step)
  const reportable = salted(context, step)
  const given = withResult(reportable, (result === undefined ? step.late?.result : result) ?? null)
  const rules = checkResult(context, contract, given).failures.map(({ rule }) => rule)
  const misfit = misfitOf(context, contract, given)
  // With the run gone nothing can be built on the result, so the supervisor's word is enough, unless a late one belies it.
  const onTheirWord = context.ended && result === undefined && (misfit || step.late?.result === undefined)
  if (rules.length > 0 && !onTheirWord) {
    throw new Problem('invalid', `To count as verified the step needs a result that passes ${rules.join(', ')}.`, {
      rules,
    })
  }
  const resolved = misfit ? withResult(reportable, null) : given
  return concludeResult(context, contract, resolved, [], {
    ...note,
    payload: result === undefined ? { result: resolved.result } : {},
  })
}

const giveBack = (context: RunContext, step: Step): Step => ({
  ...released(context, step),
  returned: step.resultHash === undefined ? step.holds : undefined,
})

/** A run's end makes a step unknown at once, while the guard's own call for it may yet succeed. */
function requireCallOver({ tx }: RunContext, step: Step): void {
  if (!tx.tables.calls.get(step.id)) return
  if (tx.now < step.updatedAt + LIMITS.upstreamSeconds * SECOND)
    throw new Problem('wrong-status', "The guard is still waiting for this step's upstream. Resolve it after that.")
  tx.tables.calls.delete(step.id)
}
