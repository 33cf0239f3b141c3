import type { Context } from 'hono'
import { name } from '../api/common'
import { canonical, sha256 } from '../base/hash'
import { isObject, type Json } from '../base/json'
import { Problem } from '../base/problem'
import { invoke } from '../service/invoke'
import { issuersOf, type McpResource } from '../service/mcp-resource'
import { OPERATIONS } from '../service/operations'
import { platformOf } from '../service/platform'
import { type AppEnv, originOf, visitorOf } from '../service/request'
import { openSession } from '../service/session'
import { answer, refuseOtherSites, toolboxOf } from './gateway'

// `/mcp/{tenant}/{stream}`: one URL for a stream, which finds each caller's run.

function resourceOf(c: Context): McpResource {
  const { tenant = '', stream = '' } = c.req.param()
  // Both go into a header.
  if (!/^[\w.-]+$/.test(tenant) || !name.safeParse(stream).success)
    throw new Problem('not-found', 'An MCP URL ends in /mcp/{tenant}/{stream}.')
  return { tenant, stream, url: `${originOf(c)}/mcp/${tenant}/${stream}` }
}

/** RFC 9728. It does not tell a stranger whether the tenant or the stream exists. */
export async function describeResource(c: Context<AppEnv>): Promise<Response> {
  const resource = resourceOf(c)
  const trusted = await issuersOf((await platformOf(c.env)).db, resource)
  if (trusted.length === 0)
    throw new Problem('not-found', "No trusted issuer has `mcp` for this URL, so it takes only an agent's key.")
  return c.json({
    resource: resource.url,
    authorization_servers: [...new Set(trusted.map(({ entry }) => entry.issuer))],
    bearer_methods_supported: ['header'],
  })
}

export async function serveFixedUrl(
  c: Context<AppEnv>,
  refuse: (error: Error, c: Context) => Response,
): Promise<Response> {
  refuseOtherSites(c.req.raw)
  const resource = resourceOf(c)
  try {
    return await serve(c, resource)
  } catch (error) {
    if (!(error instanceof Problem && error.code === 'unauthenticated')) throw error
    const { origin, pathname } = new URL(resource.url)
    const invalid = c.req.header('authorization') ? 'error="invalid_token", ' : ''
    const metadata = `${origin}/.well-known/oauth-protected-resource${pathname}`
    const refusal = refuse(error, c)
    refusal.headers.set('www-authenticate', `Bearer ${invalid}resource_metadata="${metadata}"`)
    return refusal
  }
}

async function serve(c: Context<AppEnv>, resource: McpResource): Promise<Response> {
  const visitor = { ...(await visitorOf(c)), resource }
  const { principal } = await openSession(visitor, true)
  // Any other kind would open a halted conversation again, and be shown what a model must not see.
  if (principal.kind !== 'agent') throw new Problem('forbidden', "An MCP URL takes an agent's key, or an OAuth token.")

  return answer(c, async (request) => {
    const conversation = sha256(canonical(['mcp', c.req.query('conversation') ?? null, conversationIn(request)]))
    try {
      const { id } = await invoke(OPERATIONS.openRun, visitor, { body: { stream: resource.stream, conversation } })
      const toolbox = await toolboxOf(c, visitor, id)
      return () => toolbox
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'run-ended')) throw error
      // The model is told of a halt, which its client would keep from it as an HTTP error.
      return () => {
        throw error
      }
    }
  })
}

/** The protocol has no name for a conversation. These are the guard's own, ChatGPT's and Codex's. */
const CONVERSATION_KEYS = ['interlock/conversation', 'openai/session', 'threadId']

function conversationIn(request: Json | undefined): Json {
  const params = isObject(request) && request.params
  const meta = isObject(params) && isObject(params._meta) ? params._meta : {}
  return CONVERSATION_KEYS.map((key) => meta[key]).find((value) => typeof value === 'string') ?? null
}
