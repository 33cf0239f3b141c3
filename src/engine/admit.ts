import type { CelValue } from '@bufbuild/cel'
import type { Proposal } from '../api/steps'
import { isWildcard } from '../base/action'
import { sha256 } from '../base/hash'
import type { Json, JsonObject } from '../base/json'
import { messageOf, Problem } from '../base/problem'
import { type Scope, shorten, type Variable } from '../policy/cel/expression'
import { fromJson, toJson } from '../policy/cel/values'
import { type Stream, UNWRITTEN } from '../policy/compile'
import type { Before, Contract } from '../policy/contract'
import { urlMisfit } from '../policy/executor'
import { businessKey } from '../policy/key'
import { checkRule, type Failure, type Reason } from '../policy/rule'
import { Meter } from '../policy/work'
import { holdsAny, type Identity } from './directory'

/** What can be said of a proposal without the run's history. */
export interface Admission {
  /** Reasons that deny it whatever the run has seen. No rule is evaluated then. */
  readonly refusals: readonly Reason[]
  /** Whether the refusal also pauses the run. */
  readonly escalates?: boolean
  /** The stateless rules that failed, by their place in the contract's `require`. */
  readonly failures: Readonly<Record<number, Failure<Before>>>
}

const refuse = (reason: Reason, escalates = false): Admission => ({ refusals: [reason], escalates, failures: {} })

/** The first half of a verdict. Pure, and free of state, so that Workers do this work and not the stream's one object. */
export function admit(stream: Stream, proposer: Identity, proposal: Proposal): Admission {
  const contract = stream.contract(proposal.action)
  if (!contract || isWildcard(proposal.action)) {
    const foreign = !contract && stream.policy.hasAction(proposal.action)
    const cause = foreign ? 'belongs to another stream' : 'has no contract'
    return refuse(unknownAction(cause), foreign)
  }
  if (!stream.observes && proposal.contract !== undefined && proposal.contract !== contract.hash) {
    const message = `This run holds ${contract.action} to the contract ${contract.hash}, not to the one named.`
    return refuse({ rule: 'contract-mismatch', message }, true)
  }
  const role = roleRefusal(contract, proposer)
  if (role) return refuse(role)
  const refusals = stream.observes ? unsendable(contract, proposal) : contentRefusals(stream, contract, proposal)
  return { refusals, failures: refusals.length > 0 ? {} : statelessFailures(contract, proposer, proposal) }
}

export function roleRefusal({ actors, action }: Contract, proposer: Identity): Reason | undefined {
  if (holdsAny(proposer, actors)) return undefined
  return { rule: 'role', message: `Proposing ${action} needs one of these roles: ${actors.join(', ')}.` }
}

const unknownAction = (cause: string): Reason => ({
  rule: 'unknown-action',
  message: `This action ${cause}. Propose only the actions listed in this run's contracts.`,
})

/** Even while observing, the guard sends its credentials to no URL but the contract's. */
function unsendable(contract: Contract, { args }: Proposal): Reason[] {
  const misfit = urlMisfit(contract, args)
  return misfit ? [{ rule: 'args-schema', message: shorten(misfit) }] : []
}

export function contentRefusals(
  stream: Stream,
  contract: Contract,
  {
    args = {},
    justification = '',
  }: { readonly args?: JsonObject | undefined; readonly justification?: string | undefined },
): Reason[] {
  if (contract.document === UNWRITTEN) return [unknownAction('has no contract')]
  const refusals: Reason[] = []
  const misfit = contract.args?.(args, 'args') ?? urlMisfit(contract, args)
  if (misfit) refusals.push({ rule: 'args-schema', message: shorten(misfit) })
  const screened = stream.screen('args', [args, justification])
  if (screened) refusals.push({ rule: 'screen', message: shorten(screened) })
  if (contract.contained && justification.trim() === '')
    refusals.push({ rule: 'containment', message: 'Give a justification for the approver to read.' })
  return refusals
}

export function statelessFailures(
  contract: Contract,
  principal: Identity,
  { action, args = {} }: { readonly action: string; readonly args?: Json | undefined },
): Admission['failures'] {
  const scope = scopeOf({ action, args: fromJson(args), principal: fromJson(principal) })
  const failures: Record<number, Failure<Before>> = {}
  contract.require.forEach((rule, index) => {
    const failure = rule.stateless && checkRule(rule, scope)
    if (failure) failures[index] = failure
  })
  return failures
}

const scopeOf = (values: Partial<Record<Variable, CelValue>>): Scope => ({
  meter: new Meter(),
  read: (name) => values[name],
})

export interface Placement {
  readonly partition: string
  readonly shard: number
}

/** Which of a stream's objects a run with this input belongs to. Never folded: that would move stored runs' ledgers. */
export function place({ partition }: Stream, input: Json): Placement {
  if (!partition) return { partition: 'all', shard: 0 }
  const scope = scopeOf({ input: fromJson(input) })
  try {
    const hash = sha256(businessKey(toJson(partition.by.evaluate(scope), scope.meter)))
    return { partition: hash.slice(0, 32), shard: Number.parseInt(hash.slice(0, 8), 16) % partition.shards }
  } catch (error) {
    const detail = `The input gives no partition value for ${partition.by.source}: ${messageOf(error)}.`
    throw new Problem('input-schema', detail)
  }
}
