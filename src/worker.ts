import { app } from './http/app'
import { type Env, platformOf } from './platform'
import { runScheduled } from './scheduled'

export { StreamObject } from './stream/object'

export default {
  fetch: app.fetch,
  scheduled: async (_controller, env) => runScheduled(await platformOf(env)),
} satisfies ExportedHandler<Env>
