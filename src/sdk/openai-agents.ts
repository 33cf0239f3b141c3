import {
  type FunctionTool,
  getCurrentTraceContext,
  invokeFunctionTool,
  NoopSpan,
  NoopTrace,
  type RunContext,
  type RunToolApprovalItem,
  type Tool,
  tool,
  withTraceContext,
} from '@openai/agents'
// The only way to parse a tool's input apart from running it. The framework's own runner does the same.
import {
  hasDynamicFunctionToolApprovalPolicy,
  prepareFunctionToolInput,
  setFunctionToolPreparedInput,
} from '@openai/agents-core/utils/internal'
import { modelTool } from '../api/model-tool'
import type { Json } from '../base/json'
import { messageOf } from '../base/problem'
import {
  type AdapterOptions,
  actFor,
  askOwn,
  mustWait,
  nameCall,
  outputOf,
  type Pairing,
  type Parse,
  pairTools,
  standingOf,
} from './adapter'
import type { Run } from './run'
import { jsonText } from './to-json'

/** Tools for the OpenAI Agents SDK: `tools` behind the guard, and the actions that the guard or an executor performs. */
export async function guardTools<Context = unknown>(
  run: Run,
  tools: readonly Tool<Context>[] = [],
  options: AdapterOptions = {},
): Promise<Tool<Context>[]> {
  const named = tools.map((own) => {
    if (own.type !== 'function') throw new TypeError(`${own.name} is not a function tool, so it cannot be guarded.`)
    return [own.name, own] as const
  })
  return (await pairTools(run, named)).map((pairing) => guardTool(run, pairing, options))
}

type OwnTool<Context> = Extract<Tool<Context>, { type: 'function' }>

function guardTool<Context>(run: Run, pairing: Pairing<OwnTool<Context>>, options: AdapterOptions): Tool<Context> {
  const { name, action, contract, own } = pairing
  const { description, inputSchema } = modelTool({
    ...contract,
    action,
    description: own?.description ?? contract?.description,
    args: own ? (own.parameters as Json) : contract?.args,
  })
  const parse = own && parserOf(own)
  const guarded = tool<FunctionTool['parameters'], Context, unknown>({
    name,
    description,
    parameters: inputSchema as never,
    // Strict mode wants every property required, which a contract need not have.
    strict: false,
    errorFunction: (_, error) => messageOf(error),
    async execute(input, context, { toolCall, signal } = {}) {
      const execute = own && context && ((value: unknown) => executeOwn(own, value, context, { toolCall, signal }))
      const named = options.wait === false && toolCall ? await nameCall(toolCall.callId, name, input) : undefined
      return outputOf(await actFor(run, pairing, input, { ...options, parse, execute, toolCall: named, signal }))
    },
  })
  const pauses: typeof guarded.needsApproval = async (_, input, id) =>
    id !== undefined && mustWait(run, pairing, input, { ...options, parse, toolCall: await nameCall(id, name, input) })
  if (!own || !parse) return options.wait === false ? { ...guarded, needsApproval: pauses } : guarded
  const { strict, isEnabled, inputGuardrails, outputGuardrails } = own
  if (options.wait === false && inputGuardrails?.length)
    throw new TypeError(`With wait: false, ${name} would be proposed before its input guardrails ran. Make them rules.`)
  const ownNeed: typeof own.needsApproval = hasDynamicFunctionToolApprovalPolicy(own)
    ? (context, input, id) => askOwn(pairing, input, parse, (value) => own.needsApproval(context, value as never, id))
    : own.needsApproval
  const needsApproval: typeof ownNeed =
    options.wait === false ? async (...call) => (await ownNeed(...call)) || pauses(...call) : ownNeed
  return { ...guarded, strict, needsApproval, isEnabled, inputGuardrails, outputGuardrails }
}

interface PausedState {
  getInterruptions(): RunToolApprovalItem[]
  approve(item: RunToolApprovalItem): void
}

/**
 * Lets each call that `wait: false` paused, and that the guard has since decided, go on to the guard's own answer.
 * Says whether there was one, and so whether to run the state again.
 */
export async function resumeDecided(run: Run, state: PausedState): Promise<boolean> {
  let resumes = false
  for (const item of state.getInterruptions()) {
    const call = item.rawItem
    if (call.type !== 'function_call') continue
    const standing = await standingOf(run, await nameCall(call.callId, call.name, JSON.parse(call.arguments)))
    if (standing !== 'decided') continue
    state.approve(item)
    resumes = true
  }
  return resumes
}

function prepare<Context>(
  own: OwnTool<Context>,
  input: string,
): NonNullable<ReturnType<typeof prepareFunctionToolInput>> {
  const prepared = prepareFunctionToolInput(own, input)
  if (prepared) return prepared
  throw new TypeError(`${own.name} was not made by tool() of this copy of @openai/agents, so its args cannot be known.`)
}

function parserOf<Context>(own: OwnTool<Context>): Parse {
  // Refuses an unusable tool now, rather than in the middle of a run.
  prepare(own, '')
  return async (args) => {
    const { result } = prepare(own, JSON.stringify(args))
    if (!result.success) throw result.error
    return result.value
  }
}

async function executeOwn<Context>(
  own: OwnTool<Context>,
  value: unknown,
  runContext: RunContext<Context>,
  details: NonNullable<Parameters<FunctionTool['invoke']>[2]>,
): Promise<unknown> {
  const input = jsonText(value)
  setFunctionToolPreparedInput(details, { ...prepare(own, ''), input, result: { success: true, value } })
  // By default a timeout too is returned as text.
  const tool = { ...own, timeoutBehavior: 'raise_exception' as const }
  return uncaught(() => invokeFunctionTool({ tool, runContext, input, details }))
}

/** A tool catches its own error and returns what its `errorFunction` says. Only its span is told that this is no result. */
async function uncaught(invoke: () => Promise<unknown>): Promise<unknown> {
  const { trace = new NoopTrace(), span: outer } = getCurrentTraceContext() ?? {}
  const span = outer?.clone() ?? new NoopSpan({ type: 'custom', name: 'tool', data: {} }, undefined as never)
  let failed = false
  span.setError = (error) => {
    failed ||= error.message.startsWith('Error running tool')
    outer?.setError(error)
  }
  const result = await withTraceContext({ trace, span }, invoke)
  if (failed) throw new Error(typeof result === 'string' ? result : jsonText(result))
  return result
}
