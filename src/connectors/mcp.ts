import {
  type CallToolResult,
  type Client,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  type Tool,
} from '@modelcontextprotocol/client'
import type { Json, JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import { evaluate } from '../policy/executor'
import type { McpExecutor } from '../policy/format'
import { type Attempt, doubtAbout, isRefusal, jsonIn } from './attempt'
import type { Bounds } from './exchange'
import { withMcpSession } from './mcp-session'

/** JSON-RPC's counterparts of a 4xx: unreadable, invalid, no such method, bad params, and MCP's own on headers. */
const REFUSAL_CODES = new Set([-32700, -32600, -32601, -32602, -32020, -32021, -32022])

export async function callMcp(
  { url, tool, failed_when }: McpExecutor & { tool: string },
  args: JsonObject,
  headers: Record<string, string>,
  bounds: Bounds,
): Promise<Attempt> {
  let sent = false
  const onRequest = ({ body }: RequestInit): void => {
    sent ||= typeof body === 'string' && JSON.parse(body).method === 'tools/call'
  }
  // The library's errors leave out the headers, and the last refusal may say when to try again.
  let refusal: Pick<Attempt, 'status' | 'headers'> = {}
  const onReply = ({ status, headers }: Response): void => {
    refusal = isRefusal(status) ? { status, headers } : {}
  }
  try {
    const reply = await withMcpSession(
      { url, headers, onRequest, onReply, exact: () => sent },
      bounds,
      async (client, options) => {
        // Given a definition, the library does not repeat a call whose headers the server refused.
        const toolDefinition = { name: tool, inputSchema: await inputSchemaOf(tool, client, options) }
        return client.callTool({ name: tool, arguments: args }, { ...options, toolDefinition })
      },
    )
    if (failed_when !== undefined && hasFailed(failed_when, args, reply)) return { error: messageIn(reply) }
    return outcomeOf(reply, tool)
  } catch (error) {
    if (!sent)
      return { error: `The tool was not called, because the MCP handshake failed: ${messageOf(error)}`, ...refusal }
    return wasRefused(error) ? { error: messageOf(error), ...refusal } : { unknown: messageOf(error) }
  }
}

/** Whether an error shows that the call never reached the tool. */
export const wasRefused = (error: unknown): boolean =>
  (error instanceof SdkHttpError && isRefusal(error.status)) ||
  (error instanceof ProtocolError && REFUSAL_CODES.has(error.code))

export const outcomeOf = (reply: CallToolResult, tool: string): Attempt =>
  reply.isError ? failureOf(reply, tool) : successOf(reply)

/** From 2026-07-28 a tool's schema can ask for args to be copied into headers. That is all it is trusted with. */
async function inputSchemaOf(tool: string, client: Client, options: RequestOptions): Promise<Tool['inputSchema']> {
  if (client.getProtocolEra() !== 'modern') return { type: 'object' }
  const listed = await client.listTools(undefined, options).catch(() => undefined)
  return listed?.tools.find(({ name }) => name === tool)?.inputSchema ?? { type: 'object' }
}

const textsOf = ({ content }: CallToolResult): string[] =>
  content.flatMap((block) => (block.type === 'text' ? [block.text] : []))

const messageIn = (reply: CallToolResult): string =>
  textsOf(reply).join('\n') || JSON.stringify(reply.structuredContent) || 'The tool reported an error.'

/** Throws where the expression cannot tell of a reply that would otherwise pass for a success. */
function hasFailed(
  source: string,
  args: JsonObject,
  { content, structuredContent, isError = false }: CallToolResult,
): boolean {
  const response = { content, structured: structuredContent ?? null, is_error: isError } as Json
  try {
    const failed = evaluate('failed_when', source, { args, response })
    if (typeof failed === 'boolean') return failed
    throw new Error("The executor's `failed_when` gave neither true nor false.")
  } catch (error) {
    if (isError) return false
    throw error
  }
}

/** Server libraries turn any exception into `isError`, also one that was thrown after the tool had acted. */
function failureOf(reply: CallToolResult, tool: string): Attempt {
  const message = messageIn(reply)
  // What the official libraries say, in the same way, of a call that they did not pass to the tool.
  const said = message.replace('MCP error -32602: ', '')
  const refused =
    [`Tool ${tool} not found`, `Tool ${tool} disabled`, `Unknown tool: ${tool}`].includes(said) ||
    said.startsWith(`Input validation error: Invalid arguments for tool ${tool}:`)
  return refused ? { error: message } : { unknown: message }
}

function successOf(reply: CallToolResult): Attempt {
  const [content, structured] = [reply.content, reply.structuredContent].map((part) => jsonIn(JSON.stringify(part)))
  if (!Array.isArray(content) || (structured === undefined) !== (reply.structuredContent === undefined))
    return { unknown: 'The tool answered with JSON that is nested too deeply to keep.' }
  const [text] = content.length === 1 ? textsOf(reply) : []
  const parsed = text === undefined ? undefined : jsonIn(text)
  const done = (result: Json): Attempt => ({ result, doubt: doubtAbout(result) })

  if (structured === undefined) {
    if (text === undefined) return done(content)
    return done(typeof parsed === 'object' && parsed !== null ? parsed : text.toWellFormed())
  }
  // Most servers repeat the structured result as text, for older clients.
  const addsNothing = content.length === 0 || JSON.stringify(parsed) === JSON.stringify(structured)
  return addsNothing ? done(structured) : { ...done(structured), content }
}
