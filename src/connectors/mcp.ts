import {
  type CallToolResult,
  type Client,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  type Tool,
} from '@modelcontextprotocol/client'
import type { JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import type { Bounds } from './exchange'
import { withMcpSession } from './mcp-session'
import { exactJson, isRefusal, type Outcome } from './outcome'

/** JSON-RPC's counterparts of a 4xx: unreadable, invalid, no such method, bad params, and MCP's own on headers. */
const REFUSAL_CODES = new Set([-32700, -32600, -32601, -32602, -32020, -32021, -32022])

export async function callMcp(
  { url, tool }: { url: string; tool: string },
  args: JsonObject,
  headers: Record<string, string>,
  bounds: Bounds,
): Promise<Outcome> {
  let sent = false
  const onRequest = ({ body }: RequestInit): void => {
    sent ||= typeof body === 'string' && JSON.parse(body).method === 'tools/call'
  }
  try {
    const reply = await withMcpSession({ url, headers, onRequest }, bounds, async (client, options) => {
      // Given a definition, the library does not repeat a call whose headers the server refused.
      const toolDefinition = { name: tool, inputSchema: await inputSchemaOf(tool, client, options) }
      return client.callTool({ name: tool, arguments: args }, { ...options, toolDefinition })
    })
    return outcomeOf(reply)
  } catch (error) {
    if (!sent) return { error: `The tool was not called, because the MCP handshake failed: ${messageOf(error)}` }
    const refused =
      (error instanceof SdkHttpError && isRefusal(error.status)) ||
      (error instanceof ProtocolError && REFUSAL_CODES.has(error.code))
    return refused ? { error: messageOf(error) } : { unknown: messageOf(error) }
  }
}

/** From 2026-07-28 a tool's schema can ask for args to be copied into headers. That is all it is trusted with. */
async function inputSchemaOf(tool: string, client: Client, options: RequestOptions): Promise<Tool['inputSchema']> {
  if (client.getProtocolEra() !== 'modern') return { type: 'object' }
  const listed = await client.listTools(undefined, options).catch(() => undefined)
  return listed?.tools.find(({ name }) => name === tool)?.inputSchema ?? { type: 'object' }
}

function outcomeOf({ isError, content, structuredContent }: CallToolResult): Outcome {
  const texts = content.flatMap((block) => (block.type === 'text' ? [block.text] : []))
  if (isError) return { error: texts.join('\n') || JSON.stringify(structuredContent) || 'The tool reported an error.' }

  // The library has already rounded any huge number, so such a value gives way to the text beside it.
  const structured = structuredContent === undefined ? undefined : exactJson(JSON.stringify(structuredContent))
  if (structured !== undefined) return { result: structured }

  const [text] = texts
  if (text !== undefined && content.length === 1) {
    const value = exactJson(text)
    return { result: typeof value === 'object' && value !== null ? value : text.toWellFormed() }
  }
  const blocks = exactJson(JSON.stringify(content))
  if (blocks !== undefined && (structuredContent === undefined || content.length > 0)) return { result: blocks }
  return { unknown: 'The tool answered with JSON that is too deep, or has a number too large, to keep exactly.' }
}
