import { type Decimal, decimal, subtract } from '../../base/decimal'
import { LIMITS } from '../../base/limits'
import { messageOf } from '../../base/problem'
import { type Expression, shorten } from '../../policy/cel/expression'
import { toNumber } from '../../policy/cel/values'
import { type Before, type Budget, type Contract, firstName } from '../../policy/contract'
import type { Key } from '../../policy/key'
import { checkRule, type Failure, onError, type Reason } from '../../policy/rule'
import { saltedHash } from '../../receipts/format'
import { brakeRefusal, mayPropose } from '../access'
import { type Admission, contentRefusals, roleRefusal, statelessFailures } from '../admit'
import type { RunContext } from '../context'
import { type Grant, identify, isRevoked, type Principal } from '../directory'
import { judgeFlow } from '../flow/rules'
import {
  accountKey,
  consultTotal,
  FOREVER,
  fits,
  hasReserved,
  isTakenTwice,
  keyedAccounts,
  runAccountKey,
} from '../ledger'
import { RunScope } from '../scope'
import type { Reservation } from '../state/model'
import { type Step, type WaitingStep, withConsent } from '../state/step'
import { originalOf } from './save'

// Finds the rules that a step fails, and changes nothing. `verdict.ts` says what follows from them.

export interface Judgement {
  /** The step with its proposer, resource and grant as they stand now. */
  readonly step: WaitingStep
  readonly failures: readonly Failure<Before>[]
  /** What it must reserve in order to go ahead. */
  readonly demands: readonly Reservation[]
  /** It fails on identity, a role or a brake, which hold even in a stream that observes. */
  readonly barred?: true
}

const denial = (rule: string, message: string): Failure<Before> => ({ rule, message, else: 'deny' })

/** For reasons that deny a step whatever its other rules say. */
export function refused(step: WaitingStep, ...reasons: Reason[]): Judgement {
  return { step, failures: reasons.map(({ rule, message }) => denial(rule, message)), demands: [], barred: true }
}

export const SUSPENDED: Reason = { rule: 'suspended', message: 'The proposer is suspended until an admin restores it.' }

const repeated = ({ action }: Step): Failure<Before> =>
  denial('once', `${action} has been done, or is under way, for this key. Do not repeat it.`)

/** `principal` is the step's proposer as the directory has them now. */
function proposerRefusal(principal: Principal | undefined, { proposerKey, updatedAt }: Step): Reason | undefined {
  if (!principal || isRevoked(principal, proposerKey))
    return denial('revoked', 'The proposer, or the key it used, has been revoked.')
  // Its key was good when it last moved, and could be any that has been revoked since.
  if (proposerKey !== null && (principal.unlistedRevocationAt ?? -1) >= updatedAt)
    return denial('revoked', "Too many of the proposer's keys were revoked while this waited. Propose it again.")
  return principal.status === 'active' ? undefined : SUSPENDED
}

/** Checks all that can change while a step waits. It is judged again at every move, so a late approval skips nothing. */
export function judge(context: RunContext, waiting: WaitingStep, admitted?: Admission['failures']): Judgement {
  const contract = context.contractOf(waiting)
  const principal = context.tx.principal(waiting.proposer.id)
  if (waiting.undoes) return judgeRollback(context, contract, waiting, principal)
  const step = principal ? { ...waiting, proposer: identify(principal, waiting.proposer) } : waiting
  const refusal =
    proposerRefusal(principal, step) ??
    (context.tx.tenant.stopped ? denial('stopped', 'An admin has stopped every agent of this tenant.') : undefined) ??
    roleRefusal(contract, step.proposer)
  return refusal ? refused(step, refusal) : judgeRules(context, contract, step, admitted)
}

/** A supervisor's order stands in for the rules, whose facts may be gone. It lapses with that supervisor. */
function judgeRollback(context: RunContext, contract: Contract, step: WaitingStep, supervisor?: Principal): Judgement {
  const demoted =
    supervisor && brakeRefusal(context, supervisor) && denial('role', `${supervisor.id} is no longer a supervisor.`)
  const refusal =
    proposerRefusal(supervisor, step) ??
    demoted ??
    alreadyDone(context, step) ??
    phaseConflict(context, contract, step.id)
  return refusal ? refused(step, refusal) : { step, failures: [], demands: step.reservations ?? [] }
}

/** Since this rollback was ordered, a step that was given up has turned out to have done its work. */
function alreadyDone(context: RunContext, step: Step): Reason | undefined {
  // Its once key is all that a rollback reserves.
  if (step.reservations?.some((key) => isTakenTwice(context.tx, key))) return repeated(step)
  const earlier = originalOf(context, step)?.rollback?.steps.find((id) => id !== step.id)
  return earlier ? denial('once', `The earlier rollback ${earlier} has reported success.`) : undefined
}

