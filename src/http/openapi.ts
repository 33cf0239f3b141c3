import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi'
import { z } from 'zod'
import { problemBody } from '../api/common'
import { SOCKET_ROUTES } from '../api/routes'
import type { Route } from '../api/routes/route'

const json = (schema: z.ZodType): { 'application/json': { schema: z.ZodType } } => ({ 'application/json': { schema } })

const problem = {
  description: 'A problem, with a stable `code`.',
  content: { 'application/problem+json': { schema: problemBody } },
}

const postHeaders = z.object({
  'Idempotency-Key': z.string().max(255).optional().describe('A repeat has no second effect. Another body gives 422.'),
  'X-Correlation-Id': z.string().max(128).optional().describe('Copied to the receipts that this request writes.'),
})

function describe(id: string, route: Route): RouteConfig {
  const { method, path, summary, who, query, body, text, reply, created } = route
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()])
  const policy = { 'application/yaml': { schema: z.string() }, ...json(z.looseObject({})) }
  return {
    operationId: id,
    method: method.toLowerCase() as RouteConfig['method'],
    path,
    summary,
    description: `Who may call it: ${who}.`,
    security: [{ bearer: [] }],
    request: {
      params: z.object(Object.fromEntries(params)),
      query: query as z.ZodObject | undefined,
      headers: method === 'POST' ? postHeaders : undefined,
      body: body && { content: text ? policy : json(body) },
    },
    responses: {
      [reply ? (created ? 201 : 200) : 204]: { description: summary, content: reply && json(reply) },
      '4XX': problem,
      503: problem,
    },
  }
}

const open = (path: string, summary: string): RouteConfig => ({
  method: 'get',
  path,
  summary,
  security: [],
  responses: { 200: { description: summary, content: json(z.looseObject({})) }, 503: problem },
})

const GATEWAY: RouteConfig = {
  operationId: 'mcp',
  method: 'post',
  path: '/v1/runs/{run}/mcp',
  summary: "Speak MCP over Streamable HTTP, with the run's contracts as tools",
  description: 'Who may call it: members.',
  security: [{ bearer: [] }],
  request: { params: z.object({ run: z.string() }), body: { content: json(z.looseObject({})) } },
  responses: { 200: { description: 'A JSON-RPC reply, or a stream of them.' }, '4XX': problem, 503: problem },
}

const STREAM_PARAMS = z.object({ tenant: z.string(), stream: z.string() })

const FIXED_URL: RouteConfig = {
  ...GATEWAY,
  operationId: 'mcpStream',
  path: '/mcp/{tenant}/{stream}',
  summary: "Speak MCP in the run of the caller's conversation",
  description: 'Who may call it: an agent that may open runs, with its key or an OAuth token for this URL.',
  request: { ...GATEWAY.request, params: STREAM_PARAMS, query: z.object({ conversation: z.string().optional() }) },
}

const RESOURCE_METADATA: RouteConfig = {
  ...open('/.well-known/oauth-protected-resource/mcp/{tenant}/{stream}', 'Where to sign in for a fixed MCP URL'),
  request: { params: STREAM_PARAMS },
  responses: {
    200: { description: 'RFC 9728 metadata.', content: json(z.looseObject({})) },
    '4XX': problem,
    503: problem,
  },
}

/** Built from the same schemas that validate requests. */
export function openApiDocument(routes: Readonly<Record<string, Route>>): object {
  const app = new OpenAPIHono()
  const registry = app.openAPIRegistry
  registry.registerComponent('securitySchemes', 'bearer', {
    type: 'http',
    scheme: 'bearer',
    description: 'An API key, or a JWT from a trusted issuer.',
  })
  for (const route of [
    ...Object.entries(routes).map(([id, route]) => describe(id, route)),
    ...Object.entries(SOCKET_ROUTES).map(([id, route]) => ({
      ...describe(id, route),
      responses: { 101: { description: route.summary }, '4XX': problem, 503: problem },
    })),
    GATEWAY,
    FIXED_URL,
    RESOURCE_METADATA,
    open('/healthz', 'Whether the guard is configured and its database is migrated'),
    open('/openapi.json', 'This document'),
    open('/.well-known/jwks.json', 'The public keys that sign receipts, retired ones included'),
  ]) {
    registry.registerPath(route)
  }
  return app.getOpenAPI31Document({ openapi: '3.1.0', info: { title: 'Interlock', version: '1' } })
}
