import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'

export interface Recorded {
  method: string
  /** With the query. */
  path: string
  headers: IncomingHttpHeaders
  body: string
}

/** Gives a `Response`, or a value to send as JSON. Gives undefined to write `response` itself, or to hang. */
export type Answer = (request: Recorded, response: ServerResponse) => unknown

/** A loopback server that stands in for an upstream or a webhook's receiver, and keeps each request. */
export async function startRecorder(answer: Answer = () => ({})) {
  const requests: Recorded[] = []
  const server = createServer(async (incoming, response) => {
    const { method = '', url: path = '', headers } = incoming
    const request = { method, path, headers, body: await text(incoming).catch(() => '') }
    requests.push(request)
    const value = await answer(request, response)
    if (value === undefined) return
    const reply = value instanceof Response ? value : Response.json(value)
    response.writeHead(reply.status, Object.fromEntries(reply.headers))
    Readable.from(reply.body ?? []).pipe(response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    /** The origin, with no trailing slash. */
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async stop() {
      server.close().closeAllConnections()
    },
  }
}

/** Lets a handler of web requests, such as an MCP server's, answer for a recorder. */
export const asRequest = ({ method, path, headers, body }: Recorded) =>
  new Request(`http://${headers.host}${path}`, { method, headers: headers as HeadersInit, body: body || undefined })