function judgeRules(
  context: RunContext,
  contract: Contract,
  step: WaitingStep,
  admitted?: Admission['failures'],
): Judgement {
  const { tx } = context
  const failures: Failure<Before>[] = []
  const demands: Reservation[] = []
  /** An expression that fails denies, in the name of the rule that needed it. */
  const attempt = (rule: string, check: () => void, otherwise: Before = 'deny'): void => {
    try {
      check()
    } catch (error) {
      const cause = context.stream.redacts ? '' : `: ${messageOf(error)}`
      const message = shorten(`${rule} could not be worked out for these args${cause}.`)
      failures.push({ rule, message, else: onError(otherwise) })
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

  const conflict = phaseConflict(context, contract, step.id)
  if (conflict) failures.push(conflict)
  const stateless = admitted ?? statelessFailures(contract, step.proposer, step)
  contract.require.forEach((rule, index) => {
    const failure = rule.stateless ? stateless[index] : checkRule(rule, scope)
    if (failure) failures.push(failure)
  })

  const { failures: untraced, flow } = judgeFlow(context, contract, step)
  failures.push(...untraced)

  const exceeded: string[] = []
  for (const budget of contract.budgets) {
    attempt(
      budget.id,
      () => {
        const reservation = budgetReservation(context, budget, step, scope)
        demands.push(reservation)
        const reserved = hasReserved(step, reservation)
        // What let it past the limit must still stand at each later check.
        if (reserved ? !step.consent.exceeded?.includes(budget.id) : fits(tx, reservation, budget.max)) return
        exceeded.push(budget.id)
        failures.push(
          overBudget(budget, reservation, subtract(consultTotal(tx, reservation), reserved ? reservation.amount : '0')),
        )
      },
      budget.else,
    )
  }
  attempt('once', () => {
    if (!contract.once) return
    const reservation = onceReservation(context, contract, contract.once, scope)
    demands.push(reservation)
    if (hasReserved(step, reservation) ? isTakenTwice(tx, reservation) : !fits(tx, reservation, '1'))
      failures.push(repeated(step))
  })

  const standing = failures.filter((failure) => failure.else !== 'grant' || !useGrant()).map(explainGrant(step))
  // Enforcing would have stopped at these. The rules were run all the same, for what the step must reserve.
  const misfits = context.stream.observes ? contentRefusals(context.stream, contract, step) : []
  const used = grantUsed ? grant : undefined
  return {
    step: withConsent({ ...step, flow }, { grant: used, exceeded: exceeded.length > 0 ? exceeded : undefined }),
    failures: misfits.length > 0 ? misfits.map(({ rule, message }) => denial(rule, message)) : standing,
    demands: used ? [...demands, grantReservation(context, used)] : demands,
  }
}

/** One step with `to` is in flight at a time. `step` is the one that asks, if it exists yet. */
export function phaseConflict({ run }: RunContext, { document }: Contract, step?: string): Failure<Before> | undefined {
  if (!document.to || run.phaseSteps.every((id) => id === step)) return undefined
  return denial('phase', 'Another step that changes the phase is in flight. Wait for its result.')
}

export function onceReservation(
  { tx, run }: RunContext,
  { action, document }: Contract,
  once: Key,
  scope: RunScope,
): Reservation {
  const accountOf = (key: string | undefined): string =>
    accountKey('once', firstName(action, document), { partition: run.partition, key })
  return { ...keyedAccounts(tx, once(scope), accountOf), amount: '1' }
}

export function withResource<S extends Step>(context: RunContext, expression: Expression | undefined, step: S): S {
  if (!expression) return step
  const resource = expression.evaluate(new RunScope(context, { step }))
  if (typeof resource !== 'string' || resource.length > LIMITS.resourceLength) {
    throw new Error(`it must be a string of up to ${LIMITS.resourceLength} characters`)
  }
  return resource === step.resource ? step : { ...step, resource, resourceHash: saltedHash(step.salt, resource) }
}

export function budgetReservation(
  { tx, run }: RunContext,
  { firstName, sum, key, per, window }: Budget,
  step: Step,
  scope: RunScope,
): Reservation {
  const amount = sum ? toNumber(sum.evaluate(scope)) : 1
  if (amount < 0) throw new Error('the amount is negative')
  const principal = per === 'principal' ? step.proposer.id : undefined
  const accounts = keyedAccounts(tx, key?.(scope), (key) =>
    per === 'run'
      ? runAccountKey('budget', firstName, { partition: run.partition, key }, run)
      : accountKey('budget', firstName, { partition: run.partition, principal, key }),
  )
  return { ...accounts, amount: decimal(amount), window: per === 'run' ? window : (window ?? FOREVER) }
}

function overBudget(budget: Budget, { amount }: Reservation, used: Decimal): Failure<Before> {
  const left = subtract(budget.max, used)
  const message = `This needs ${amount} of the budget ${budget.id}, which has ${left.startsWith('-') ? 0 : left} of ${budget.max} left.`
  return { rule: budget.id, message, else: budget.else }
}

const grantReservation = ({ run }: RunContext, { id }: Grant): Reservation => ({
  account: accountKey('grant', id, { partition: run.partition }),
  amount: '1',
})

/** The grant that the step has already reserved a use of, or else the one that expires first. */
function coveringGrant(context: RunContext, step: Step): Grant | undefined {
  const covering = context.tx
    .grants(step.proposer.id)
    .filter(
      ({ actions, resource }) =>
        [step.action, context.stream.contractName(step.action)].some((name) => actions.includes(name)) &&
        covers(resource, step.resource ?? ''),
    )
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
    covering.find((grant) => hasReserved(step, grantReservation(context, grant))) ??
    covering.find((grant) => fits(context.tx, grantReservation(context, grant), decimal(grant.uses)))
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
