import { Client, isJSONRPCRequest, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { quoteInexactNumbers } from '../base/json'
import { PRODUCT } from '../base/product'
import { type Bounds, type Exchange, withExchange } from './exchange'

const GOODBYE_MS = 1000

interface Server {
  readonly url: string
  readonly headers: Record<string, string>
  /** Sees each request on its way out. */
  readonly onRequest?: (init: RequestInit) => void
  readonly onReply?: (reply: Response) => void
  /** Whether the next reply must keep every digit, which the library's parser would not. */
  readonly exact?: () => boolean
}

/** Fails a request whose reply stream ends with no answer. The library would wait for the deadline. */
class Transport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options)
    const error = { code: -32603, message: 'The reply ended before its answer.' }
    // A request that has its answer ignores a second one.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error })
    return super.send(message, { ...options, onRequestStreamEnd })
  }
}

/** Works line by line, on JSON and on events alike, since no JSON string spans two. An event's id is not JSON. */
function withExactNumbers(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const rewrite = (text: string): string => text.replace(/^(?!id:)[^\r\n]+/gm, quoteInexactNumbers)
  let partial = ''
  const lines = new TransformStream<string, string>({
    transform(chunk, stream) {
      const end = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r')) + 1
      if (end > 0) stream.enqueue(rewrite(partial + chunk.slice(0, end)))
      partial = end > 0 ? chunk.slice(end) : partial + chunk
    },
    flush: (stream) => stream.enqueue(rewrite(partial)),
  })
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(lines).pipeThrough(new TextEncoderStream())
}

/** Connects to an MCP server of any revision for the length of `use`, all within one bounded exchange. */
export async function withMcpSession<Value>(
  { url, headers, onRequest, onReply, exact }: Server,
  bounds: Bounds,
  use: (client: Client, options: { timeout: number }) => Promise<Value>,
): Promise<Value> {
  const client = new Client(PRODUCT, {
    versionNegotiation: { mode: 'auto' },
    // Answering a server's question means calling the tool again.
    inputRequired: { autoFulfill: false },
    // The library would log what a server sent, which may echo the secret.
    logger: {},
  })
  // The exchange's deadline comes first. This only keeps the library's own, of a minute, out of its way.
  const options = { timeout: bounds.timeout + GOODBYE_MS }
  let transport: Transport | undefined

  function open(exchange: Exchange): Transport {
    return new Transport(new URL(url), {
      requestInit: { headers },
      // This leaves redirects to the exchange, which follows none. The default follows those within an origin.
      redirectPolicy: 'follow',
      async fetch(target, init = {}) {
        // A GET either resumes a reply or asks for news, which a single call has no use for.
        const wantsNews = init.method === 'GET' && !new Headers(init.headers).has('last-event-id')
        if (wantsNews) return new Response(null, { status: 405 })
        exchange.signal.throwIfAborted()
        onRequest?.(init)
        const reply = await exchange.fetch(target, init)
        onReply?.(reply)
        return reply.ok && reply.body && exact?.() ? new Response(withExactNumbers(reply.body), reply) : reply
      },
    })
  }

  try {
    return await withExchange(bounds, async (exchange) => {
      transport = open(exchange)
      await client.connect(transport, options)
      return use(client, options)
    })
  } finally {
    const sessionId = transport?.sessionId
    await client.close()
    if (sessionId) {
      const init = {
        method: 'DELETE',
        headers: { ...headers, 'mcp-session-id': sessionId, 'mcp-protocol-version': transport?.protocolVersion ?? '' },
      }
      // A courtesy to servers that keep sessions, with its own deadline so that it cannot cost us the result.
      await withExchange({ ...bounds, timeout: GOODBYE_MS }, ({ fetch }) => fetch(url, init)).catch(() => undefined)
    }
  }
}
