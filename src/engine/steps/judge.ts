import { type Decimal, decimal, subtract } from '../../base/decimal'
import { LIMITS } from '../../base/limits'
import { messageOf } from '../../base/problem'
import { type Expression, shorten } from '../../policy/cel/expression'
import { toNumber } from '../../policy/cel/values'
import { type Before, type Budget, type Contract, firstName } from '../../policy/contract'
import type { Key } from '../../policy/key'
import { checkRule, type Failure } from '../../policy/rule'
import { saltedHash } from '../../receipts/format'
import { mayPropose } from '../access'
import { type Admission, roleRefusal, statelessFailures } from '../admit'
import type { RunContext } from '../context'
import { type Grant, identify, isRevoked, type Principal } from '../directory'
import { accountKey, consultTotal, FOREVER, fits, isTakenTwice, keyedAccounts } from '../ledger'
import { RunScope } from '../scope'
import type { Hold, Run, Step } from '../state/model'
import { holds } from './holds'

export interface Judgement {
  /** The step with its proposer, resource and grant as they stand now. */
  readonly step: Step
  readonly failures: readonly Failure<Before>[]
  /** What it must hold in order to go ahead. */
  readonly demands: readonly Hold[]
}

const denial = (rule: string, message: string): Failure<Before> => ({ rule, message, else: 'deny' })

export const repeated = ({ action }: Step): Failure<Before> =>
  denial('once', `${action} has been done, or is under way, for this key. Do not repeat it.`)

/** `principal` is the step's proposer as the directory has them now. */
export function proposerLapse(
  principal: Principal | undefined,
  { proposerKey, updatedAt }: Step,
): Failure<Before> | undefined {
  if (!principal || isRevoked(principal, proposerKey))
    return denial('revoked', 'The proposer, or the key it used, has been revoked.')
  // Its key was good when it last moved, and could be any that has been revoked since.
  if (proposerKey !== null && (principal.unlistedRevocationAt ?? -1) >= updatedAt)
    return denial('revoked', "Too many of the proposer's keys were revoked while this waited. Propose it again.")
  if (principal.status === 'active') return undefined
  return denial('suspended', 'The proposer is suspended until an admin restores it.')
}

/**
 * Checks a step against everything that can change while it waits. Proposing, approving and claiming all call this,
 * so a late approval skips nothing. It changes no state.
 */
export function judge(
  context: RunContext,
  contract: Contract,
  proposed: Step,
  admitted?: Admission['failures'],
): Judgement {
  const { tx } = context
  const principal = tx.principal(proposed.proposer.id)
  let step = principal ? { ...proposed, proposer: identify(principal, proposed.proposer.environment) } : proposed
  const refuse = (failure: Failure<Before>): Judgement => ({ step, failures: [failure], demands: [] })

  const lapsed = proposerLapse(principal, step)
  if (lapsed) return refuse(lapsed)
  if (tx.tenant.stopped) return refuse(denial('stopped', 'An admin has stopped every agent of this tenant.'))
  const role = roleRefusal(contract, step.proposer)
  if (role) return refuse({ ...role, else: 'deny' })

  const failures: Failure<Before>[] = []
  const demands: Hold[] = []
  /** An expression that fails denies, in the name of the rule that needed it. */
  const attempt = (rule: string, check: () => void): void => {
    try {
      check()
    } catch (error) {
      const cause = context.stream.redacts ? '' : `: ${messageOf(error)}`
      failures.push({
        rule,
        message: shorten(`${rule} could not be worked out for these args${cause}.`),
        else: 'error',
      })
    }
  }

  attempt('resource', () => {
    step = withResource(context, contract.resource, step)
  })
  const grant = contract.takesGrants ? coveringGrant(context, step) : undefined
  let grantUsed = false
  const useGrant = (): Grant | undefined => {
    grantUsed = true
    return grant
  }
  const scope = new RunScope(context, { step, grant: useGrant })

  const rival = phaseRival(context, contract, step.id)
  if (rival) failures.push(rival)
  const stateless = admitted ?? statelessFailures(contract, step.proposer, step.args ?? {})
  contract.require.forEach((rule, index) => {
    const failure = rule.stateless ? stateless[index] : checkRule(rule, scope)
    if (failure) failures.push(failure)
  })

  const exceeded: string[] = []
  for (const budget of contract.budgets) {
    attempt(budget.id, () => {
      const hold = budgetHold(context, budget, step, scope)
      demands.push(hold)
      const held = holds(step, hold)
      // What let it past the limit must still stand at each later check.
      if (held ? !step.exceeded?.includes(budget.id) : fits(tx, hold, budget.max)) return
      exceeded.push(budget.id)
      failures.push(overBudget(budget, hold, subtract(consultTotal(tx, hold), held ? hold.amount : '0')))
    })
  }
  attempt('once', () => {
    if (!contract.once) return
    const hold = onceHold(context, contract, contract.once, scope)
    demands.push(hold)
    if (holds(step, hold) ? isTakenTwice(tx, hold) : !fits(tx, hold, '1')) failures.push(repeated(step))
  })

  const standing = failures.filter((failure) => failure.else !== 'grant' || !useGrant()).map(explainGrant(step))
  const used = grantUsed ? grant : undefined
  return {
    step: { ...step, grant: used, exceeded: exceeded.length > 0 ? exceeded : undefined },
    failures: standing,
    demands: used ? [...demands, grantHold(context, used)] : demands,
  }
}

