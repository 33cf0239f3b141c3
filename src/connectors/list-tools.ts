import type { Tool } from '@modelcontextprotocol/client'
import { MINUTE } from '../base/duration'
import { LIMITS } from '../base/limits'
import { withMcpSession } from './mcp-session'

/** Every tool of a live MCP server, for drafting contracts. It runs on the user's machine, so loopback is allowed. */
export function listTools(url: string, headers: Record<string, string> = {}): Promise<Tool[]> {
  const bounds = { allowLoopback: true, timeout: MINUTE, maxBytes: LIMITS.pageBytes }
  return withMcpSession({ url, headers }, bounds, async (client, options) => {
    const { tools } = await client.listTools(undefined, options)
    return tools
  })
}
