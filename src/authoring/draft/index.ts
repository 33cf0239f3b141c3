import { Document, isMap, isScalar, type ScalarTag } from 'yaml'
import { actionName } from '../../api/common'
import { hiddenCharacters } from '../../base/hidden'
import type { Json } from '../../base/json'
import { Problem } from '../../base/problem'
import { checkPolicy } from '../check'
import { printable } from '../check/report'
import { enforceable } from './schema'
import { readTools, type Tool } from './tools'

export interface DraftOptions {
  /** Default `tools`. */
  readonly stream?: string
  /** The MCP server on which the guard performs the tools. Without it, the agent performs them. */
  readonly mcp?: { readonly url: string; readonly secret?: string }
}

const GUIDE = [
  'A starting policy: every tool counts as irreversible and waits for a person.',
  'Nothing that the tools say about themselves, such as a read-only hint, was trusted. For each contract:',
  '  1. Set `effect` to read, reversible (with a `rollback`) or irreversible.',
  '  2. Replace `ask: true` with `require` rules for what may go ahead unasked.',
  '  3. Read its descriptions, which came from the tool and go to the model.',
  '  4. Narrow `args`, and close it with `additionalProperties: false`.',
  'Then add `budgets` for totals, and `done` for what proves the work finished.',
]

const HIDDEN = hiddenCharacters('\n')

/** A reviewer must see all of a tool's text, so what is invisible is quoted and escaped. */
const ESCAPED: ScalarTag = {
  tag: 'tag:yaml.org,2002:str',
  default: true,
  identify: (value) => typeof value === 'string' && (value.search(HIDDEN) >= 0 || /^\s|^<<$/.test(value)),
  resolve: (text) => text,
  stringify: ({ value }) =>
    JSON.stringify(value).replace(HIDDEN, (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`),
}

interface DraftedTool {
  readonly tool: Tool
  args: Json | undefined
  notes: string[]
}

/** A commented YAML policy for a tool list, which passes `checkPolicy`. Throws a `Problem` if there can be none. */
export function draftPolicy(toolList: Json, options: DraftOptions = {}): string {
  const { tools, skipped } = readTools(toolList)
  const drafts = new Map<string, DraftedTool>()
  const taken = new Set(tools.map(({ name }) => name))
  for (const tool of tools) {
    const action = actionName.safeParse(tool.name).success ? tool.name : renamed(tool.name, taken)
    const dropped: string[] = []
    const args = tool.schema === undefined ? undefined : enforceable(tool.schema, dropped)
    const notes = dropped.map((path) => `Left out, because the guard does not enforce it: ${path}`)
    if (action !== tool.name) notes.unshift(`The tool's own name is ${JSON.stringify(tool.name)}.`)
    drafts.set(action, { tool, args, notes })
  }

  // Each round gives up the schemas that the analyser refuses whole, such as one with a dangling `$ref`.
  for (;;) {
    const source = render(drafts, skipped, options)
    const errors = checkPolicy(source, { allowLoopback: true }).findings.filter(({ severity }) => severity === 'error')
    if (!errors[0]) return source
    let mended = false
    for (const [action, draft] of drafts) {
      const error = errors.find(({ path }) =>
        `${path}.`.startsWith(`streams.${options.stream ?? 'tools'}.contracts.${action}.args.`),
      )
      if (!error || draft.args === undefined) continue
      draft.args = undefined
      draft.notes.push(`Its schema was left out, so write one. ${error.message}`)
      mended = true
    }
    if (!mended) throw new Problem('invalid', `No policy can be drafted. ${errors[0].path}: ${errors[0].message}`)
  }
}

function renamed(name: string, taken: Set<string>): string {
  const base = name
    .replace(/[^\w.:-]/g, '_')
    .replace(/^(?![A-Za-z])/, 'tool_')
    .slice(0, 120)
  let action = base
  for (let suffix = 2; taken.has(action); suffix++) action = `${base}_${suffix}`
  taken.add(action)
  return action
}

function render(
  drafts: ReadonlyMap<string, DraftedTool>,
  skipped: readonly string[],
  { stream = 'tools', mcp }: DraftOptions,
): string {
  const contracts = [...drafts].map(([action, { tool, args }]) => {
    const executor = mcp && { mcp: { ...mcp, tool: action === tool.name ? undefined : tool.name } }
    return [
      action,
      { effect: 'irreversible', ask: true, description: tool.description?.toWellFormed(), executor, args },
    ]
  })
  const document = new Document(undefined, { aliasDuplicateObjects: false, customTags: (tags) => [ESCAPED, ...tags] })
  const roles = (...names: string[]) => document.createNode(names, { flow: true })
  const settings = { openers: roles('app'), actors: roles('agent'), approvers: { role: 'approver' } }
  document.contents = document.createNode(
    {
      version: 1,
      roles: roles('app', 'agent', 'approver'),
      streams: { [stream]: { ...settings, contracts: Object.fromEntries(contracts) } },
    },
    { aliasDuplicateObjects: false },
  )
  document.commentBefore = comment([
    ...GUIDE,
    ...skipped.map((type) => `Left out, because its provider runs it: ${type}`),
  ])
  const written = document.getIn(['streams', stream, 'contracts'])
  for (const [index, { key }] of (isMap(written) ? written.items : []).entries()) {
    if (!isScalar(key)) continue
    key.spaceBefore = index > 0
    key.commentBefore = comment(drafts.get(String(key.value))?.notes ?? [])
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true })
}

/** A tool's text cannot end the comment that quotes it. */
const comment = (lines: readonly string[]): string => lines.map((line) => ` ${printable(line)}`).join('\n')
