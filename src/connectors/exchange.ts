import { PRODUCT } from '../base/product'
import { urlProblem } from '../base/url-guard'

export interface Bounds {
  readonly allowLoopback: boolean
  /** Milliseconds for the whole exchange, bodies included. */
  readonly timeout: number
  /** For each reply, counted after decompression. */
  readonly maxBytes: number
}

export interface Exchange {
  /** Aborts, with the cause as its reason, once a bound is passed or the exchange is over. */
  readonly signal: AbortSignal
  fetch(url: string | URL, init?: RequestInit): Promise<Response>
}

/** Stops a server that keeps an exchange going with endless pages, pings or reconnections. */
const MAX_REQUESTS = 100

/**
 * Lends `use` the only `fetch` that leaves the guard: it checks the URL, follows no redirect and uses no cache.
 * Passing a bound rejects at once, whatever `use` is waiting for, and no connection outlives the call.
 */
export async function withExchange<Value>(bounds: Bounds, use: (exchange: Exchange) => Promise<Value>): Promise<Value> {
  const controller = new AbortController()
  const { signal } = controller
  const stop = (cause: string): void => controller.abort(new Error(cause))
  const stopped = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
  let requests = 0

  async function guardedFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const problem = urlProblem(String(url), bounds.allowLoopback)
    if (problem) throw new Error(problem)
    if (++requests > MAX_REQUESTS) stop(`The server needed more than ${MAX_REQUESTS} requests.`)
    signal.throwIfAborted()
    const headers = new Headers(init.headers)
    headers.set('user-agent', `${PRODUCT.name}/${PRODUCT.version}`)
    const reply = await fetch(url, { ...init, headers, redirect: 'manual', cache: 'no-store', signal })
    if (!reply.body) return reply
    const tooLarge = (): void => stop(`The reply is larger than the limit of ${bounds.maxBytes} bytes.`)
    return new Response(capped(reply.body, bounds.maxBytes, tooLarge), reply)
  }

  const timer = setTimeout(() => stop(`No complete reply came within ${bounds.timeout / 1000} s.`), bounds.timeout)
  try {
    return await Promise.race([stopped, use({ signal, fetch: guardedFetch })])
  } finally {
    clearTimeout(timer)
    stop('The exchange is over.')
  }
}

function capped(body: ReadableStream<Uint8Array>, maxBytes: number, tooLarge: () => void): ReadableStream<Uint8Array> {
  const reader = body.getReader()
  let bytes = 0
  return new ReadableStream(
    {
      async pull(stream) {
        const { done, value } = await reader.read()
        if (done) return stream.close()
        bytes += value.byteLength
        if (bytes <= maxBytes) return stream.enqueue(value)
        tooLarge()
        stream.error(new Error('The reply is too large.'))
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  )
}
