import { isObject, type JsonObject } from '../base/json'
import type { ContractView } from './runs'
import type { Proposal, StepView } from './steps'

// How a contract looks to a model, whichever framework or protocol carries it.

/** A model can fill in nothing but a tool's input, so that is where a justification travels. */
const JUSTIFICATION = 'interlock_justification'

type Described = Pick<ContractView, 'action'> & Partial<ContractView>

interface ModelTool {
  readonly description: string
  readonly inputSchema: JsonObject & { readonly type: 'object' }
}

export function modelTool({ action, description, args, needs_justification }: Described): ModelTool {
  const schema = isObject(args) ? args : {}
  // Tool formats want a map of keywords for each property, where JSON Schema also takes true and false.
  const properties = Object.fromEntries(
    Object.entries(isObject(schema.properties) ? schema.properties : {}).map(([name, property]) => [
      name,
      isObject(property) ? property : property ? {} : { not: {} },
    ]),
  )
  const justified = needs_justification && {
    properties: {
      ...properties,
      [JUSTIFICATION]: { type: 'string', description: 'Why, for the person who approves.' },
    },
    required: [...(Array.isArray(schema.required) ? schema.required : []), JUSTIFICATION],
  }
  return { description: description ?? action, inputSchema: { ...schema, type: 'object', properties, ...justified } }
}

export function proposalOf(action: string, input: JsonObject): Proposal {
  const { [JUSTIFICATION]: justification, ...args } = input
  return typeof justification === 'string' ? { action, args, justification } : { action, args: input }
}

/** A model that is not told of an edit goes on believing that its own args ran. */
export const editNotice = ({ replaces, args, edit_comment: why }: StepView): string | undefined =>
  replaces && `An approver changed the arguments to ${JSON.stringify(args)}.${why ? ` Their comment: ${why}` : ''}`
