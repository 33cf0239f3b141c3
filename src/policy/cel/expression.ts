import { type CelInput, type CelValue, celEnv, isCelError, plan } from '@bufbuild/cel'
import { LIMITS } from '../../base/limits'
import { metered, meterLoops, shortenLookups } from './cost'
import { type Context, HISTORY_FUNCTIONS, policyFunctions } from './functions'
import { nodesOf, parseExpression, splitTemplate } from './syntax'
import { toJson } from './values'

export const VARIABLES = [
  'action',
  'args',
  'result',
  'response',
  'output',
  'input',
  'facts',
  'principal',
  'resource',
  'grant',
  'phase',
  'now',
  'tainted',
] as const
export type Variable = (typeof VARIABLES)[number]

export interface Scope extends Context {
  /** Undefined where the variable does not exist. Called only for variables that the evaluation reaches. */
  read(variable: Variable): CelInput | undefined
}

export interface Expression {
  readonly source: string
  /** Reads nothing but the proposal and its proposer, so the Worker can evaluate it without the object. */
  readonly stateless: boolean
  /** Throws if the evaluation fails. */
  evaluate(scope: Scope): CelValue
}

// Evaluation is synchronous and never nested, so one slot serves the whole isolate.
let active: Scope | undefined

function current(): Scope {
  if (!active) throw new Error('no expression is being evaluated')
  return active
}

function within<Value>(scope: Scope, evaluate: () => Value): Value {
  active = scope
  try {
    return evaluate()
  } finally {
    active = undefined
  }
}

const library = celEnv({ funcs: policyFunctions(current) })
const env = metered(library, () => current().meter)

// No prototype: `constructor` is not a variable.
const bindings: Record<string, CelInput> = Object.create(
  null,
  Object.fromEntries(VARIABLES.map((name) => [name, { get: () => current().read(name) }])),
)

const STATEFUL = new Set<string>([
  ...VARIABLES.filter((name) => name !== 'action' && name !== 'args' && name !== 'principal'),
  ...HISTORY_FUNCTIONS,
])

/** Throws if the source is not CEL. */
export function compileExpression(source: string): Expression {
  const root = parseExpression(source)
  const stateless = nodesOf(root).every(({ exprKind: { case: kind, value } }) => {
    return !STATEFUL.has(kind === 'identExpr' ? value.name : kind === 'callExpr' ? value.function : '')
  })
  const program = plan(env, shortenLookups(meterLoops(root), VARIABLES))
  return {
    source,
    stateless,
    evaluate(scope) {
      const value = within(scope, () => program(bindings))
      // A function that ran out of work gave an error, which `||` may have absorbed.
      scope.meter.spend(1)
      if (isCelError(value)) throw value
      return value
    },
  }
}

export interface Template {
  readonly stateless: boolean
  render(scope: Scope): string
}

/** A message with `{{ CEL }}` in it. A part that fails shows as `?`: the rule's verdict stands either way. */
export function compileTemplate(message: string): Template {
  const parts = splitTemplate(message).map((part, index) => (index % 2 ? compileExpression(part.trim()) : part))
  return {
    stateless: parts.every((part) => typeof part === 'string' || part.stateless),
    render: (scope) => shorten(parts.map((part) => (typeof part === 'string' ? part : show(part, scope))).join('')),
  }
}

function show(expression: Expression, scope: Scope): string {
  try {
    const value = toJson(expression.evaluate(scope), scope.meter)
    return typeof value === 'string' ? value : JSON.stringify(value)
  } catch {
    return '?'
  }
}

export const shorten = (message: string): string =>
  (message.length > LIMITS.messageLength ? `${message.slice(0, LIMITS.messageLength)}…` : message).toWellFormed()
