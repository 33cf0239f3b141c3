import { z } from 'zod'
import { MINUTE } from '../base/duration'
import { LIMITS } from '../base/limits'
import { withMcpSession } from './mcp-session'

/** The library's own schema would refuse the whole list for one odd tool. */
const toolPage = z.looseObject({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() })

/** Every tool of a live MCP server, for drafting contracts. It runs on the user's machine, so loopback is allowed. */
export function listTools(url: string, headers: Record<string, string> = {}): Promise<unknown[]> {
  const bounds = { allowLoopback: true, timeout: MINUTE, maxBytes: LIMITS.pageBytes }
  return withMcpSession({ url, headers }, bounds, async (client, options) => {
    const tools: unknown[] = []
    let cursor: string | undefined
    do {
      const page = await client.request({ method: 'tools/list', params: cursor ? { cursor } : {} }, toolPage, options)
      tools.push(...page.tools)
      cursor = page.nextCursor ?? undefined
    } while (cursor)
    return tools
  })
}
