import { isCelMap } from '@bufbuild/cel'
import type { FlowSource } from '../../api/flow'
import { LIMITS } from '../../base/limits'
import type { Expression } from '../../policy/cel/expression'
import { toKey } from '../../policy/cel/values'
import type { Contract } from '../../policy/contract'
import { valuesIn } from '../../policy/flow'
import { type Message, ownWords } from '../../policy/own-words'
import type { Reason } from '../../policy/rule'
import type { RunContext } from '../context'
import { RunScope } from '../scope'
import { type ExecutedStep, isExecuted, type Step } from '../state/step'
import { currentFlow, type Flow, joinFlows, memberOf } from './state'

// Every way that text reaches an agent ends in `noteRead`.

/** Past this many, the worst is assumed for good, so that a run's row stays small. */
const MAX_UNREPORTED = 64

export function noteRead({ run, tx }: RunContext, read: Flow): void {
  const before = run.flow
  run.flow = joinFlows(before, read)
  if (run.flow !== before) tx.followUps.push(...toChildren(run, read))
}

/** A parent's agent can pass on what it reads for as long as its children live. */
const toChildren = ({ id, children = [] }: RunContext['run'], flow: Flow) =>
  children.map((run) => ({ type: 'inherit', run, from: id, flow }) as const)

export function noteMessage(context: RunContext, message: Message): void {
  const { text = '', pasted = [] } = message
  const hasForeignText = pasted.some((part) => part !== '') || ownWords(message) !== text
  if (hasForeignText) noteRead(context, { taint: { kind: 'pasted', run: context.run.id } })
}

/** Call with a step as it is about to be recorded. */
export function noteStep(context: RunContext, before: Step | undefined, step: Step): void {
  if (context.ended) return
  // A rollback's args are made from a result, which may have been withheld until now.
  const undone = before || !step.undoes ? undefined : context.storedStep(step.undoes.step)
  if (undone && isExecuted(undone)) noteRead(context, flowOf(context, context.contractOf(undone), undone))
  if (!isExecuted(step)) return
  const { run, tx } = context
  const contract = context.contractOf(step)
  const isOwn = contract.executor === 'self'
  const { unreported = [] } = run.flow
  if (step.status === 'running') {
    if (!isOwn) return
    const worst = flowOf(context, contract, step)
    if (joinFlows(run.flow, worst) === run.flow) return
    if (unreported.length >= MAX_UNREPORTED || (!contract.flow.trusted && !worst.audience)) noteRead(context, worst)
    else {
      run.flow = { ...run.flow, unreported: [...unreported, worst] }
      tx.followUps.push(...toChildren(run, worst))
    }
    return
  }
  if (before?.status === 'running' && unreported.length > 0) {
    const others = unreported.filter(({ taint, audience }) => (taint ?? audience?.source)?.step !== step.id)
    run.flow = { ...run.flow, unreported: others.length > 0 ? others : undefined }
  }
  const isNews = isOwn ? before?.status === 'running' : isShown(contract, step) && before?.status !== 'verified'
  // An opener that performs steps, as a hook does, hands the model a result whether or not the guard hears of it.
  const isUnheard = before?.status === 'running' && step.claimant === run.opener && step.outcome.hash === undefined
  if (isNews || isUnheard || step.outcome.error !== undefined) noteRead(context, flowOf(context, contract, step))
}

/** Whether an agent can read an outside executor's result, or words that may quote it. */
function isShown({ ensure }: Contract, { status, reasons, outcome }: ExecutedStep): boolean {
  if (status === 'verifying' || outcome.result === undefined) return false
  const isFixed = ({ rule, message }: Reason): boolean =>
    rule === 'screen' || ensure.some((each) => each.id === rule && each.fixedMessage === message)
  return status === 'verified' || !reasons.every(isFixed)
}

/** An expression that fails, as one that reads an absent result does, gives the worst. */
function flowOf(context: RunContext, { flow: { trusted, audience } }: Contract, step: ExecutedStep): Flow {
  // `trusted` speaks of results. An error can hold another's words all the same, such as a remote server's.
  const { error, hash, result } = step.outcome
  const failed = error !== undefined || (hash !== undefined && result === undefined)
  const source: FlowSource = {
    kind: failed ? 'error' : 'result',
    run: context.run.id,
    step: step.id,
    action: step.action,
  }
  const scope = trusted || audience ? new RunScope(context, { step: context.withArgs(step) }) : undefined
  const members = audience && scope && membersOf(audience, scope)
  return {
    taint: !failed && trusted && scope && holds(trusted, scope) ? undefined : source,
    audience: members && { members, source },
  }
}

function holds(expression: Expression, scope: RunScope): boolean {
  try {
    return expression.evaluate(scope) === true
  } catch {
    return false
  }
}

/** Nothing for `true`, which is anyone. Of a map, its keys. */
function membersOf(audience: Expression, scope: RunScope): string[] | undefined {
  try {
    const value = audience.evaluate(scope)
    if (typeof value === 'boolean') return value ? undefined : []
    const names = isCelMap(value) ? Array.from(value.keys(), toKey) : valuesIn(value, scope.meter)
    return [...new Set(names.slice(0, LIMITS.audienceSize).map(memberOf))]
  } catch {
    return []
  }
}

/** What a step's args may rest on: they are fixed before anything that the run reads later. */
export function exposureOf({ run }: RunContext): Step['exposure'] {
  const { taint, audience } = currentFlow(run.flow)
  return { tainted: taint !== undefined, narrowed: audience !== undefined }
}