export const transitionsOf = ({ transition, moreTransitions = [] }: Run): string[] =>
  transition === null ? [] : [transition, ...moreTransitions]

/** One step with `to` is in flight at a time. `step` is the one that asks, if it exists yet. */
export function phaseRival({ run }: RunContext, { document }: Contract, step?: string): Failure<Before> | undefined {
  if (!document.to || transitionsOf(run).every((id) => id === step)) return undefined
  return denial('phase', 'Another step that changes the phase is in flight. Wait for its result.')
}

export function onceHold({ tx, run }: RunContext, { action, document }: Contract, once: Key, scope: RunScope): Hold {
  const accountOf = (key: string | undefined): string =>
    accountKey('once', firstName(action, document), { partition: run.partition, key })
  return { ...keyedAccounts(tx, once(scope), accountOf), amount: '1' }
}

export function withResource(context: RunContext, expression: Expression | undefined, step: Step): Step {
  if (!expression) return step
  const resource = expression.evaluate(new RunScope(context, { step }))
  if (typeof resource !== 'string' || resource.length > LIMITS.resourceLength) {
    throw new Error(`it must be a string of up to ${LIMITS.resourceLength} characters`)
  }
  return resource === step.resource ? step : { ...step, resource, resourceHash: saltedHash(step.salt, resource) }
}

export function budgetHold(
  { tx, run }: RunContext,
  { firstName, sum, key, per, window }: Budget,
  step: Step,
  scope: RunScope,
): Hold {
  const amount = sum ? toNumber(sum.evaluate(scope)) : 1
  if (amount < 0) throw new Error('the amount is negative')
  const principal = per === 'principal' ? step.proposer.id : undefined
  const accounts = keyedAccounts(tx, key?.(scope), (key) =>
    accountKey('budget', firstName, { partition: run.partition, principal, key }, per === 'run' ? run.id : undefined),
  )
  return { ...accounts, amount: decimal(amount), window: per === 'run' ? window : (window ?? FOREVER) }
}

function overBudget(budget: Budget, { amount }: Hold, used: Decimal): Failure<Before> {
  const left = subtract(budget.max, used)
  const message = `This needs ${amount} of the budget ${budget.id}, which has ${left.startsWith('-') ? 0 : left} of ${budget.max} left.`
  return { rule: budget.id, message, else: budget.else }
}

const grantHold = ({ run }: RunContext, { id }: Grant): Hold => ({
  account: accountKey('grant', id, { partition: run.partition }),
  amount: '1',
})

/** The grant that the step already holds a use of, or else the one that expires first. */
function coveringGrant(context: RunContext, step: Step): Grant | undefined {
  const covering = context.tx
    .grants(step.proposer.id)
    .filter(({ actions, resource }) => actions.includes(step.action) && covers(resource, step.resource ?? ''))
    .filter(({ issuer, roles = [] }) => {
      const principal = context.tx.principal(issuer)
      return (
        principal?.status === 'active' &&
        roles.every((role) => principal.roles.includes(role)) &&
        !mayPropose(context, principal)
      )
    })
    .sort((a, b) => a.expiresAt - b.expiresAt)
  return (
    covering.find((grant) => holds(step, grantHold(context, grant))) ??
    covering.find((grant) => fits(context.tx, grantHold(context, grant), decimal(grant.uses)))
  )
}

const covers = (granted: string, resource: string): boolean =>
  granted.endsWith('*') ? resource.startsWith(granted.slice(0, -1)) : granted === resource

const explainGrant =
  ({ action, resource }: Step) =>
  (failure: Failure<Before>): Failure<Before> => {
    if (failure.else !== 'grant') return failure
    return {
      ...failure,
      message: `${failure.message} An approver can issue a grant for ${action} on ${resource ?? '*'}.`,
    }
  }
