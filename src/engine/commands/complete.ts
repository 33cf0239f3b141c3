import type { Completion, CompletionReply } from '../../api/runs'
import type { Json } from '../../base/json'
import { shorten } from '../../policy/cel/expression'
import type { Reason } from '../../policy/rule'
import { enforce, memberRefusal, requireActive, requireOpen } from '../access'
import { escalate } from '../alerts'
import { type RunContext, takeRoom, wouldDeny } from '../context'
import { endRun } from '../runs/end'
import { checkRequirements } from '../runs/evidence'
import { handToParent } from '../runs/family'
import { offerLesson } from '../runs/memory'
import { isUnsettled } from '../state/step'

export function complete(context: RunContext, { output = {}, plan, lesson }: Completion): CompletionReply {
  enforce(memberRefusal(context, context.tx.caller))
  requireOpen(context)
  requireActive(context.tx)

  const findings = checkRequirements(context, output)
  const mismatch = plan && planMismatch(context, plan)
  const unsettled = unsettledSteps(context)
  const missing: Reason[] = [
    ...unsettled,
    ...outputRefusals(context, output),
    ...findings.flatMap((finding) => ('message' in finding ? [finding] : [])),
    ...(mismatch ? [mismatch] : []),
    ...(context.stream.memory && !plan ? [PLAN_NEEDED] : []),
  ]
  const { observes } = context.stream
  if ((observes ? unsettled : missing).length > 0) {
    // Refusals are not rate-limited, so they are bounded as events.
    takeRoom(context, 'event', '')
    context.run.events++
    const rules = missing.map(({ rule }) => rule)
    const receipt = context.record('completion.refused', { verdict: 'deny', rules }, { reasons: missing })
    if (mismatch && !observes) escalate(context, mismatch)
    return { accepted: false, verified: false, missing, evidence: [], receipt }
  }

  // A step that was only observed proves nothing: it may have broken any rule.
  const evidence = observes ? [] : findings.flatMap((finding) => ('receipts' in finding ? [finding] : []))
  const receipt = endRun(context, 'completed', null, { evidence, ...wouldDeny(missing.map(({ rule }) => rule)) })
  handToParent(context)
  const offered = lesson === undefined ? undefined : offerLesson(context, lesson, receipt)
  return { accepted: true, verified: context.run.verified, missing, evidence, lesson: offered, receipt }
}

const PLAN_NEEDED: Reason = {
  rule: 'plan',
  message: 'Give `plan`: the action names of the steps that ran, in the order they started.',
}

function unsettledSteps(context: RunContext): Reason[] {
  const unsettled = context.openItems.values().filter(({ status }) => isUnsettled(status))
  if (unsettled.length === 0) return []
  const list = unsettled.map(({ step, status }) => `${step} is ${status}`).join(', ')
  return [{ rule: 'unfinished', message: shorten(`Every step must finish, or be cancelled or resolved: ${list}.`) }]
}

function outputRefusals({ stream }: RunContext, output: Json): Reason[] {
  const mismatch = stream.output?.(output, 'output')
  const screened = stream.screen('output', output)
  return [
    ...(mismatch ? [{ rule: 'output-schema', message: shorten(mismatch) }] : []),
    ...(screened ? [{ rule: 'screen', message: screened }] : []),
  ]
}

/** The message does not give the log away: a plan is the agent's own account, not something to copy. */
function planMismatch(context: RunContext, plan: readonly string[]): Reason | undefined {
  const executed = context.executedSteps()
  const differs = executed.findIndex(({ action }, index) => action !== plan[index])
  if (differs < 0 && plan.length === executed.length) return undefined
  const place = (differs < 0 ? executed.length : differs) + 1
  return { rule: 'plan', message: `The plan differs from what ran, at its step ${place}.` }
}
