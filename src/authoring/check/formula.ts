import type { Node } from '../../policy/cel/syntax'
import { allBut, type Domain, intersect, isEmpty, KINDS, PRESENT, sizeOf } from './domain'
import { callOf, literalOf, presenceOf, type Read, readOf, type Scalar, spelled, textOf } from './reads'

/** A condition on terms such as `args.amount`. It may admit more than what it describes, never less. */
export type Formula =
  | { readonly all: readonly Formula[] }
  | { readonly any: readonly Formula[] }
  | { readonly term: string; readonly domain: Domain }

export const ANYTHING: Formula = { all: [] }
const NEVER: Formula = { any: [] }

/** What must be so for an expression to give true. */
export const holds = (node: Node): Formula => outcome(node, true, false)
/** What must be so for it to give false. */
export const refutes = (node: Node): Formula => outcome(node, false, false)
/** What must be so for it to give anything but true, an error included. */
export const fails = (node: Node): Formula => outcome(node, false, true)

function outcome(node: Node, value: boolean, orError: boolean): Formula {
  const literal = literalOf(node)
  if (literal !== undefined) return literal === value || (orError && literal !== !value) ? ANYTHING : NEVER
  const { name, args = [] } = callOf(node) ?? {}
  const [first, second, third] = args
  if (name === '!_' && first) return outcome(first, !value, orError)
  if (name === '_&&_' || name === '_||_') {
    const parts = args.map((arg) => outcome(arg, value, orError))
    return (name === '_&&_') === value ? { all: parts } : { any: parts }
  }
  if (name === '_?_:_' && first && second && third && !orError) {
    const taken = { all: [holds(first), outcome(second, value, false)] }
    return { any: [taken, { all: [refutes(first), outcome(third, value, false)] }] }
  }
  const test = testOf(node)
  if (!test) return ANYTHING
  const exact = { term: test.term, domain: value ? test.yes : test.no }
  return orError ? { any: [exact, { term: test.term, domain: test.error }] } : exact
}

/** A test of one term, with the values for which it is true, false, and may be an error. */
export interface Test {
  readonly term: string
  readonly yes: Domain
  readonly no: Domain
  readonly error: Domain
}

const MIRRORED: Readonly<Record<string, string>> = { '_<_': '_>_', '_<=_': '_>=_', '_>_': '_<_', '_>=_': '_<=_' }
const ABSENT: Domain = { kinds: ['absent'] }

export function testOf(node: Node): Test | undefined {
  const { name = '', args: [left, right] = [] } = callOf(node) ?? {}
  // `'a' in x` tests for a member only if `x` is a map, which `args` always is.
  const tested = presenceOf(node)
  const onArgs = tested?.root === 'args' && tested.fields.length === 1
  const member = name === '' || onArgs ? pathOf(tested) : undefined
  if (member) return { term: member, yes: { kinds: PRESENT }, no: ABSENT, error: onArgs ? { kinds: [] } : ABSENT }

  const flag = termOf(node)
  if (flag) return { ...among(flag, [true]), no: among(flag, [false]).yes, error: { kinds: allBut('boolean') } }

  const swapped = name !== '@in' && literalOf(left) !== undefined
  const term = termOf(swapped ? right : left)
  if (!term) return undefined
  if (name === '@in' && right?.exprKind.case === 'listExpr') {
    const values = right.exprKind.value.elements.map(literalOf)
    return values.every((each) => each !== undefined) ? among(term, values) : undefined
  }
  const constant = literalOf(swapped ? left : right)
  if (constant === undefined) return undefined
  if (name === '_==_') return among(term, [constant])
  if (name === '_!=_') return negated(among(term, [constant]))
  if (typeof constant !== 'number' || !Object.hasOwn(MIRRORED, name)) return undefined
  const operator = swapped ? MIRRORED[name] : name
  const open = operator === '_<_' || operator === '_>=_'
  const below: Test = {
    term,
    yes: { kinds: ['number'], max: { at: constant, open } },
    no: { kinds: ['number'], min: { at: constant, open: !open } },
    error: { kinds: allBut('number') },
  }
  return operator === '_<_' || operator === '_<=_' ? below : negated(below)
}

