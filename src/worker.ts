import { Hono } from 'hono'
import { Problem } from './base/problem'
import { consoleApp } from './console/app'
import { HOME } from './console/paths'
import { api, refuse } from './http/app'
import { serveSlack } from './http/slack'
import { runScheduled } from './jobs/hourly'
import type { Env } from './platform'
import { platformOf } from './service/platform'
import type { AppEnv } from './service/request'

export { InboxObject } from './service/inbox-object'
export { StreamObject } from './service/stream-object'

const app = new Hono<AppEnv>()
  .route('/', api)
  // Loaded on use: the MCP library builds its schemas as it loads, which no other route should pay for.
  .all('/v1/runs/:run/mcp', async (c) => (await import('./mcp/gateway')).serveMcp(c, c.req.param('run')))
  .all('/mcp/:tenant/:stream', async (c) => (await import('./mcp/fixed-url')).serveFixedUrl(c, refuse))
  .get('/.well-known/oauth-protected-resource/mcp/:tenant/:stream', async (c) =>
    (await import('./mcp/fixed-url')).describeResource(c),
  )
  .post('/slack/:tenant', (c) => serveSlack(c, c.req.param('tenant')))
  .route(HOME, consoleApp)
  .get('/', (c) => c.redirect(HOME))
  .notFound((c) => refuse(new Problem('not-found', 'There is no such route. /openapi.json lists them.'), c))
  .onError(refuse)

export default {
  fetch: app.fetch,
  scheduled: async (_controller, env) => runScheduled(await platformOf(env)),
} satisfies ExportedHandler<Env>
