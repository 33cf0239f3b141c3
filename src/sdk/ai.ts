import { asSchema, jsonSchema, type Tool, type ToolExecutionOptions, type ToolSet } from 'ai'
import type { Json, JsonObject } from '../base/json'
import { type AdapterOptions, actFor, outputOf, type Pairing, pairTools } from './adapter'
import { editNotice, modelTool } from './model-tool'
import type { Run } from './run'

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
  const { toModelOutput: show } = own ?? {}
  const toModelOutput: Tool['toModelOutput'] =
    show && (async (call) => withNotice(await show(call), notices.get(call.toolCallId)))
  return {
    ...own,
    toModelOutput,
    description,
    // No validation here: the guard judges what the model sent, and leaves a receipt.
    inputSchema: jsonSchema(inputSchema as Parameters<typeof jsonSchema>[0]),
    outputSchema: undefined,
    async execute(input: unknown, call: ToolExecutionOptions) {
      const perform = own?.execute && ((args: JsonObject) => performOwn(own, args, call))
      const step = await actFor(run, action, input, { ...options, perform, signal: call.abortSignal })
      if (!show) return outputOf(step)
      notices.set(call.toolCallId, editNotice(step))
      return step.result
    },
  } as Tool
}

type ModelOutput = Awaited<ReturnType<NonNullable<Tool['toModelOutput']>>>

function withNotice(output: ModelOutput, notice: string | undefined): ModelOutput {
  if (!notice) return output
  if (output.type === 'text') return { ...output, value: `${output.value}\n${notice}` }
  if (output.type === 'json') return { ...output, value: { result: output.value, notice } }
  return output.type === 'content' ? { ...output, value: [...output.value, { type: 'text', text: notice }] } : output
}

async function performOwn(own: Tool, args: JsonObject, call: ToolExecutionOptions): Promise<unknown> {
  const parsed = (await asSchema(own.inputSchema).validate?.(args)) ?? { success: true, value: args }
  if (!parsed.success) throw parsed.error
  const output = await own.execute?.(parsed.value, call)
  if (typeof output?.[Symbol.asyncIterator] !== 'function') return output
  // Only the last of a tool's streamed values is its result. The others would reach the model unchecked.
  let last: unknown
  for await (const value of output) last = value
  return last
}
