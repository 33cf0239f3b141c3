import {
  asSchema,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolExecutionOptions,
  type ToolModelMessage,
  type ToolSet,
} from 'ai'
import { editNotice, modelTool } from '../api/model-tool'
import type { Json } from '../base/json'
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
import { withoutStrictNulls } from './strict-nulls'

/** Tools for the Vercel AI SDK: `tools` behind the guard, and the actions that the guard or an executor performs. */
export async function guardTools(run: Run, tools: ToolSet = {}, options: AdapterOptions = {}): Promise<ToolSet> {
  const pairings = await pairTools<Tool>(run, Object.entries(tools))
  const entries = pairings.map(async (pairing) => [pairing.name, await guardTool(run, pairing, options)])
  return Object.fromEntries(await Promise.all(entries))
}

async function guardTool(run: Run, pairing: Pairing<Tool>, options: AdapterOptions): Promise<Tool> {
  const { name, action, contract, own } = pairing
  if (own?.type === 'provider')
    throw new TypeError(`${name} is a provider's tool, which the guard cannot stand before.`)
  const { description, inputSchema } = modelTool({
    ...contract,
    action,
    description: own?.description ?? contract?.description,
    args: own ? ((await asSchema(own.inputSchema).jsonSchema) as Json) : contract?.args,
  })
  /** By tool call. The application's own `toModelOutput` takes the bare result, so a notice is added after it. */
  const notices = new Map<string, string | undefined>()
  const { toModelOutput: show, needsApproval } = own ?? {}
  const parse = own && parserOf(own)
  const toModelOutput: Tool['toModelOutput'] =
    show && (async (call) => withNotice(await show(call), notices.get(call.toolCallId)))
  const ownNeed: Tool['needsApproval'] =
    typeof needsApproval === 'function' && parse
      ? (input, call) => askOwn(pairing, input, parse, (value) => needsApproval(value, call))
      : needsApproval
  const pauses: Tool['needsApproval'] = async (input, call) => {
    if (typeof ownNeed === 'function' ? await ownNeed(input, call) : ownNeed) return true
    const toolCall = await nameOf({ ...call, toolName: name, input }, call.messages)
    // This is asked again on resuming, and `false` then denies: the right answer to a call that the guard never saw.
    if (pausedCalls(call.messages).some(({ toolCallId }) => toolCallId === call.toolCallId))
      return (await run.stepOf(toolCall)) !== undefined
    return mustWait(run, pairing, input, { ...options, parse, toolCall })
  }
  return {
    ...own,
    toModelOutput,
    description,
    needsApproval: options.wait === false ? pauses : ownNeed,
    // No validation here: the input may hold a justification, and is parsed once that is taken out.
    inputSchema: jsonSchema(inputSchema as Parameters<typeof jsonSchema>[0]),
    outputSchema: undefined,
    async execute(input: unknown, call: ToolExecutionOptions) {
      const execute = own?.execute && ((value: unknown) => executeOwn(own, value, call))
      const toolCall =
        options.wait === false ? await nameOf({ ...call, toolName: name, input }, call.messages) : undefined
      const step = await actFor(run, pairing, input, { ...options, parse, execute, toolCall, signal: call.abortSignal })
      if (!show) return outputOf(step)
      notices.set(call.toolCallId, editNotice(step))
      return step.result
    },
  } as Tool
}

/**
 * The message that resumes a conversation which `wait: false` paused, or undefined while a step still waits or none
 * was paused. It lets each call go on to the guard's own answer, and so approves nothing.
 */
export async function resumption(run: Run, messages: readonly ModelMessage[]): Promise<ToolModelMessage | undefined> {
  const content: ToolModelMessage['content'] = []
  for (const { approvalId, ...call } of pausedCalls(messages)) {
    const standing = await standingOf(run, await nameOf(call, messages))
    if (standing === 'waiting') return undefined
    if (standing) content.push({ type: 'tool-approval-response', approvalId, approved: true })
  }
  return content.length > 0 ? { role: 'tool', content } : undefined
}

interface ModelCall {
  readonly toolCallId: string
  readonly toolName: string
  readonly input: unknown
}

type Part = Exclude<ModelMessage['content'], string>[number]

const partsOf = (messages: readonly ModelMessage[]): Part[] =>
  messages.flatMap(({ content }): Part[] => (typeof content === 'string' ? [] : content))

/** Some providers number their calls afresh each turn, so the name counts the earlier ones with this id. */
function nameOf({ toolCallId, toolName, input }: ModelCall, messages: readonly ModelMessage[]): Promise<string> {
  const earlier = partsOf(messages).filter((part) => part.type === 'tool-result' && part.toolCallId === toolCallId)
  return nameCall(`${toolCallId}/${earlier.length}`, toolName, input)
}

/** The calls that have a request for approval and no result yet. */
function pausedCalls(messages: readonly ModelMessage[]): (ModelCall & { approvalId: string })[] {
  const calls = new Map<string, ModelCall & { approvalId?: string }>()
  for (const part of partsOf(messages)) {
    if (part.type === 'tool-call') calls.set(part.toolCallId, { ...part })
    if (part.type === 'tool-result') calls.delete(part.toolCallId)
    if (part.type === 'tool-approval-request') Object.assign(calls.get(part.toolCallId) ?? {}, part)
  }
  return [...calls.values()].flatMap(({ approvalId, ...call }) => (approvalId ? { ...call, approvalId } : []))
}

type ModelOutput = Awaited<ReturnType<NonNullable<Tool['toModelOutput']>>>

function withNotice(output: ModelOutput, notice: string | undefined): ModelOutput {
  if (!notice) return output
  if (output.type === 'text') return { ...output, value: `${output.value}\n${notice}` }
  if (output.type === 'json') return { ...output, value: { result: output.value, notice } }
  return output.type === 'content' ? { ...output, value: [...output.value, { type: 'text', text: notice }] } : output
}

function parserOf(own: Tool): Parse {
  const schema = asSchema(own.inputSchema)
  return async (args) => {
    const value = withoutStrictNulls(args, (await schema.jsonSchema) as Json)
    const parsed = (await schema.validate?.(value)) ?? { success: true, value }
    if (!parsed.success) throw parsed.error
    return parsed.value
  }
}

async function executeOwn(own: Tool, value: unknown, call: ToolExecutionOptions): Promise<unknown> {
  const output = await own.execute?.(value, call)
  if (typeof output?.[Symbol.asyncIterator] !== 'function') return output
  // Only the last of a tool's streamed values is its result. The others would reach the model unchecked.
  let last: unknown
  for await (const streamed of output) last = streamed
  return last
}
