import { type Node, structureOf } from '../../policy/cel/syntax'
import { holds, implies } from '../check/formula'
import { callOf, parseCel } from '../check/reads'
import type { Shift } from './direction'

/** Which of two CEL conditions passes more, where that is certain. */
export function compareConditions(before: string, after: string): Shift {
  if (before === after) return undefined
  const [old, next] = [parseCel(before), parseCel(after)]
  if (typeof old === 'string' || typeof next === 'string') return 'changed'
  const [wider, narrower] = [entails(old.root, next.root), entails(next.root, old.root)]
  return wider === narrower ? 'changed' : wider ? 'loosened' : 'tightened'
}

/** Matches whole clauses first, which also works for those that cannot be reasoned about, such as `said(args.to)`. */
function entails(premise: Node, conclusion: Node): boolean {
  const given = new Set(clauses(premise, '_&&_').map(structureOf))
  const formula = holds(premise)
  const alternatives = clauses(premise, '_||_').map(structureOf)
  return clauses(conclusion, '_&&_').every((clause) => {
    const options = new Set(clauses(clause, '_||_').map(structureOf))
    return (
      given.has(structureOf(clause)) ||
      [...options].some((option) => given.has(option)) ||
      alternatives.every((alternative) => options.has(alternative)) ||
      implies(formula, clause)
    )
  })
}

function clauses(node: Node, operator: '_&&_' | '_||_'): Node[] {
  const call = callOf(node)
  return call?.name === operator ? call.args.flatMap((arg) => clauses(arg, operator)) : [node]
}
