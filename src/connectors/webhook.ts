import { SECOND } from '../base/duration'
import { webhookKeys } from '../base/webhook-keys'
import { withExchange } from './exchange'
import type { Network } from './request'
import { mayGoTo, type Secret } from './secret'

interface Webhook {
  readonly url: string
  /** The same on every attempt, so that the receiver can drop repeats. */
  readonly id: string
  /** JSON text. */
  readonly body: string
  readonly secret: Secret
  /** Milliseconds since the epoch. */
  readonly now: number
}

/** Makes one attempt at delivery, in the Standard Webhooks format. Throws unless the receiver answers 2xx. */
export async function sendWebhook({ url, id, body, secret, now }: Webhook, network: Network): Promise<void> {
  if (!mayGoTo(secret, url)) throw new Error("The secret is bound to another origin than the receiver's.")
  const timestamp = String(Math.floor(now / SECOND))
  const signatures = webhookKeys(secret.value).map((key) => key.sign(id, new Date(now), body))
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.join(' '),
  }
  // Only the status matters, so the reply's body is never read.
  const bounds = { ...network, timeout: 5 * SECOND, maxBytes: 0 }
  const { ok, status } = await withExchange(bounds, ({ fetch }) => fetch(url, { method: 'POST', headers, body }))
  if (!ok) throw new Error(`The receiver answered ${status}.`)
}
