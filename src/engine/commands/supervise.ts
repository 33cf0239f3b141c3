import type { Resolution } from '../../api/steps'
import { SECOND } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import { enforce, requireActive, requireStatus, requireUnsuspended, supervisorRefusal } from '../access'
import type { RunContext } from '../context'
import { fits, givenBack } from '../ledger'
import { isExecuted, isReleasable, type Step, undoneBy } from '../state/step'
import { checkResult, concludeResult, finished, onceKeyOf, salted, unfitResult, withResult } from '../steps/finish'
import { phaseConflict } from '../steps/judge'
import { type Note, newStep, recordStep } from '../steps/record'
import { advance } from '../steps/verdict'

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

  if (release && isExecuted(step) && isReleasable(step)) {
    // Only a rollback that was verified is erased with its run.
    const [undo] = step.rollback.steps.slice(0, 1).map((id) => context.tables.steps.get(id))
    if (undo && step.status === 'verified' && undo.status !== 'verified')
      throw new Problem('wrong-status', `Its rollback is ${undo.status}, so the step still stands.`)
    return recordStep(context, givenBack(context, step), note)
  }
  requireStatus(step, 'unknown')
  requireCallOver(context, step)
  if (outcome === undefined) throw new Problem('invalid', 'An unknown step needs an outcome: verified or failed.')
  if (outcome === 'failed') {
    const over = finished(context, release ? givenBack(context, step) : step)
    return recordStep(context, { ...over, status: 'failed' }, note)
  }

  const reportable = salted(context, step)
  const given = withResult(reportable, (result === undefined ? step.outcome.late?.result : result) ?? null)
  const failures = checkResult(context, given).failures.filter((failure) => failure.else !== 'warn')
  const rules = failures.map(({ rule }) => rule)
  const unfit = unfitResult(context, given)
  // With the run gone nothing can be built on the result, so the supervisor's word is enough, unless a late one belies it.
  const onTheirWord = context.ended && result === undefined && (unfit || step.outcome.late?.result === undefined)
  if (rules.length > 0 && !onTheirWord) {
    const detail = `To count as verified the step needs a result that passes ${rules.join(', ')}. ${failures.map(({ message }) => message).join(' ')}`
    throw new Problem('invalid', detail, { rules })
  }
  const resolved = unfit ? withResult(reportable, null) : given
  const payload = result === undefined ? { result: resolved.outcome.result } : {}
  return concludeResult(context, resolved, [], { ...note, payload })
}

/** A run's end makes a step unknown at once, while the guard's own call for it may yet succeed. */
function requireCallOver({ tx }: RunContext, step: Step): void {
  const call = tx.tables.calls.get(step.id)
  if (!call) return
  if (call.waitsUntil === undefined && tx.now < step.updatedAt + LIMITS.upstreamSeconds * SECOND)
    throw new Problem('wrong-status', "The guard is still waiting for this step's upstream. Resolve it after that.")
  tx.tables.calls.delete(step.id)
}

/** Starts the contract's rollback as a step of its own, which its executor performs like any other. */
export function rollBack(context: RunContext, { step: id }: { step: string }): Step {
  const { tx } = context
  enforce(supervisorRefusal(context, tx.caller, 'roll back a step'))
  requireActive(tx)
  const original = context.step(id)
  const earlier = undoneBy(original)
  if (earlier) throw new Problem('wrong-status', `The step is already being rolled back, or has been, by ${earlier}.`)
  const offer = original.rollback?.offer
  if (!offer) throw new Problem('no-rollback', whyNoRollback(context, original))
  const [kept, fresh] = [offer.once, onceKeyOf(context, original, offer)]
  // One that was kept from before keys were folded does not know its other spellings.
  const once = !kept || fresh?.also?.includes(kept.account) ? fresh : kept

  const undoes = { step: id, proposer: original.proposer.id }
  const step = { ...newStep(context, offer, tx.caller, tx.call.caller?.key ?? null), undoes }
  const contract = context.contractOf(step)
  // A supervisor's order stands in for rules, and not for what keeps two steps from doing one thing.
  if (contract.once && !once && context.ended) {
    const advice = `Propose ${contract.action} in a new run.`
    throw new Problem('no-rollback', `Its once key cannot be worked out since the run has ended. ${advice}`)
  }
  if (once && !fits(tx, once, '1'))
    throw new Problem('no-rollback', `${contract.action} has been done, or is under way, for this key.`)
  const conflict = phaseConflict(context, contract)
  if (conflict) throw new Problem('wrong-status', conflict.message)
  const judgement = { step, failures: [], demands: once ? [once] : [] }
  return advance(context, judgement, { type: 'step.rollback', payload: { args: offer.args } }).step
}

function whyNoRollback(context: RunContext, step: Step): string {
  const { rollback } = context.contractOf(step).document
  if (!rollback) return `${step.action} has no rollback.`
  if ('plan' in rollback) return `${step.action} is undone by hand: ${rollback.plan}`
  const lost = 'What its rollback needs was lost in a restore'
  if (step.rollback?.invalid)
    return step.recovered ? `${lost}.` : `Its result did not give valid args for ${rollback.action}.`
  if (!step.outcome?.hash || step.status === 'failed' || step.status === 'unknown')
    return `The step is ${step.status}, with no result to roll back.`
  return step.recovered ? `${lost}, or its time has passed.` : 'Its time for rollback has passed.'
}
