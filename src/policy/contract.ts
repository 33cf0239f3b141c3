import { type Decimal, decimal } from '../base/decimal'
import { parseDuration } from '../base/duration'
import { hashOf } from '../base/hash'
import { compileExpression, type Expression } from './cel/expression'
import { DEFAULTS } from './defaults'
import { compileFlow, type FlowContract } from './flow'
import type { BudgetDocument, ContractDocument, Executor, RequireDocument, StreamDocument } from './format'
import { compileKey, compileTags, type Key, type Tag } from './key'
import { compileRule, type Rule } from './rule'
import { compileSchema, type SchemaCheck } from './schema'

export type Before = 'deny' | 'ask' | 'grant' | 'confirm' | 'warn'
export type After = 'escalate' | 'fail' | 'warn'

export interface Approvers {
  readonly role: string
  readonly quorum: number
  readonly ttl: number
  readonly slack: { readonly channel: string } | undefined
}

export interface Budget {
  readonly id: string
  readonly firstName: string
  readonly sum: Expression | undefined
  readonly key: Key | undefined
  readonly max: Decimal
  readonly per: BudgetDocument['per']
  readonly window: number | undefined
  readonly else: Before
}

/** An action's rules with its stream's folded in, defaults filled and expressions compiled. */
export interface Contract {
  readonly action: string
  readonly hash: string
  readonly document: ContractDocument
  readonly actors: readonly string[]
  readonly approvers: Approvers | undefined
  readonly executor: Executor
  readonly timeout: number
  readonly verifier: { readonly role: string; readonly before: boolean; readonly after: boolean } | undefined
  /** Under `containment: strict`, and not a read. */
  readonly contained: boolean
  /** Whether a grant could change its verdict. */
  readonly takesGrants: boolean
  readonly args: SchemaCheck | undefined
  readonly result: SchemaCheck | undefined
  readonly resource: Expression | undefined
  readonly once: Key | undefined
  readonly tags: readonly Tag[]
  readonly require: readonly Rule<Before>[]
  readonly ensure: readonly Rule<After>[]
  readonly budgets: readonly Budget[]
  readonly flow: FlowContract
  readonly learn: readonly (readonly [fact: string, expression: Expression])[]
  readonly rollback: { readonly action: string; readonly args: Expression; readonly within: number } | undefined
}

/** Applies `compile` to a key that the policy may have left out. */
export const optional = <Value, Compiled>(
  value: Value | undefined,
  compile: (value: Value) => Compiled,
): Compiled | undefined => (value === undefined ? undefined : compile(value))

/** The name before any renaming. Records stay under it, so runs of the old and the new policy share one account. */
export const firstName = (name: string, { renamed_from }: { readonly renamed_from?: string | undefined }): string =>
  renamed_from ?? name

export const budgetsOf = (stream: StreamDocument, action: string): BudgetDocument[] =>
  (stream.budgets ?? []).filter(({ actions }) => actions?.includes(action) ?? true)

/** Covers the stream's name, the action's, and everything that the contract says or inherits. */
export function contractHash(streamName: string, stream: StreamDocument, action: string): string {
  const { actors, approvers, require, ensure, screen, containment, flow } = stream
  const inherited = {
    actors,
    approvers,
    require,
    ensure,
    screen,
    containment,
    flow,
    budgets: budgetsOf(stream, action),
  }
  return hashOf({ stream: streamName, action, contract: stream.contracts[action], inherited })
}

export function compileContract(
  streamName: string,
  stream: StreamDocument,
  action: string,
  document: ContractDocument,
): Contract {
  const contained = stream.containment === 'strict' && document.effect !== 'read'
  const require = [...phaseRule(document), ...(stream.require ?? []), ...(document.require ?? [])]
  if (contained) require.push(BOUNDED_RESOURCE)
  if (contained || document.ask) require.push(ALWAYS_ASK)
  return {
    action,
    hash: contractHash(streamName, stream, action),
    document,
    actors: document.actors ?? stream.actors ?? [],
    approvers: optional(document.approvers ?? stream.approvers, compileApprovers),
    executor: document.executor ?? 'self',
    timeout: parseDuration(document.timeout ?? '15m'),
    verifier: optional(document.verifier, ({ role, when = 'both' }) => ({
      role,
      before: when !== 'after',
      after: when !== 'before',
    })),
    contained,
    takesGrants:
      [...require, ...budgetsOf(stream, action)].some((rule) => rule.else === 'grant') ||
      require.some(({ that }) => /\bgrant\b/.test(that)),
    args: optional(document.args, compileSchema),
    result: optional(document.result, compileSchema),
    resource: optional(document.resource, compileExpression),
    once: optional(document.once, compileKey),
    tags: compileTags(document.tags),
    require: require.map((rule) => compileRule(rule, 'deny')),
    ensure: [...(stream.ensure ?? []), ...(document.ensure ?? [])].map((rule) => compileRule(rule, 'escalate')),
    budgets: budgetsOf(stream, action).map(compileBudget),
    flow: compileFlow(document),
    learn: Object.entries(document.learn ?? {}).map(([fact, source]) => [fact, compileExpression(source)]),
    rollback: compileRollback(document),
  }
}

const ALWAYS_ASK: RequireDocument = {
  id: 'ask',
  that: 'false',
  else: 'ask',
  message: 'A person must approve this action.',
}

const BOUNDED_RESOURCE: RequireDocument = {
  id: 'containment',
  that: "resource.trim() != '' && !['*', '?', '%'].exists(wildcard, resource.contains(wildcard))",
  message: 'Name exactly one resource, with no wildcard.',
}

function phaseRule({ from }: ContractDocument): RequireDocument[] {
  if (from === undefined) return []
  const phases = [from].flat()
  const message = `This action starts only in phase ${phases.join(' or ')}; the run is in {{ phase }}.`
  return [{ id: 'phase', that: `phase in ${JSON.stringify(phases)}`, message }]
}

export const compileApprovers = ({
  role,
  quorum = 1,
  ttl = '1h',
  slack,
}: NonNullable<ContractDocument['approvers']>): Approvers => ({
  role,
  quorum,
  ttl: parseDuration(ttl),
  slack,
})

const compileBudget = (budget: BudgetDocument): Budget => ({
  id: budget.id,
  firstName: firstName(budget.id, budget),
  sum: optional(budget.sum, compileExpression),
  key: optional(budget.key, compileKey),
  max: decimal(budget.max),
  per: budget.per,
  window: optional(budget.window, parseDuration),
  else: budget.else ?? 'deny',
})

function compileRollback({ rollback }: ContractDocument): Contract['rollback'] {
  if (!rollback || 'plan' in rollback) return undefined
  return {
    action: rollback.action,
    args: compileExpression(rollback.args),
    within: parseDuration(rollback.within ?? DEFAULTS.rollbackWithin),
  }
}
