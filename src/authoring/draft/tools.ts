import { isObject, type Json } from '../../base/json'
import { Problem } from '../../base/problem'
import type { HttpExecutor } from '../../policy/format'

export interface Tool {
  readonly name: string
  readonly description: string | undefined
  readonly schema: Json | undefined
  /** How the guard calls it, if it is an API's operation. */
  readonly http?: HttpExecutor
  /** For the draft's reader. */
  readonly notes?: readonly string[]
}

export interface ToolList {
  readonly tools: readonly Tool[]
  /** Each names an entry that was left out, and says why. */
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
    const schema = inputSchema ?? parameters ?? input_schema ?? undefined
    if (name === undefined && typeof tool.type === 'string' && tool.type !== 'function')
      skipped.push(`${tool.type}: its provider runs it`)
    else if (typeof name !== 'string' || name === '') skipped.push(`tool ${index + 1}: it has no \`name\``)
    else if (tools.has(name)) skipped.push(`tool ${index + 1}: an earlier one is called ${name} too`)
    else tools.set(name, { name, description: typeof description === 'string' ? description : undefined, schema })
  }
  return { tools: [...tools.values()], skipped }
}
