import { waitUntil } from 'cloudflare:workers'
import type { Context } from 'hono'
import { z } from 'zod'
import { SECOND } from '../base/duration'
import { parseJson } from '../base/json'
import { logError } from '../base/log'
import { Problem } from '../base/problem'
import { SLACK_SECRETS } from '../base/slack'
import { callSlack, isFromSlack } from '../connectors/slack'
import { recordReply } from '../directory/idempotency'
import { isConflict } from '../directory/schema'
import { linkOf } from '../directory/slack-links'
import type { Platform } from '../platform'
import { sendableSecret } from '../service/credentials'
import { invoke } from '../service/invoke'
import { answerApproval } from '../service/operations/steps'
import { platformOf } from '../service/platform'
import { type AppEnv, originOf, readText } from '../service/request'

const request = z.object({ run: z.string(), step: z.string(), rules: z.array(z.string()) })

const clickFormat = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  container: z.object({ channel_id: z.string() }),
  actions: z.tuple([
    z.object({
      action_id: z.enum(['approve', 'reject']),
      value: z
        .string()
        .transform((text): unknown => parseJson(text))
        .pipe(request),
    }),
  ]),
})

type Click = z.infer<typeof clickFormat>

/** Slack waits three seconds for a reply. */
const REPLY_WITHIN = 2 * SECOND

/** The request URL of a tenant's Slack app. */
export async function serveSlack(c: Context<AppEnv>, tenant: string): Promise<Response> {
  const deadline = scheduler.wait(REPLY_WITHIN)
  const platform = await platformOf(c.env)
  const [secret, body] = [await sendableSecret(platform, tenant, SLACK_SECRETS.signing), await readText(c)]
  if (!secret || secret.kind || !isFromSlack(secret.value, c.req.raw.headers, body, Date.now()))
    throw new Problem('unauthenticated', `This needs a fresh signature, made with the secret ${SLACK_SECRETS.signing}.`)
  await spend(platform, `slack/${tenant}/${c.req.header('x-slack-signature')}`)

  const { data: click } = clickFormat.safeParse(parseJson(new URLSearchParams(body).get('payload') ?? 'null'))
  // The app may have other uses, and Slack also checks the URL's certificate this way.
  if (!click) return c.body(null, 200)
  const handled = handle(platform, tenant, originOf(c), click).catch((error: unknown) =>
    logError('slack.unanswered', error, { tenant }),
  )
  waitUntil(handled)
  await Promise.race([handled, deadline])
  return c.body(null, 200)
}

/** A click that was refused must not count later, when it is sent again. */
async function spend(platform: Platform, key: string): Promise<void> {
  await recordReply(platform, { key, fingerprint: '' }, null)
    .run()
    .catch((error: unknown) => {
      throw isConflict(error) ? new Problem('unauthenticated', 'This signature has been used.') : error
    })
}

/** An answer that counts shows in the message itself. Any other is explained to the one who clicked. */
async function handle(platform: Platform, tenant: string, origin: string, click: Click): Promise<void> {
  const refusal = await answer(platform, tenant, origin, click).catch((error: unknown) => {
    if (error instanceof Problem && error.code !== 'unavailable') return `That did not count. ${error.message}`
    logError('slack.failed', error, { tenant })
    return 'The guard could not answer. See in the console whether your click counted.'
  })
  if (!refusal) return
  const token = await sendableSecret(platform, tenant, SLACK_SECRETS.token)
  const text = refusal.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
  const message = { channel: click.container.channel_id, user: click.user.id, text }
  await callSlack(token, 'chat.postEphemeral', message, platform.network)
}

async function answer(
  platform: Platform,
  tenant: string,
  origin: string,
  { user, actions: [{ action_id: decision, value }] }: Click,
): Promise<string | undefined> {
  const caller = await linkOf(platform.db, tenant, user.id)
  if (!caller)
    return `That did not count, because your Slack account is not linked. Enter your member ID, ${user.id}, at ${origin}/console/slack and click again.`
  const { rules, ...params } = value
  const visitor = { platform, origin, token: { tenant, caller } }
  try {
    await invoke(answerApproval, visitor, { params, body: { decision, rules } })
    return undefined
  } catch (error) {
    if (!(error instanceof Problem) || error.code !== 'forbidden') throw error
    return `That did not count. ${error.message} If your role comes from your company, sign in at ${origin}/console to renew it.`
  }
}
