import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

type Answer = readonly [status: number, body: object, headers?: Record<string, string>]

export interface Services {
  readonly origin: string
  /** Each refund's form body, by its idempotency key. */
  readonly refunds: Map<string, string>
  readonly posts: string[]
  readonly merged: string[]
  close(): void
}

/** Stand-ins on loopback for a payment API, a chat API and a code host, each with the quirks of a real one. */
export async function startServices(): Promise<Services> {
  const [refunds, posts, merged] = [new Map<string, string>(), [] as string[], [] as string[]]

  function answer({ url = '', headers }: IncomingMessage, body: string): Answer {
    const holds = (credential: string): boolean => headers.authorization === credential
    if (url === '/oauth/token') return [200, { access_token: 'code-token', token_type: 'Bearer', expires_in: 3600 }]
    if (url.endsWith('/refunds') && holds(`Basic ${btoa('sk_acme:')}`)) {
      const key = String(headers['idempotency-key'])
      const isRepeat = refunds.has(key)
      refunds.set(key, body)
      // The refund is made, and the first answer never says so.
      return isRepeat ? [200, { id: 're_1', status: 'succeeded' }] : [502, { error: 'Bad gateway' }]
    }
    if (url === '/api/chat.postMessage' && holds('Bearer chat-token')) {
      const { text } = JSON.parse(body)
      if (text.includes('@channel')) return [200, { ok: false, error: 'restricted_action' }]
      posts.push(text)
      return [200, { ok: true }]
    }
    if (url.endsWith('/merge') && holds('Bearer code-token')) {
      merged.push(url)
      return [202, { state: 'queued' }, { location: '/merges/1' }]
    }
    return url === '/merges/1' && holds('Bearer code-token') ? [200, { state: 'merged' }] : [401, { error: 'Who?' }]
  }

  const server = createServer(async (request, response) => {
    const [status, body, headers] = answer(request, await text(request))
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { origin, refunds, posts, merged, close: () => server.close().closeAllConnections() }
}
