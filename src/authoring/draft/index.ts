import { actionName } from '../../api/common'
import { isLongerThan, type Json } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import { checkPolicy } from '../check'
import { TOOL_NAME } from '../check/executors'
import { type OpenApiOptions, readOpenApi } from './openapi'
import type { LookUp } from './openapi-schema'
import { type Drafted, render } from './render'
import { enforceable } from './schema'
import { readTools, type Tool, type ToolList } from './tools'

export interface DraftOptions {
  /** Default `tools`. */
  readonly stream?: string
  /** The MCP server on which the guard performs the tools. Without it, the agent performs them. */
  readonly mcp?: { readonly url: string; readonly secret?: string }
}

export interface PolicyDraft {
  /** Commented YAML, which passes `checkPolicy`. */
  readonly policy: string
  readonly contracts: number
  /** Each names a tool that was left out, and says why. */
  readonly skipped: readonly string[]
}

const GUIDE = [
  'A starting policy: every tool counts as irreversible and waits for a person, unless it is an HTTP GET.',
  'Nothing else that the tools say about themselves, such as a read-only hint, was trusted. For each contract:',
  '  1. Set `effect` to read, reversible (with a `rollback`) or irreversible.',
  '  2. Replace `ask: true` with `require` rules for what may go ahead unasked.',
  '  3. Read its descriptions, which came from the tool and go to the model.',
  '  4. Narrow `args`, and close it with `additionalProperties: false`.',
  '  5. Give it `origins` for the args that choose who or what it affects, and `trusted: true` if no outsider can',
  '     write its result. A write with no `origins` asks once the run has read an untrusted result.',
  'Then add `budgets` for totals, and `done` for what proves the work finished.',
]

/** From a list of MCP or OpenAI tools. Throws a `Problem` if there can be no policy. */
export const draftPolicy = (toolList: Json, options: DraftOptions = {}): PolicyDraft =>
  draft(readTools(toolList), options)

export function draftFromOpenApi(document: Json, lookUp: LookUp, options: DraftOptions & OpenApiOptions): PolicyDraft {
  const described = readOpenApi(document, lookUp, options)
  const isRoomy = !isLongerThan(JSON.stringify(described), LIMITS.bodyBytes / 2)
  return draft(isRoomy ? described : readOpenApi(document, lookUp, { ...options, describes: false }), options)
}

function draft({ tools, ...list }: ToolList, { stream = 'tools', mcp }: DraftOptions): PolicyDraft {
  const skipped = [...list.skipped]
  const taken = new Set(tools.map(({ name }) => name))
  const named = new Map(tools.map((tool) => [actionFor(tool, mcp !== undefined, taken), tool]))
  const contracts = new Map(Array.from(named, ([action, tool]) => [action, contractFor(action, tool, mcp)]))

  // Each round gives up what the checks refuse, such as a schema with a dangling `$ref`.
  for (;;) {
    if (contracts.size === 0)
      throw new Problem(
        'invalid',
        ['The list holds no tool that the guard could be asked about.', ...skipped.slice(0, 20)].join('\n'),
      )
    const policy = render([...GUIDE, ...skipped.map((line) => `Left out: ${line}`)], stream, contracts)
    const errors = checkPolicy(policy, { allowLoopback: true }).findings.filter(({ severity }) => severity === 'error')
    if (!errors[0]) return { policy, contracts: contracts.size, skipped }
    let mended = false
    for (const [action, tool] of named) {
      const at = `streams.${stream}.contracts.${action}.`
      const error = errors.find(({ path }) => `${path}.`.startsWith(tool.http ? at : `${at}args.`))
      if (!error || !contracts.has(action) || tool.schema === undefined) continue
      mended = true
      if (tool.http) {
        contracts.delete(action)
        skipped.push(`${tool.name}: ${error.message}`)
      } else {
        const bare = { ...tool, schema: undefined, notes: [`Its schema was left out, so write one. ${error.message}`] }
        named.set(action, bare)
        contracts.set(action, contractFor(action, bare, mcp))
      }
    }
    const advice = errors[0].code === 'too-large' ? ' Draft fewer tools, as with --operations.' : ''
    if (!mended)
      throw new Problem('invalid', `No policy can be drafted. ${errors[0].path}: ${errors[0].message}${advice}`)
  }
}

function contractFor(
  action: string,
  { name, description, schema, http, notes = [] }: Tool,
  mcp: DraftOptions['mcp'],
): Drafted {
  const dropped: string[] = []
  const args = schema === undefined ? undefined : enforceable(schema, dropped)
  const executor = http ? { http } : mcp && { mcp: { ...mcp, tool: action === name ? undefined : name } }
  const gate = http?.method === 'GET' ? { effect: 'read' } : { effect: 'irreversible', ask: true }
  return {
    contract: { ...gate, description: description?.toWellFormed(), executor, args },
    notes: [
      ...(action === name || http ? [] : [`The tool's own name is ${JSON.stringify(name)}.`]),
      ...notes,
      ...dropped.map((path) => `Left out, because the guard does not enforce it: ${path}`),
    ],
  }
}

/** A tool that the agent performs keeps its name where it can. One that the guard offers must suit model APIs too. */
function actionFor({ name, http }: Tool, viaMcp: boolean, taken: Set<string>): string {
  if (actionName.safeParse(name).success && (TOOL_NAME.test(name) || !(http || viaMcp))) return name
  const base = name
    .replace(/[^\w-]+/g, '_')
    .replace(/^(?![A-Za-z])/, 'tool_')
    .slice(0, 60)
  let action = base
  for (let suffix = 2; taken.has(action); suffix++) action = `${base}_${suffix}`
  taken.add(action)
  return action
}
