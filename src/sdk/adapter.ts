import canonicalize from 'canonicalize'
import { GuardError, hasCode, isUnanswered, NotPerformed, StepError, UNANSWERED } from '../api/errors'
import { editNotice, proposalOf } from '../api/model-tool'
import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import { contractName, isWildcard } from '../base/action'
import type { JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import type { ActOptions, Run } from './run'
import { withoutStrictNulls } from './strict-nulls'
import { isSame, toJson } from './to-json'

// What the adapters for agent frameworks share.

export type AdapterOptions = Pick<ActOptions, 'wait' | 'onWait' | 'onConfirm'>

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
  const names = contracts.map(({ action }) => action)
  const wrapped = tools.map(([name, own]) => {
    const named = (each: string): boolean => !isWildcard(each) && toolName(each) === name
    const action = names.includes(name) ? name : (names.find(named) ?? name)
    // With no contract it is still proposed, and so denied.
    return { name, action, contract: contracts[names.indexOf(contractName(names, action) ?? '')], own }
  })
  const added = contracts
    .filter(({ action }) => !isWildcard(action))
    .filter((contract) => contract.executor !== 'self' && !wrapped.some((each) => each.contract === contract))
    .map((contract) => ({ name: toolName(contract.action), action: contract.action, contract }))

  const pairings = [...wrapped, ...added]
  const clash = pairings.find(({ name }, index) => pairings.findIndex((other) => other.name === name) < index)
  if (clash) throw new Error(`Two tools would both be called ${clash.name}. Rename one, or its action.`)
  return pairings
}

/** Applies a tool's own schema, with its defaults and transforms. Throws if the args do not fit it. */
export type Parse = (args: JsonObject) => Promise<unknown>

/** The two halves of the application's own tool. The guard stands between them. */
interface Halves {
  readonly parse?: Parse | undefined
  /** Runs the tool on a value that is not parsed again. */
  readonly execute?: ((value: unknown) => unknown) | undefined
}

/** What the tool would run with, for a model's input. */
async function parseInput(
  { action, contract }: Pairing<unknown>,
  input: unknown,
  parse?: Parse,
): Promise<{ value: unknown; justification: string | undefined }> {
  const { args = {}, justification } = proposalOf(action, input as JsonObject)
  return { value: withoutStrictNulls(parse ? await parse(args) : args, contract?.args), justification }
}

/** Asks a tool's own `needsApproval` about what would run. Input that does not parse will not run. */
export const askOwn = (
  pairing: Pairing<unknown>,
  input: unknown,
  parse: Parse,
  needsApproval: (value: unknown) => boolean | PromiseLike<boolean>,
): Promise<boolean> =>
  parseInput(pairing, input, parse).then(
    ({ value }) => needsApproval(value),
    () => false,
  )

/** An approver edits args that are parsed already. Parsing them again may check them, but must not change them. */
async function editedValue(edited: JsonObject, proposed: unknown, parse: Parse): Promise<unknown> {
  const attempt = (args: JsonObject): Promise<{ value?: unknown; error?: unknown }> =>
    parse(args).then(
      (value) => ({ value }),
      (error: unknown) => ({ error }),
    )
  const { value, error } = await attempt(structuredClone(edited))
  if (isSame(toJson(value), edited)) return value
  const json = toJson(proposed) as JsonObject
  // JSON cannot stand in for a value such as a date, and only the schema can make one.
  if (!isSame(json, proposed)) throw new NotPerformed("The tool's schema would change the approver's arguments.")
  // A schema that refuses its own output cannot check an edit of it.
  if (error && !(await attempt(json)).error) {
    throw new NotPerformed(`The approver's arguments do not fit the tool: ${messageOf(error)}`)
  }
  return edited
}

/** Takes a model's call through the guard: parses it, proposes that, and runs what was judged. Throws unless verified. */
export async function actFor(
  run: Run,
  pairing: Pairing<unknown>,
  input: unknown,
  { parse, execute, ...options }: ActOptions & Halves,
): Promise<StepView> {
  const { value, justification } = await parseInput(pairing, input, parse)
  const args = toJson(value) as JsonObject
  const perform =
    execute &&
    parse &&
    (async (judged: JsonObject) => execute(isSame(judged, args) ? value : await editedValue(judged, value, parse)))
  const act = (given: object): Promise<StepView> =>
    run.act(pairing.action, given, { ...options, perform, justification })
  const step = await withFirstArgs(run, options.toolCall, args, act).catch((error: unknown) => {
    throw isUnanswered(error) ? new GuardError(error.code, UNANSWERED, error.problem) : error
  })
  if (step.status !== 'verified') throw new StepError(step)
  return step
}

/** A schema can parse one input two ways, as with a default of the time. The args that were judged stand. */
async function withFirstArgs(
  run: Run,
  toolCall: string | undefined,
  args: object,
  propose: (args: object) => Promise<StepView>,
): Promise<StepView> {
  try {
    return await propose(args)
  } catch (error) {
    const first = toolCall && hasCode(error, 'idempotency-mismatch') ? await run.stepOf(toolCall) : undefined
    if (!first?.args) throw error
    return propose(first.args)
  }
}

/** The same for one call of a model in every process. A call whose input was changed meanwhile is another call. */
export async function nameCall(id: string, tool: string, input: unknown): Promise<string> {
  // A store may give an object's members back in another order.
  const text = canonicalize([id, tool, toJson(input)])
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text))
  return btoa(String.fromCharCode(...new Uint8Array(digest)))
}

/** Proposes a call before the framework runs it, and says whether it must wait. Any failure is left for the tool to meet. */
export async function mustWait(
  run: Run,
  pairing: Pairing<unknown>,
  input: unknown,
  { parse, ...options }: ActOptions & Halves & { toolCall: string },
): Promise<boolean> {
  try {
    const { value, justification } = await parseInput(pairing, input, parse)
    const decide = (args: object): Promise<StepView> => run.decide(pairing.action, args, { ...options, justification })
    return (await withFirstArgs(run, options.toolCall, toJson(value) as JsonObject, decide)).verdict === 'ask'
  } catch {
    return false
  }
}

/** How the guard stands on a call that the framework paused. Undefined if it was never asked. */
export async function standingOf(run: Run, toolCall: string): Promise<'waiting' | 'decided' | undefined> {
  const step = await run.stepOf(toolCall)
  if (!step?.args) return undefined
  // An edit has the verdict `deny`, and the step that replaces it may still wait.
  const { verdict } = step.replaced_by ? await run.decide(step.action, step.args, { toolCall, wait: false }) : step
  return verdict === 'ask' ? 'waiting' : 'decided'
}

export function outputOf(step: StepView): unknown {
  const notice = editNotice(step)
  return notice ? { result: step.result, notice } : step.result
}
