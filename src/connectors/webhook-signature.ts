// The Standard Webhooks signature. Only WebCrypto is used, so the SDK can check webhooks on any runtime.

export interface SignedContent {
  readonly id: string
  /** Seconds since the epoch, exactly as the `webhook-timestamp` header has them. */
  readonly timestamp: string
  readonly body: string
}

const KEY_PREFIX = 'whsec_'
const VERSION = 'v1,'
const SIGNATURE = /^v1,[A-Za-z\d+/]{43}=$/

const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text)
const fromBase64 = (text: string): Uint8Array => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))
const bytesOf = ({ id, timestamp, body }: SignedContent): Uint8Array => utf8(`${id}.${timestamp}.${body}`)

function keyOf(secret: string): Promise<CryptoKey> {
  const bytes = secret.startsWith(KEY_PREFIX) ? fromBase64(secret.slice(KEY_PREFIX.length)) : utf8(secret)
  return crypto.subtle.importKey('raw', bytes, { name: 'HMAC', hash: 'SHA-256' }, false, ['sign', 'verify'])
}

/** The value of the `webhook-signature` header. */
export async function signWebhook(content: SignedContent, secret: string): Promise<string> {
  const mac = await crypto.subtle.sign('HMAC', await keyOf(secret), bytesOf(content))
  return VERSION + btoa(String.fromCharCode(...new Uint8Array(mac)))
}

/** Whether any signature in a `webhook-signature` header is right. The caller judges the timestamp's age. */
export async function hasWebhookSignature(content: SignedContent, secret: string, header: string): Promise<boolean> {
  const key = await keyOf(secret)
  for (const signature of header.split(' ').filter((entry) => SIGNATURE.test(entry))) {
    if (await crypto.subtle.verify('HMAC', key, fromBase64(signature.slice(VERSION.length)), bytesOf(content))) {
      return true
    }
  }
  return false
}
