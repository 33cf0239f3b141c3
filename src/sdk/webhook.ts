import type { WebhookType } from '../api/runs'
import { messageOf } from '../base/problem'
import { webhookKeys } from '../base/webhook-keys'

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
    /** The step that an approver edited into `step`. */
    readonly replaces?: string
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

const HEADERS = ['webhook-id', 'webhook-timestamp', 'webhook-signature']

/** Gives a webhook's content if the guard signed it within five minutes of now. Otherwise it throws. */
export async function checkWebhook(delivery: Delivery, secret: string): Promise<Webhook> {
  if (!secret) throw new TypeError("checkWebhook needs the value of the stream's notify secret.")
  const { headers } = delivery
  const header = (name: string): string =>
    String((typeof headers.get === 'function' ? headers.get(name) : Reflect.get(headers, name)) ?? '')
  const signed = Object.fromEntries(HEADERS.map((name) => [name, header(name)]))
  const body = await delivery.text()
  let cause: unknown
  for (const key of webhookKeys(secret)) {
    try {
      return { ...(key.verify(body, signed) as Webhook), id: header('webhook-id') }
    } catch (error) {
      cause = error
    }
  }
  throw new Error(
    `The webhook is not signed with this secret within five minutes of now: ${messageOf(cause)}. Check it against the body exactly as it came.`,
  )
}
