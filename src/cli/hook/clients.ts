import { isObject, type Json, type JsonObject } from '../../base/json'
import { type Answer, type Happening, type HookEvent, type Outcome, type ToolCall, VOICE } from './event'
import { exitCodeIn } from './transcript'

// Each client's protocol. Nothing else in the hook knows which client it serves.

type Kind = Happening['kind']

export interface Client {
  /** Under a project or the home folder. */
  readonly settings: string
  /** What its settings must hold beside `hooks`. */
  readonly required?: JsonObject
  /** The client's names for the events that the hook needs. */
  readonly events: Readonly<Record<string, Kind>>
  /** One entry of an event's list in the settings. */
  entry(command: string, seconds: number, kind: Kind): JsonObject
  /** How a shell command ended, by its event. */
  exit(event: JsonObject): Outcome
  reply(kind: Kind, answer: Answer): JsonObject
  /** What the user must still do in the client. */
  readonly advice?: string
}

const text = (value: Json | undefined): string | undefined => (typeof value === 'string' && value ? value : undefined)
const object = (value: Json | undefined): JsonObject => (isObject(value) ? value : {})

function decoded(value: Json | undefined): JsonObject {
  try {
    return object(typeof value === 'string' ? JSON.parse(value) : value)
  } catch {
    return {}
  }
}

const outcomeOf = (code: Json | undefined): Outcome =>
  typeof code !== 'number' ? 'unknown' : code === 0 ? 'ok' : 'failed'

const noticed = (notice: string | undefined): JsonObject => (notice ? { systemMessage: notice } : {})

function claudeReply(kind: Kind, { refusal, notice }: Answer): JsonObject {
  if (!refusal) return noticed(notice)
  if (kind !== 'call') return { decision: 'block', reason: refusal }
  // Not `ask`, which Codex takes for a yes.
  return {
    hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: refusal },
  }
}

const group = (hook: JsonObject): JsonObject => ({ hooks: [{ type: 'command', ...hook }] })

const CODEX_EVENTS = { UserPromptSubmit: 'prompt', PreToolUse: 'call', PostToolUse: 'result', Stop: 'stop' } as const

export const CLIENTS = {
  'claude-code': {
    settings: '.claude/settings.json',
    events: { ...CODEX_EVENTS, PostToolUseFailure: 'result' },
    entry: (command, timeout, kind) => group({ command, timeout, ...(kind === 'call' && { onFailure: 'block' }) }),
    exit({ tool_response: response }) {
      const { interrupted, backgroundTaskId, returnCodeInterpretation } = object(response)
      if (interrupted || backgroundTaskId) return 'unreported'
      // It excuses some exit codes, such as grep's for no match.
      return returnCodeInterpretation ? 'failed' : 'ok'
    },
    reply: claudeReply,
  },
  codex: {
    settings: '.codex/hooks.json',
    events: CODEX_EVENTS,
    entry: (command, timeout) => group({ command, timeout }),
    exit: ({ transcript_path: path, tool_use_id: id }) => outcomeOf(exitCodeIn(text(path), text(id))),
    reply: claudeReply,
    advice: 'Codex skips a new hook until you trust the project, and then the hook under /hooks.',
  },
  cursor: {
    settings: '.cursor/hooks.json',
    required: { version: 1 },
    events: {
      beforeSubmitPrompt: 'prompt',
      preToolUse: 'call',
      postToolUse: 'result',
      postToolUseFailure: 'result',
      stop: 'stop',
    },
    entry: (command, timeout, kind) => ({ command, timeout, ...(kind === 'call' && { failClosed: true }) }),
    exit: ({ tool_output: output }) => outcomeOf(decoded(output).exitCode),
    reply(kind, { refusal }): JsonObject {
      if (!refusal) return kind === 'prompt' ? { continue: true } : {}
      return kind === 'stop'
        ? { followup_message: refusal }
        : { permission: 'deny', user_message: refusal, agent_message: refusal }
    },
  },
  gemini: {
    settings: '.gemini/settings.json',
    events: { BeforeAgent: 'prompt', BeforeTool: 'call', AfterTool: 'result', AfterAgent: 'stop' },
    entry: (command, seconds) => group({ command, timeout: seconds * 1000 }),
    // The code is mixed into the command's own output, so it can show a failure and never a pass.
    exit: ({ tool_response: response }) =>
      /^Exit Code: [1-9]/m.test(text(object(response).llmContent) ?? '') ? 'failed' : 'unknown',
    reply: (_, { refusal, notice }) => (refusal ? { decision: 'deny', reason: refusal } : noticed(notice)),
  },
} satisfies Record<string, Client>

