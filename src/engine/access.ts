import type { StepStatus } from '../api/steps'
import { Problem } from '../base/problem'
import type { Stream } from '../policy/compile'
import type { Contract } from '../policy/contract'
import type { RunContext } from './context'
import { holdsAny, type Identity } from './directory'
import type { Run } from './state/model'
import type { Step } from './state/step'
import type { Transaction } from './transaction'

// Who may do what in a run. Each `refusal` gives the reason or nothing, so that commands and the inbox share it.

type Who = Pick<Identity, 'id' | 'kind' | 'roles'>
export type Refusal = Problem | undefined

export function enforce(refusal: Refusal): void {
  if (refusal) throw refusal
}

const unless = (permitted: boolean | undefined, detail: string): Refusal =>
  permitted ? undefined : new Problem('forbidden', detail)

export const isMember = ({ run }: RunContext, who: Who): boolean => run.members.includes(who.id)
export const isOverseer = ({ stream }: RunContext, who: Who): boolean => holdsAny(who, stream.overseers)

export const mayPropose = (context: RunContext, who: Who): boolean =>
  context.run.proposers.includes(who.id) || (isMember(context, who) && holdsAny(who, context.stream.actors))

export const isInScope = (stream: Stream, { scope }: Pick<Run, 'scope'>, action: string): boolean =>
  !scope || scope.includes(action) || scope.includes(stream.contractName(action))

/** Separation of duties: whoever may propose in a run does not also check it. */
function insiderRefusal(context: RunContext, who: Who, act: string): Refusal {
  if (!mayPropose(context, who)) return undefined
  return new Problem('separation', `${who.id} may propose in this run, and so cannot ${act} in it.`)
}

export const memberRefusal = (context: RunContext, who: Who): Refusal =>
  unless(isMember(context, who), "Only the run's opener and participants may do this.")

export const readerRefusal = (context: RunContext, who: Who): Refusal =>
  unless(isMember(context, who) || isOverseer(context, who), "Only the run's members and overseers may read this.")

export const overseerRefusal = (context: RunContext, who: Who): Refusal =>
  unless(isOverseer(context, who), "Only the stream's overseers may read this.")

export const brakeRefusal = ({ stream }: RunContext, who: Who): Refusal =>
  unless(holdsAny(who, stream.supervisors), `This needs one of the roles ${stream.supervisors.join(', ')}.`)

export const supervisorRefusal = (context: RunContext, who: Who, act: string): Refusal =>
  brakeRefusal(context, who) ?? insiderRefusal(context, who, act)

export const approverRefusal = (context: RunContext, { approvers }: Contract, who: Who): Refusal =>
  unless(
    approvers && who.kind === 'human' && who.roles.includes(approvers.role),
    `Only a human with this action's approver role may answer.`,
  ) ?? insiderRefusal(context, who, 'approve')

export const confirmerRefusal = (context: RunContext, who: Who): Refusal =>
  unless(
    who.id === context.run.opener && who.kind !== 'agent' && holdsAny(who, context.stream.openers),
    "Only the run's opener, and never an agent, passes on the user's answer.",
  ) ?? insiderRefusal(context, who, 'confirm')

export function reviewerRefusal(context: RunContext, who: Who): Refusal {
  const roles = context.stream.overseers.filter((role) => role !== 'auditor')
  const detail = 'Only a human approver, supervisor or admin may review a lesson.'
  return unless(who.kind === 'human' && holdsAny(who, roles), detail) ?? insiderRefusal(context, who, 'review a lesson')
}

export function executorRefusal(context: RunContext, { executor }: Contract, step: Step, who: Who): Refusal {
  const performers = [step.proposer.id, step.undoes?.proposer, step.claimant]
  if (executor === 'self') return unless(performers.includes(who.id), 'Only its proposer performs this step.')
  if (!('role' in executor)) return new Problem('forbidden', 'The guard performs this step itself.')
  return (
    unless(who.roles.includes(executor.role), `Performing this step needs the role ${executor.role}.`) ??
    insiderRefusal(context, who, 'give hard evidence')
  )
}

export function verifierRefusal(context: RunContext, { verifier }: Contract, step: Step, who: Who): Refusal {
  if (!verifier || !who.roles.includes(verifier.role))
    return new Problem('forbidden', "Only this action's verifier may answer.")
  if (who.id === step.claimant) return new Problem('separation', 'Whoever performed a step cannot verify it.')
  if (context.stream.policy.contractsVerifiedBy(who.roles) > 1) {
    return new Problem('separation', `${who.id} holds the verifier roles of several contracts. A verifier serves one.`)
  }
  return insiderRefusal(context, who, 'verify')
}

/** Whether args, results and messages are shown. Other members see only that the step exists. */
export function readsPayloads(context: RunContext, step: Step, who: Who): boolean {
  if ([step.proposer.id, step.claimant, step.undoes?.proposer].includes(who.id) || isOverseer(context, who)) return true
  if ((step.consent.unconfirmed || step.consent.confirmed) && !confirmerRefusal(context, who)) return true
  const contract = context.stream.contract(step.action)
  if (!contract) return false
  const { executor, verifier, document } = contract
  const outsiders = [
    typeof executor === 'object' && 'role' in executor ? executor.role : [],
    verifier?.role ?? [],
  ].flat()
  return holdsAny(who, document.readers ?? []) || (holdsAny(who, outsiders) && !mayPropose(context, who))
}

export function requireUnsuspended({ caller }: Transaction): void {
  if (caller.status === 'suspended')
    throw new Problem('suspended', `${caller.id} is suspended. An admin can restore it.`)
}

/** A suspended caller, or any caller of a stopped tenant, can still report, cancel, reject and brake. */
export function requireActive(tx: Transaction): void {
  requireUnsuspended(tx)
  if (tx.tenant.stopped) throw new Problem('tenant-stopped', 'The tenant is stopped. An admin can start it again.')
}

export function requireLive({ ended, run }: RunContext): void {
  if (ended) throw new Problem('run-ended', `The run is ${run.status}.`)
}

export function requireOpen(context: RunContext): void {
  requireLive(context)
  if (context.run.status !== 'open') throw new Problem('wrong-status', 'The run is paused. A supervisor can resume it.')
}

export function requireStatus<Status extends StepStatus>(
  step: Step,
  ...statuses: Status[]
): asserts step is Step & { status: Status } {
  if (!statuses.includes(step.status as Status))
    throw new Problem('wrong-status', `The step is ${step.status}, not ${statuses.join(' or ')}.`)
}
