import { createMcpHandler, ProtocolErrorCode } from '@modelcontextprotocol/server'
import type { Context } from 'hono'
import type { CallRoute, Parts } from '../api/call'
import { GuardError } from '../api/errors'
import type { Json } from '../base/json'
import { logError } from '../base/log'
import { messageOf, Problem } from '../base/problem'
import { isLoopback } from '../base/url-guard'
import { invoke } from '../service/invoke'
import type { Operation } from '../service/operation'
import { OPERATIONS } from '../service/operations'
import { asProblem } from '../service/problems'
import { type AppEnv, readJson, visitorOf } from '../service/request'
import type { Visitor } from '../service/session'
import { toolServer } from './server'
import type { Toolbox } from './toolbox'

/** Serves a run's own URL. */
export async function serveMcp(c: Context<AppEnv>, run: string): Promise<Response> {
  refuseOtherSites(c.req.raw)
  // First, so that a stranger is refused over HTTP as on any other route, with the body unread.
  const toolbox = await toolboxOf(c, await visitorOf(c), run)
  return answer(c, async () => () => toolbox)
}

export async function toolboxOf(c: Context, visitor: Visitor, run: string): Promise<Toolbox> {
  const { items: contracts } = await invoke(OPERATIONS.listContracts, visitor, { params: { run } })
  return { call: callAs(visitor, c.req.header('idempotency-key')), run, contracts, origin: visitor.origin }
}

/** Answers one MCP request, of any revision. Nothing is kept between requests: the run is the session. */
export async function answer(c: Context, toolboxFor: (body?: Json) => Promise<() => Toolbox>): Promise<Response> {
  let parsedBody: Json | undefined
  try {
    // The library's own parser would round a large integer.
    if (c.req.method === 'POST') parsedBody = await readJson(c)
  } catch (error) {
    if (!(error instanceof Problem)) throw error
    const failure = { code: ProtocolErrorCode.ParseError, message: messageOf(error) }
    return c.json({ jsonrpc: '2.0', id: null, error: failure }, 400)
  }

  const toolbox = await toolboxFor(parsedBody)
  return createMcpHandler(() => toolServer(toolbox)).fetch(c.req.raw, { parsedBody })
}

/** MCP requires this. Under DNS rebinding a page shares the guard's origin, but not over HTTPS or by a loopback name. */
export function refuseOtherSites({ url, headers }: Request): void {
  const origin = headers.get('origin')
  const own = new URL(url)
  if (origin === null || (origin === own.origin && (own.protocol === 'https:' || isLoopback(own.hostname)))) return
  throw new Problem('forbidden', 'The MCP gateway does not serve pages of other sites.')
}

const BY_ROUTE = new Map(
  (Object.values(OPERATIONS) as Operation[]).map((operation) => [
    `${operation.route.method} ${operation.route.path}`,
    operation,
  ]),
)

/** The API without the network, under the caller's own permissions. */
function callAs(visitor: Visitor, idempotencyKey: string | undefined): CallRoute {
  async function call(route: string, parts: Parts): Promise<unknown> {
    try {
      return await invoke(BY_ROUTE.get(route) as Operation, visitor, { ...parts, idempotencyKey })
    } catch (error) {
      const problem = asProblem(error)
      if (problem !== error) logError('mcp.failed', error, { route })
      throw new GuardError(problem.code, problem.message)
    }
  }
  return call as CallRoute
}