const negated = (test: Test): Test => ({ ...test, yes: test.no, no: test.yes })

function among(term: string, values: readonly Scalar[]): Test {
  const set = new Set(values)
  return { term, yes: { kinds: PRESENT, only: set }, no: { kinds: PRESENT, except: set }, error: ABSENT }
}

/** A read that names one value however often it is made. */
function pathOf(read: Read | undefined): string | undefined {
  const fixed = read && !read.fields.includes(null) && (read.root !== 'last()' || read.action !== undefined)
  const isValue =
    read && (read.fields.length > 0 || read.root === 'phase' || read.root === 'resource' || read.root === 'result')
  return fixed && isValue && read.root !== 'google' ? spelled(read) : undefined
}

function termOf(node: Node | undefined): string | undefined {
  const { name, args: [only, extra] = [] } = (node && callOf(node)) ?? {}
  if (name === 'count') return textOf(only) === undefined ? undefined : `count('${textOf(only)}')`
  const inner = (name === 'size' || name === 'said') && !extra ? pathOf(readOf(only)) : undefined
  return inner ? `${name}(${inner})` : pathOf(readOf(node))
}

const TALLY: Domain = { kinds: ['number', 'absent'], integer: true, min: { at: 0, open: false } }
const MAX_STEPS = 4000

interface Agenda {
  readonly formula: Formula
  readonly next: Agenda | undefined
}

/** Whether some values meet the formula, as far as it tells. Undefined if `afford` refuses, or after `MAX_STEPS`. */
export function satisfiable(formula: Formula, afford: (steps: number) => boolean = () => true): boolean | undefined {
  let steps = 0

  // Everything certain is applied before the next choice is tried.
  function search(
    start: Formula,
    waiting: Agenda | undefined,
    known: Map<string, Domain>,
    depth: number,
  ): boolean | undefined {
    let choices = waiting
    const pending = [start]
    for (let item = pending.pop(); item; item = pending.pop()) {
      const before = 'term' in item ? (known.get(item.term) ?? initial(item.term)) : undefined
      const cost = before && 'term' in item ? (sizeOf(before) + sizeOf(item.domain)) / 2 : 1
      steps += cost
      if (!afford(cost) || steps > MAX_STEPS || depth > 200) return undefined
      if ('all' in item) for (const part of item.all) pending.push(part)
      else if ('any' in item) choices = { formula: item, next: choices }
      else if (before) {
        const domain = intersect(before, item.domain)
        if (isEmpty(domain)) return false
        known.set(item.term, domain)
      }
    }
    if (!choices || !('any' in choices.formula)) return true
    for (const option of choices.formula.any) {
      steps += known.size / 8
      const found = search(option, choices.next, new Map(known), depth + 1)
      if (found !== false) return found
    }
    return false
  }

  return search(formula, undefined, new Map(), 0)
}

const initial = (term: string): Domain => (/^(?:size|count)\(/.test(term) ? TALLY : { kinds: KINDS })

/** Whenever `premise` is met, the expression is certain to give true. */
export const implies = (premise: Formula, conclusion: Node, afford?: (steps: number) => boolean): boolean =>
  satisfiable({ all: [premise, fails(conclusion)] }, afford) === false

/** The formula with only the conditions on terms that `keep` picks. */
export function restricted(formula: Formula, keep: (term: string) => boolean): Formula {
  if ('term' in formula) return keep(formula.term) ? formula : ANYTHING
  const each = (parts: readonly Formula[]): Formula[] => parts.map((part) => restricted(part, keep))
  return 'all' in formula ? { all: each(formula.all) } : { any: each(formula.any) }
}

export const conditionsIn = (formula: Formula): Extract<Formula, { term: string }>[] =>
  'term' in formula ? [formula] : ('all' in formula ? formula.all : formula.any).flatMap(conditionsIn)
