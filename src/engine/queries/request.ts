import type { InboxItem } from '../../api/runs'
import type { Expression } from '../../policy/cel/expression'
import { argPathsIn } from '../../policy/cel/paths'
import type { Contract } from '../../policy/contract'
import type { RunContext } from '../context'
import type { Step } from '../state/step'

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