export type ClientName = keyof typeof CLIENTS
export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[]

export function clientNamed(name: string | undefined): Client {
  if (name && Object.hasOwn(CLIENTS, name)) return CLIENTS[name as ClientName]
  throw new Error(`"${name}" is not a client. Use one of ${CLIENT_NAMES.join(', ')}.`)
}

const TOOLS = new Map(
  Object.entries({
    Bash: ['Shell', 'run_shell_command', 'Monitor'],
    Read: ['read_file', 'read_many_files'],
    Write: ['write_file'],
    Edit: ['replace', 'StrReplace'],
    Grep: ['grep_search', 'search_file_content'],
    Glob: ['glob'],
    LS: ['list_directory'],
    WebFetch: ['web_fetch'],
    WebSearch: ['google_web_search'],
    TodoWrite: ['write_todos'],
  }).flatMap(([name, others]) => others.map((other) => [other, name] as const)),
)

function callOf(event: JsonObject): ToolCall {
  const name = text(event.tool_name)
  const input = typeof event.tool_input === 'string' ? decoded(event.tool_input) : (event.tool_input ?? {})
  if (!name || !isObject(input)) throw new Error('The event names no tool, or its input is not an object.')
  const tool = TOOLS.get(name) ?? name.replace(/^(?:MCP:|mcp_(?!_))/, 'mcp__').replace(/[^\w.:-]/g, '_')
  // Gemini CLI gives a call no id.
  return { id: text(event.tool_use_id) ?? JSON.stringify([name, input]), tool, input }
}

function resultOf(client: Client, event: JsonObject): Happening {
  const call = callOf(event)
  const response = event.tool_response ?? event.tool_output ?? event.error ?? event.error_message ?? ''
  const output = typeof response === 'string' ? response : JSON.stringify(response)
  const failed = String(event.hook_event_name).endsWith('Failure') || Boolean(object(response).error)
  const isDetached = call.input.run_in_background || call.input.is_background || event.tool_name === 'Monitor'
  const ending = call.tool !== 'Bash' ? 'ok' : isDetached ? 'unreported' : client.exit(event)
  return { kind: 'result', call, outcome: failed ? 'failed' : ending, output }
}

/** Clients also fire their prompt event for notifications, timers, subagents and a hook's own refusals. */
function isFromUser({ source = 'user', agent_id: subagent }: JsonObject, prompt: string): boolean {
  return (
    (source === 'user' || source === 'sdk') &&
    !subagent &&
    !prompt.includes(VOICE) &&
    !/^\s*<[a-z]+[-_][\w-]+[ >]/.test(prompt)
  )
}

export function kindOf(client: Client, event: JsonObject): Kind | undefined {
  const name = text(event.hook_event_name)
  if (!name) throw new Error('The event has no hook_event_name.')
  if (Object.hasOwn(client.events, name)) return client.events[name]
  // Staying silent would let the tool run.
  if (/^(?:pre|before)(?:tool(?:use)?$|shell|mcp|read)/i.test(name))
    throw new Error(`This hook does not serve ${name}. Run interlock hook install for this client.`)
  return undefined
}

/** Nothing for an event that needs nothing done. */
export function readEvent(client: Client, kind: Kind, event: JsonObject): HookEvent | undefined {
  const session = text(event.conversation_id) ?? text(event.session_id)
  const roots = Array.isArray(event.workspace_roots) ? event.workspace_roots : []
  const cwd = text(event.cwd) ?? text(roots[0]) ?? process.cwd()
  if (!session) throw new Error('The event names no session.')
  if (kind === 'call') return { kind, call: callOf(event), session, cwd }
  if (kind === 'result') return { ...resultOf(client, event), session, cwd }
  // A user who interrupts has not been told "done".
  if (kind === 'stop') return (event.status ?? 'completed') === 'completed' ? { kind, session, cwd } : undefined
  const prompt = text(event.prompt)
  return prompt && isFromUser(event, prompt) ? { kind, text: prompt, session, cwd } : undefined
}
