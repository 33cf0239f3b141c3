import type { InboxItem } from '../../api/runs'
import type { StepReview, StepView } from '../../api/steps'
import type { Expression } from '../../policy/cel/expression'
import { argPathsIn } from '../../policy/cel/paths'
import type { Contract } from '../../policy/contract'
import type { RunContext } from '../context'
import type { Step } from '../state/step'
import { stillApproves } from '../steps/verdict'
import { viewStep } from '../views'

/** An open inbox asks every few seconds, so each expression is parsed once. */
const parsed = new WeakMap<Expression, string[][]>()

function pathsOf(expression: Expression): string[][] {
  if (!parsed.has(expression)) parsed.set(expression, argPathsIn(expression.source))
  return parsed.get(expression) ?? []
}

function expressionsOf({ require, budgets, flow }: Contract, rule: string): (Expression | undefined)[] {
  if (rule === 'origin') return flow.origins?.map(([, values]) => values) ?? []
  if (rule === 'audience') return [flow.sendsTo]
  return [require.find(({ id }) => id === rule)?.that, budgets.find(({ id }) => id === rule)?.sum]
}

/** What an inbox says of a pending step, beyond the step itself. */
export function aboutRequest(context: RunContext, step: Step): Pick<InboxItem, 'asks_about' | 'held_by'> {
  if (step.status !== 'pending') return {}
  const paths = step.reasons
    .flatMap(({ rule }) => expressionsOf(context.contractOf(step), rule))
    .flatMap((expression) => (expression ? pathsOf(expression) : []))
  const heldBy = [
    context.run.status === 'paused' && ('pause' as const),
    context.tx.principal(step.proposer.id)?.status === 'suspended' && ('suspension' as const),
  ]
  return {
    asks_about: [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()],
    held_by: heldBy.filter((cause) => cause !== false),
  }
}

/** For someone who is to answer, so a pending step lists only the approvals that still count. */
export function viewToAnswer(context: RunContext, step: Step): StepView {
  const view = viewStep(context, step, context.tx.caller)
  if (step.status !== 'pending') return view
  return { ...view, approved_by: view.approved_by.filter((id) => stillApproves(context, step, id)) }
}

/** Back to the agent's own args, so that a second edit cannot hide the first. */
export function editsOf(context: RunContext, step: Step): Pick<StepReview, 'original_args' | 'editors'> {
  const editors: string[] = []
  let first: Step | undefined = step
  while (first?.replaces) {
    if (first.edit) editors.unshift(first.edit.by)
    first = context.tables.steps.get(first.replaces)
  }
  const original = first === step ? undefined : first
  return { original_args: original && context.withArgs(original).args, editors: [...new Set(editors)] }
}
