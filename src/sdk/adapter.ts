import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import type { JsonObject } from '../base/json'
import { GuardError, isUnanswered, StepError, UNANSWERED } from './errors'
import { editNotice, proposalOf } from './model-tool'
import type { Perform } from './perform'
import type { ActOptions, Run } from './run'

// What the adapters for agent frameworks share.

export type AdapterOptions = Pick<ActOptions, 'onWait'>

export interface Pairing<Own> {
  /** What the model calls it. */
  readonly name: string
  readonly action: string
  readonly contract?: ContractView
  /** The application's own tool of that name. */
  readonly own?: Own
}

/** Model providers take fewer characters in a name than a policy does. */
const toolName = (action: string): string => action.replace(/\W/g, '_')

/** Each of the application's tools, and then each contract that needs no tool of its own to be performed. */
export async function pairTools<Own>(run: Run, tools: readonly (readonly [string, Own])[]): Promise<Pairing<Own>[]> {
  const contracts = await run.contracts()
  const wrapped = tools.map(([name, own]) => {
    const contract =
      contracts.find(({ action }) => action === name) ?? contracts.find(({ action }) => toolName(action) === name)
    // With no contract it is still proposed, and so denied.
    return { name, action: contract?.action ?? name, contract, own }
  })
  const added = contracts
    .filter((contract) => contract.executor !== 'self' && !wrapped.some((each) => each.contract === contract))
    .map((contract) => ({ name: toolName(contract.action), action: contract.action, contract }))

  const pairings = [...wrapped, ...added]
  const clash = pairings.find(({ name }, index) => pairings.findIndex((other) => other.name === name) < index)
  if (clash) throw new Error(`Two tools would both be called ${clash.name}. Rename one, or its action.`)
  return pairings
}

/** Takes a model's call through the guard. Throws unless the step is verified. */
export async function actFor(
  run: Run,
  action: string,
  input: unknown,
  options: ActOptions & { perform?: Perform | undefined },
): Promise<StepView> {
  const { args, justification } = proposalOf(action, input as JsonObject)
  const step = await run.act(action, args, { ...options, justification }).catch((error: unknown) => {
    throw isUnanswered(error) ? new GuardError(error.code, UNANSWERED, error.problem) : error
  })
  if (step.status !== 'verified') throw new StepError(step)
  return step
}

export function outputOf(step: StepView): unknown {
  const notice = editNotice(step)
  return notice ? { result: step.result, notice } : step.result
}
