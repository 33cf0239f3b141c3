import { createHmac, timingSafeEqual } from 'node:crypto'
import { MINUTE, SECOND } from '../base/duration'
import { SLACK_SECRETS } from '../base/slack'
import { boundedFetch, type Network } from './request'
import type { Secret } from './secret'

/** Calls a method of Slack's Web API, at the origin that the token is bound to. Throws unless Slack says `ok`. */
export async function callSlack(
  token: Secret | undefined,
  method: 'chat.postMessage' | 'chat.update' | 'chat.postEphemeral',
  body: object,
  network: Network,
): Promise<{ channel: string; ts: string }> {
  if (!token || token.kind) throw new Error(`there is no secret ${SLACK_SECRETS.token} with a plain value`)
  const headers = { authorization: `Bearer ${token.value}`, 'content-type': 'application/json; charset=utf-8' }
  const asWritten = { mrkdwn: false, parse: 'none', unfurl_links: false, unfurl_media: false }
  const request = { method: 'POST', headers, body: JSON.stringify({ ...body, ...asWritten }) }
  const bounds = { ...network, timeout: 10 * SECOND, maxBytes: 256 * 1024 }
  const { status, text } = await boundedFetch(`${token.origin}/api/${method}`, request, bounds)
  if (status !== 200) throw new Error(`Slack answered ${status}.`)
  const { ok, error, channel, ts } = JSON.parse(text)
  if (!ok) throw new Error(`Slack answered ${/^\w{1,64}$/.test(error) ? error : 'with an error'}.`)
  return { channel, ts }
}

const SIGNATURE_LIFETIME = 5 * MINUTE

/** Whether Slack signed this body, and did so just now. */
export function isFromSlack(secret: string, headers: Headers, body: string, now: number): boolean {
  const timestamp = headers.get('x-slack-request-timestamp') ?? ''
  const expected = Buffer.from(`v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`)
  const given = Buffer.from(headers.get('x-slack-signature') ?? '')
  const isFresh = Math.abs(now - Number(timestamp) * SECOND) <= SIGNATURE_LIFETIME
  return isFresh && given.length === expected.length && timingSafeEqual(given, expected)
}
