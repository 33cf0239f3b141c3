import { type Context, Hono } from 'hono'
import { routePath } from 'hono/route'
import { ROOT_ROUTES, ROUTES } from '../api/routes'
import type { Route } from '../api/routes/route'
import { log, logError } from '../base/log'
import { publicKeys } from '../directory/signing-keys'
import { invoke, invokeAsRoot, type RawInput } from '../service/invoke'
import type { Operation, RootOperation } from '../service/operation'
import { OPERATIONS, ROOT_OPERATIONS } from '../service/operations'
import { platformOf } from '../service/platform'
import { asProblem, problemResponse } from '../service/problems'
import { type AppEnv, readJson, readText, visitorOf } from '../service/request'
import { openInboxSocket, openRunSocket } from '../service/sockets'
import { openApiDocument } from './openapi'

export const api = new Hono<AppEnv>()

api.get('/healthz', async (c) => {
  await platformOf(c.env)
  return c.json({ status: 'ok' })
})

api.get('/.well-known/jwks.json', async (c) => c.json({ keys: await publicKeys(await platformOf(c.env)) }))

let document: object | undefined
api.get('/openapi.json', (c) => {
  document ??= openApiDocument({ ...ROOT_ROUTES, ...ROUTES })
  return c.json(document)
})

api.get('/v1/runs/:run/socket', async (c) => openRunSocket(c.req.raw, await visitorOf(c), c.req.param('run')))
api.get('/v1/inbox/socket', async (c) => openInboxSocket(c.req.raw, await visitorOf(c), c.req.query()))

function serve(
  { method, path, query, text, reply, created }: Route,
  run: (c: Context<AppEnv>, input: RawInput) => Promise<unknown>,
): void {
  api.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (c) => {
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

for (const operation of Object.values(ROOT_OPERATIONS) as RootOperation[]) {
  serve(operation.route, async (c, input) => invokeAsRoot(operation, await visitorOf(c), input))
}
for (const operation of Object.values(OPERATIONS) as Operation[]) {
  serve(operation.route, async (c, input) => invoke(operation, await visitorOf(c), input))
}

/** Answers an error as a problem, and logs it. */
export function refuse(error: Error, c: Context): Response {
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
