import { type Context, Hono } from 'hono'
import { routePath } from 'hono/route'
import { log, logError } from '../base/log'
import { Problem } from '../base/problem'
import { consoleApp } from '../console/app'
import { HOME } from '../console/paths'
import { publicKeys } from '../directory/signing-keys'
import { platformOf } from '../platform'
import { invoke, invokeAsRoot, type RawInput } from './invoke'
import { openApiDocument } from './openapi'
import type { Operation, RootOperation } from './operation'
import { OPERATIONS, ROOT_OPERATIONS } from './operations'
import { asProblem, problemResponse } from './problems'
import { type AppEnv, readJson, readText, visitorOf } from './request'

export const app = new Hono<AppEnv>()

app.get('/healthz', async (c) => {
  await platformOf(c.env)
  return c.json({ status: 'ok' })
})

app.get('/.well-known/jwks.json', async (c) => c.json({ keys: await publicKeys(await platformOf(c.env)) }))

let document: object | undefined
app.get('/openapi.json', (c) => {
  document ??= openApiDocument({ ...ROOT_OPERATIONS, ...OPERATIONS })
  return c.json(document)
})

function route(
  operation: Operation | RootOperation,
  run: (c: Context<AppEnv>, input: RawInput<string>) => Promise<unknown>,
): void {
  const { method, path, query, text, reply, created } = operation
  app.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (c) => {
    const value = await run(c, {
      params: c.req.param(),
      query: query && c.req.query(),
      body: () => (text ? readText(c) : readJson(c)),
      idempotencyKey: method === 'POST' ? c.req.header('idempotency-key') : undefined,
    })
    if (!reply) return new Response(null, { status: 204 })
    const headers = { 'content-type': 'application/json', 'cache-control': 'no-store' }
    return new Response(JSON.stringify(value), { status: created ? 201 : 200, headers })
  })
}

for (const operation of Object.values<RootOperation>(ROOT_OPERATIONS)) {
  route(operation, async (c, input) => invokeAsRoot(operation, await visitorOf(c), input))
}
for (const operation of Object.values(OPERATIONS) as Operation[]) {
  route(operation, async (c, input) => invoke(operation, await visitorOf(c), input))
}

// Loaded on use: the MCP library builds its schemas as it loads, which no other route should pay for.
app.all('/v1/runs/:run/mcp', async (c) => (await import('../mcp/gateway')).serveMcp(c, c.req.param('run')))

app.route(HOME, consoleApp)
app.get('/', (c) => c.redirect(HOME))

app.notFound((c) => refuse(new Problem('not-found', 'There is no such route. /openapi.json lists them.'), c))
app.onError(refuse)

function refuse(error: Error, c: Context): Response {
  const problem = asProblem(error)
  // The route's pattern, not its URL: a query string is the caller's text.
  const fields = {
    request_id: c.req.header('cf-ray') ?? crypto.randomUUID(),
    method: c.req.method,
    route: routePath(c),
    code: problem.code,
  }
  if (problem === error) log('request.refused', fields)
  else logError('request.failed', error, fields)
  return problemResponse(problem, fields.request_id)
}
