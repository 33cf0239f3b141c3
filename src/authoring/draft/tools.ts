import { isObject, type Json } from '../../base/json'
import { Problem } from '../../base/problem'

export interface Tool {
  readonly name: string
  readonly description: string | undefined
  readonly schema: Json | undefined
}

export interface ToolList {
  readonly tools: readonly Tool[]
  /** The types of entries that are not functions, such as a provider's own web search. */
  readonly skipped: readonly string[]
}

/** Reads an MCP `tools/list` reply, OpenAI's chat or Responses `tools`, or a bare list of any of their entries. */
export function readTools(input: Json): ToolList {
  const body = isObject(input) && isObject(input.result) ? input.result : input
  const entries = isObject(body) ? (body.tools ?? body.functions) : body
  if (!Array.isArray(entries))
    throw new Problem('invalid', 'Expected a list of tools, or an object with one under `tools`.')

  const tools = new Map<string, Tool>()
  const skipped: string[] = []
  for (const [index, entry] of (entries as Json[]).entries()) {
    const wrapper = isObject(entry) ? entry : {}
    const tool = isObject(wrapper.function) ? wrapper.function : isObject(wrapper.custom) ? wrapper.custom : wrapper
    const { name, description, inputSchema, parameters, input_schema } = tool
    if (name === undefined && typeof tool.type === 'string' && tool.type !== 'function') {
      skipped.push(tool.type)
      continue
    }
    if (typeof name !== 'string' || name === '') throw new Problem('invalid', `Tool ${index + 1} has no \`name\`.`)
    if (tools.has(name)) throw new Problem('invalid', `Tool ${index + 1} has the same name as an earlier one.`)
    const schema = inputSchema ?? parameters ?? input_schema ?? undefined
    tools.set(name, { name, description: typeof description === 'string' ? description : undefined, schema })
  }
  if (tools.size === 0) throw new Problem('invalid', 'The list holds no tool that the guard could be asked about.')
  return { tools: [...tools.values()], skipped }
}
