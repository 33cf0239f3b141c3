import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server } from 'node:http'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Payment, seeded, type Witness } from './workload'

type Answer = readonly [status: number, body: object, headers?: Record<string, string>]

export const FIRST_REFRESH_TOKEN = 'refresh-0'

/**
 * A bank behind OAuth, which limits rates, loses answers and queues work. Only `/charge` looks for repeats: the rest
 * pay whatever they are sent. It takes a moment, so that some kills fall before its answer.
 */
export async function startUpstream(witness: Witness, seed: string): Promise<Server> {
  const draw = seeded(`${seed}/upstream`)
  const charged = new Set<string>()
  // A refresh token is spent once the access token that it bought has been used. Until then its answer may be lost.
  let [issued, used] = [0, 0]

  function renew(token: string | null): Answer {
    if (Number(token?.slice('refresh-'.length)) < used) {
      witness.spentTokens.push(String(token))
      return [400, { error: 'invalid_grant' }]
    }
    witness.quirks.add('refresh')
    issued++
    return [200, { access_token: `access-${issued}`, refresh_token: `refresh-${issued}`, expires_in: 2 }]
  }

  function answer({ url = '', method, headers }: IncomingMessage, body: string): Answer {
    if (url === '/token') return renew(new URLSearchParams(body).get('refresh_token'))
    if (url !== '/pay') used = Math.max(used, Number(headers.authorization?.slice('Bearer access-'.length)))
    if (method === 'GET') {
      witness.quirks.add('poll')
      return [200, { done: draw(3) > 0 }]
    }
    if (draw(20) === 0) return [429, {}, { 'retry-after': '0' }]
    if (url === '/pay' && draw(10) === 0) return [402, { error: 'Declined.' }]
    const step = String(headers['idempotency-key'])
    if (url === '/charge' && charged.has(step)) witness.quirks.add('retry')
    else witness.effects.push({ ...(JSON.parse(body) as Payment), step })
    charged.add(step)
    if (url === '/queue') return [202, { done: false }, { location: `/queue/${step}` }]
    return [url === '/charge' && draw(3) === 0 ? 502 : 200, {}]
  }

  const server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => undefined)
    if (sent === undefined) return
    const [status, body, headers] = answer(request, sent)
    await sleep(10)
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server
}
