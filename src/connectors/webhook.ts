import { SECOND } from '../base/duration'
import { withExchange } from './exchange'
import type { Network } from './request'
import { mayGoTo, type Secret } from './secret'
import { signWebhook } from './webhook-signature'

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

/** Makes one attempt at delivery, in the Standard Webhooks format. True if the receiver answered 2xx. */
export async function sendWebhook({ url, id, body, secret, now }: Webhook, network: Network): Promise<boolean> {
  try {
    if (!mayGoTo(secret, url)) return false
    const timestamp = String(Math.floor(now / SECOND))
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': await signWebhook({ id, timestamp, body }, secret.value),
    }
    // Only the status matters, so the reply's body is never read.
    const bounds = { ...network, timeout: 5 * SECOND, maxBytes: 0 }
    return await withExchange(bounds, async ({ fetch }) => (await fetch(url, { method: 'POST', headers, body })).ok)
  } catch {
    return false
  }
}
