import type { WebhookType } from '../api/runs'
import { MINUTE, SECOND } from '../base/duration'
import { hasWebhookSignature } from '../connectors/webhook-signature'

export interface Webhook {
  /** The same on every attempt at delivery. Use it to drop repeats. */
  readonly id: string
  readonly type: WebhookType
  readonly timestamp: string
  readonly data: {
    readonly tenant: string
    readonly stream: string
    readonly run: string
    readonly step?: string
    readonly action?: string
    readonly proposer?: string
    readonly status: string
    readonly rules: string[]
    readonly receipt: string
    readonly link: string
  }
}

/** A web `Request` fits. With Node's own server, give `request.headers` and a function that reads the raw body. */
export interface Delivery {
  readonly headers: Pick<Headers, 'get'> | Readonly<Record<string, string | string[] | undefined>>
  text(): string | Promise<string>
}

const TOLERANCE = 5 * MINUTE

/** Gives a webhook's content if the guard signed it within five minutes of `now`. Otherwise it throws. */
export async function checkWebhook(delivery: Delivery, secret: string, now = Date.now()): Promise<Webhook> {
  if (!secret) throw new TypeError("checkWebhook needs the value of the stream's notify secret.")
  const { headers } = delivery
  const header = (name: string): string =>
    String((typeof headers.get === 'function' ? headers.get(name) : Reflect.get(headers, name)) ?? '')
  const content = { id: header('webhook-id'), timestamp: header('webhook-timestamp'), body: await delivery.text() }
  if (!(await hasWebhookSignature(content, secret, header('webhook-signature')))) {
    throw new Error('The webhook is not signed with this secret. Check it against the body exactly as it came.')
  }
  const isFresh = Math.abs(now - Number(content.timestamp) * SECOND) <= TOLERANCE
  if (!isFresh) throw new Error("The webhook's timestamp is more than five minutes from now.")
  return { ...JSON.parse(content.body), id: content.id }
}
