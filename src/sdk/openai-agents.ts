import { type FunctionTool, invokeFunctionTool, type Tool, tool } from '@openai/agents'
import type { Json, JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import { type AdapterOptions, actFor, outputOf, type Pairing, pairTools } from './adapter'
import { modelTool } from './model-tool'
import type { Run } from './run'

/** By default a tool catches its own error and returns this text, which must not be reported as a result. */
const CAUGHT_ERROR = 'An error occurred while running the tool.'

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
  const guarded = tool<FunctionTool['parameters'], Context, unknown>({
    name,
    description,
    parameters: inputSchema as never,
    // Strict mode wants every property required, which a contract need not have.
    strict: false,
    errorFunction: (_, error) => messageOf(error),
    async execute(input, context, { toolCall, signal } = {}) {
      async function perform(args: JsonObject): Promise<unknown> {
        if (!own || !context) return undefined
        const result = await invokeFunctionTool({
          // By default a timeout too is returned as text.
          tool: { ...own, timeoutBehavior: 'raise_exception' },
          runContext: context,
          input: JSON.stringify(args),
          details: { toolCall, signal },
        })
        if (typeof result === 'string' && result.startsWith(CAUGHT_ERROR)) throw new Error(result)
        return result
      }
      return outputOf(await actFor(run, action, input, { ...options, perform: own && perform, signal }))
    },
  })
  if (!own) return guarded
  const { strict, needsApproval, isEnabled, inputGuardrails, outputGuardrails } = own
  return { ...guarded, strict, needsApproval, isEnabled, inputGuardrails, outputGuardrails }
}
