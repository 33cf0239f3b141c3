import type { Json } from '../../base/json'
import type { Requirement } from '../../policy/compile'
import { checkRule } from '../../policy/rule'
import { Meter } from '../../policy/work'
import type { RunContext } from '../context'
import { RunScope } from '../scope'
import { type Step, undoneBy, withoutResult } from '../state/step'

/** A requirement with the receipts that prove it, or with what is missing. */
export type Finding = { readonly rule: string } & ({ readonly receipts: string[] } | { readonly message: string })

export function checkRequirements(context: RunContext, output: Json): Finding[] {
  const meter = new Meter()
  function applies({ when }: Requirement): boolean {
    try {
      return when?.evaluate(new RunScope(context, { output }, meter)) !== false
    } catch {
      return true
    }
  }
  return context.stream.done.filter(applies).map((requirement) => {
    const latest = requirement.action === undefined ? undefined : context.actionLog(requirement.action).lastFinished
    const finding = check(context, requirement, latest?.step, output, meter)
    // Resolving an old pass must not hide a newer failure.
    const later = latest?.later && 'receipts' in finding && check(context, requirement, latest.later, output, meter)
    return later && 'message' in later ? later : finding
  })
}

function check(
  context: RunContext,
  requirement: Requirement,
  id: string | undefined,
  output: Json,
  meter: Meter,
): Finding {
  const { id: rule, action } = requirement
  const step = id === undefined ? undefined : context.step(id)
  // The advice goes to the agent, who sees only verified results.
  const shown = step && step.status !== 'verified' ? withoutResult(step) : step
  const scope = new RunScope(context, { step: shown, output }, meter)
  const missing = (cause: string): Finding => {
    const advice = requirement.rule.message?.render(scope.redacted ?? scope)
    return { rule, message: advice ? `${advice} ${cause}` : cause }
  }

  if (action !== undefined) {
    const cause = step
      ? (weakness(step) ?? staleness(context, step, requirement.after))
      : `No ${action} step has finished.`
    if (cause) return missing(cause)
  }
  const failure = checkRule(requirement.rule, scope)
  if (failure) return { rule, message: failure.message }

  // The policy check refuses soft sources too; this also covers a step that was rolled back.
  const sources = [...new Set([...(step ? [step.id] : []), ...scope.sources()])]
    .sort()
    .map((source) => withoutResult(context.storedStep(source)))
  const cause = sources.map(weakness).find((found) => found !== undefined)
  return cause ? missing(cause) : { rule, receipts: sources.flatMap(({ receipts }) => receipts) }
}

function weakness(step: Step): string | undefined {
  const { action, status, evidence } = step
  if (status !== 'verified') return `The latest ${action} step is ${status}.`
  if (evidence !== 'hard') return `The result of ${action} was reported by its proposer, which is not evidence.`
  return undoneBy(step) && `The ${action} step was rolled back.`
}

function staleness(context: RunContext, step: Step, after: readonly string[]): string | undefined {
  const newer = after.find((action) => (context.actionLog(action).lastFinished?.seq ?? -1) > (step.claimedSeq ?? -1))
  return newer && `The latest ${step.action} started before the last ${newer} had finished. Run ${step.action} again.`
}
