import { generateText, type LanguageModel, type ModelMessage, stepCountIs, tool } from 'ai'
import { Hono } from 'hono'
import { bearerAuth } from 'hono/bearer-auth'
import { checkWebhook, Interlock, type Run } from 'interlock-guard'
import { guardTools, resumption } from 'interlock-guard/ai'
import { z } from 'zod'

type Setting = 'GUARD_URL' | 'MODEL' | 'APP_KEY' | 'AGENT_KEY' | 'WEBHOOK_SECRET' | 'CHAT_TOKEN' | 'AI_GATEWAY_KEY'

interface Env extends Record<Setting, string> {
  GUARD: Fetcher
  SHOP: Fetcher
  CHATS: R2Bucket
}

const guard = (env: Env, key: string): Interlock => new Interlock({ url: env.GUARD_URL, key, fetch: env.GUARD })

const refund = ({ SHOP }: Env) =>
  tool({
    inputSchema: z.object({ order: z.string(), euros: z.number() }),
    async execute(args) {
      const reply = await SHOP.fetch('https://shop/refunds', { method: 'POST', body: JSON.stringify(args) })
      if (!reply.ok) throw new Error(`The shop answered ${reply.status}.`)
      return reply.json()
    },
  })

export function supportAgent(modelOf: (env: Env) => LanguageModel): Hono<{ Bindings: Env }> {
  /** Runs the model until it has answered or a step waits. Nothing stays in memory afterwards. */
  async function turn(env: Env, run: Run, messages: ModelMessage[]): Promise<{ text: string; waiting: boolean }> {
    const tools = await guardTools(run, { refund: refund(env) }, { wait: false })
    const { text, response } = await generateText({ model: modelOf(env), tools, messages, stopWhen: stepCountIs(8) })
    await env.CHATS.put(run.id, JSON.stringify([...messages, ...response.messages]))
    if (!run.isWaiting) await run.complete()
    return { text, waiting: run.isWaiting }
  }

  return new Hono<{ Bindings: Env }>()
    .use('/chats/*', (c, next) => bearerAuth<{ Bindings: Env }>({ token: c.env.CHAT_TOKEN })(c, next))

    .post('/chats', async (c) => {
      const message = await c.req.text()
      const opened = await guard(c.env, c.env.APP_KEY).open({ stream: 'support', message, participants: ['assistant'] })
      const run = opened.as(guard(c.env, c.env.AGENT_KEY))
      return c.json({ id: run.id, ...(await turn(c.env, run, [{ role: 'user', content: message }])) })
    })

    .get('/chats/:id', async (c) => {
      const saved = await c.env.CHATS.get(c.req.param('id'))
      return saved ? c.json(await saved.json<object>()) : c.notFound()
    })

    .post('/webhook', async (c) => {
      const webhook = await checkWebhook(c.req.raw, c.env.WEBHOOK_SECRET).catch(() => undefined)
      if (!webhook) return c.body(null, 401)
      if (webhook.type !== 'step.decided') return c.body(null, 204)
      const saved = await c.env.CHATS.get(webhook.data.run)
      // The answer has overtaken the request that asked. The guard will deliver it again.
      if (!saved) return c.body(null, 503)

      const messages = await saved.json<ModelMessage[]>()
      const run = guard(c.env, c.env.AGENT_KEY).run(webhook.data.run)
      const answer = await resumption(run, messages)
      // The guard waits only seconds for a webhook's reply.
      if (answer) c.executionCtx.waitUntil(turn(c.env, run, [...messages, answer]))
      return c.body(null, 204)
    })
}
