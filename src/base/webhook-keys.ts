import { Webhook } from 'standardwebhooks'

/**
 * The keys that a secret can mean. Standard Webhooks libraries read any secret as base64, unless they are told
 * that it is raw text. Only `whsec_` says which was meant, so a secret without it signs both ways.
 */
export function webhookKeys(secret: string): Webhook[] {
  const isMarked = secret.startsWith('whsec_')
  const raw = isMarked ? [] : [new Webhook(new TextEncoder().encode(secret), { format: 'raw' })]
  try {
    return [new Webhook(secret), ...raw]
  } catch {
    if (isMarked) throw new Error('The secret starts with whsec_, and no key in base64 follows.')
    return raw
  }
}
