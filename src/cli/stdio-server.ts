import { Client, type Tool } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import type { Report, StepView } from '../api/steps'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { outcomeOf, wasRefused } from '../connectors/mcp'

export interface StdioServer {
  readonly tools: readonly Tool[]
  /** Calls the tool of a running step. It never throws. */
  perform(step: StepView): Promise<Report>
  close(): Promise<void>
}

/** Starts a local MCP server, with this process's environment less the guard's keys. */
export async function startStdioServer([command = '', ...args]: readonly string[]): Promise<StdioServer> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^INTERLOCK_/i.test(name))
  const env = Object.fromEntries(inherited) as Record<string, string>
  const client = new Client(PRODUCT, { versionNegotiation: { mode: 'auto' } })
  let tools: Tool[]
  try {
    await client.connect(new StdioClientTransport({ command, args, env, stderr: 'inherit' }))
    tools = (await client.listTools()).tools
  } catch (error) {
    await client.close()
    throw new Error(`Cannot list the tools of ${command}: ${messageOf(error)}`)
  }

  return {
    tools,
    close: () => client.close(),
    async perform({ action: name, args: given, expires_at: expiry }) {
      if (!client.transport) return { error: `The tool was not called, because ${command} has exited.` }
      const timeout = Math.min(2 ** 31 - 1, Date.parse(expiry ?? '') - Date.now())
      try {
        const reply = await client.callTool({ name, arguments: given }, { timeout })
        const { result, content, error, unknown } = outcomeOf(reply, name)
        return { result, content, error, unknown }
      } catch (error) {
        return wasRefused(error) ? { error: messageOf(error) } : { unknown: messageOf(error) }
      }
    },
  }
}
