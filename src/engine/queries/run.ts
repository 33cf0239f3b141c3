import type { Page } from '../../api/common'
import type { Abilities, ContractView, RunContextView, RunView } from '../../api/runs'
import type { StepReview, StepView } from '../../api/steps'
import { subtract } from '../../base/decimal'
import { Problem } from '../../base/problem'
import type { Contract } from '../../policy/contract'
import { DEFAULTS } from '../../policy/defaults'
import {
  approverRefusal,
  brakeRefusal,
  confirmerRefusal,
  enforce,
  isInScope,
  isMember,
  isOverseer,
  overseerRefusal,
  readerRefusal,
  readsPayloads,
  requireLive,
  supervisorRefusal,
} from '../access'
import type { RunContext } from '../context'
import { holdsAny } from '../directory'
import { consultTotal, hasReserved } from '../ledger'
import { checkRequirements } from '../runs/evidence'
import { RunScope } from '../scope'
import type { Step } from '../state/step'
import { stepOfCall } from '../steps/duplicates'
import { budgetReservation } from '../steps/judge'
import { viewRun, viewStep } from '../views'
import { type Paging, pageOf } from './paging'
import { editsOf, viewToAnswer } from './request'

export function getRun(context: RunContext): RunView {
  enforce(readerRefusal(context, context.tx.caller))
  return viewRun(context)
}

export function getStep(context: RunContext, { step: id }: { step: string }): StepView {
  const { caller } = context.tx
  if (context.ended && !context.tables.steps.get(id)) {
    throw new Problem('step-erased', `The run is ${context.run.status}, and its steps have been erased.`)
  }
  const step = context.step(id)
  if (!isMember(context, caller) && !readsPayloads(context, step, caller)) {
    throw new Problem(
      'forbidden',
      "Only the run's members, the step's executor, verifier and readers, and overseers may read it.",
    )
  }
  return viewStep(context, step, caller)
}

export function listSteps(
  context: RunContext,
  { after, limit, toolCall }: Paging & { toolCall?: string | undefined },
): Page<StepView> {
  const { caller } = context.tx
  enforce(readerRefusal(context, caller))
  if (toolCall !== undefined) {
    const step = stepOfCall(context, toolCall)
    return { items: step ? [viewStep(context, step, caller)] : [], cursor: null }
  }
  return pageOf(context.tables.steps.scan({ after }), limit, (step) => viewStep(context, step, caller))
}

/** The actions that the caller may propose, described for a model. */
export function listContracts(context: RunContext): Page<ContractView> {
  const { stream, tx } = context
  enforce(readerRefusal(context, tx.caller))
  const items = Object.entries(stream.contracts)
    .filter(
      ([action, { actors = stream.document.actors ?? [] }]) =>
        holdsAny(tx.caller, actors) && isInScope(stream, context.run, action),
    )
    .map(([action, { description = null, effect, executor = 'self', args = true }]) => ({
      action,
      hash: stream.contractHashes[action] ?? '',
      description,
      effect,
      executor: (executor === 'self' ? executor : Object.keys(executor)[0]) as ContractView['executor'],
      args: args as ContractView['args'],
      needs_justification: stream.contract(action)?.contained === true,
    }))
  return { items, cursor: null }
}

/** What an approver needs to know of the run around a step. */
export function getContext(context: RunContext): RunContextView {
  enforce(overseerRefusal(context, context.tx.caller))
  requireLive(context)
  const messages = context.tables.messages.values()
  return {
    input: context.tables.start.get('')?.input ?? null,
    messages: messages.flatMap(({ text }) => text ?? []),
    pasted: messages.flatMap(({ pasted = [] }) => pasted),
    checklist: checkRequirements(context, {}).map((finding) =>
      'message' in finding ? { ...finding, met: false } : { rule: finding.rule, message: '', met: true },
    ),
  }
}

export function reviewStep(context: RunContext, command: { step: string }): StepReview {
  enforce(overseerRefusal(context, context.tx.caller))
  const view = getStep(context, command)
  const contract = context.stream.contract(view.action)
  const { description = null, effect = null, rollback, args = true, result = true } = contract?.document ?? {}
  const step = context.step(command.step)
  // They are made from a result, redacted paths included.
  const showsOffer = view.rollback_until && context.tx.caller.kind === 'human'
  return {
    step: viewToAnswer(context, step),
    description,
    effect,
    rollback: !rollback
      ? null
      : 'plan' in rollback
        ? rollback
        : { action: rollback.action, within: rollback.within ?? DEFAULTS.rollbackWithin },
    budgets: contract && !context.ended ? budgetsOf(context, contract, step) : [],
    schemas: { args, result } as StepReview['schemas'],
    ensure: contract?.ensure.map(({ id, that }) => ({ rule: id, that: that.source })) ?? [],
    ...editsOf(context, step),
    rollback_args: showsOffer ? step.rollback?.offer?.args : undefined,
  }
}

function budgetsOf(context: RunContext, contract: Contract, step: Step): StepReview['budgets'] {
  return contract.budgets.flatMap((budget) => {
    try {
      const reservation = budgetReservation(context, budget, step, new RunScope(context, { step }))
      const total = consultTotal(context.tx, reservation)
      const counted =
        hasReserved(step, reservation) && (step.spentAt ?? Infinity) > context.tx.now - (reservation.window ?? Infinity)
      return [
        {
          id: budget.id,
          max: budget.max,
          used: counted ? subtract(total, reservation.amount) : total,
          amount: reservation.amount,
        },
      ]
    } catch {
      // The step was denied for this, and its reasons say so.
      return []
    }
  })
}

/** What the caller's roles and place in the run permit, whatever its status, by the checks that the commands make. */
export function getAbilities(context: RunContext): Abilities {
  const { stream, run, tx } = context
  const { caller } = tx
  enforce(readerRefusal(context, caller))
  const approved = Object.keys(stream.document.contracts)
    .flatMap((action) => {
      const contract = stream.contract(action)
      return contract ? [{ action, contract }] : []
    })
    .filter(({ contract }) => !approverRefusal(context, contract, caller))
  const pause = !brakeRefusal(context, caller)
  return {
    oversee: isOverseer(context, caller),
    pause,
    halt: pause || caller.id === run.opener,
    supervise: !supervisorRefusal(context, caller, 'supervise'),
    confirm: !confirmerRefusal(context, caller),
    approve: approved.map(({ action }) => action),
    grant: approved.filter(({ contract }) => contract.takesGrants).map(({ action }) => action),
  }
}
