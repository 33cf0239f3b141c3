import type { Parts } from '../api/call'
import { GuardError } from '../api/errors'
import { SECOND } from '../base/duration'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { type Attempt, outcomeOf, parsed } from './replies'

export interface Connection {
  /** The guard's address. Undefined is refused by name, so an environment variable can be passed as it is. */
  readonly url: string | undefined
  /** An API key or a JWT, or a function that gives a current one. */
  readonly key: string | undefined | (() => string | Promise<string>)
  /** Further attempts after a broken connection, a 5xx or a short 429. Default: 4. */
  readonly retries?: number
  /** Milliseconds for one attempt. The default outlasts the slowest step that the guard performs. */
  readonly timeout?: number
  /** Copied to receipts. */
  readonly correlationId?: string
  /** A W3C trace context, copied to receipts and to their export. */
  readonly traceparent?: string
  /** A function, or a service binding itself: `env.GUARD`. */
  readonly fetch?: Fetch | { readonly fetch: Fetch }
  /** Whether steps and waits use WebSockets where they can. Default: true, unless `fetch` is given. */
  readonly socket?: boolean
}

type Fetch = (url: string, init: RequestInit) => Promise<Response>

export const DEFAULT_TIMEOUT = (LIMITS.upstreamSeconds + 30) * SECOND

export function target(
  path: string,
  { params = {}, query = {} }: Pick<Parts, 'query'> & { params?: Parts['params'] },
): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined)
  const search = String(new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])))
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = params[name]
    // A URL resolves dots, even escaped ones, which would lead to another route.
    if (!value || /^\.\.?$/.test(value)) throw new TypeError(`${path} needs a value for {${name}}.`)
    return encodeURIComponent(value)
  })
  return search ? `${filled}?${search}` : filled
}

export async function tokenOf({ key }: Connection): Promise<string> {
  const token = (typeof key === 'function' ? await key() : key)?.trim() ?? ''
  // `Headers` would refuse it too, but would quote it.
  if (!/^[!-~]+$/.test(token)) throw new TypeError('The key must be one word of printable ASCII.')
  return token
}

export function headersFor({ correlationId, traceparent }: Connection, token: string): Headers {
  const headers = new Headers({
    authorization: `Bearer ${token}`,
    'user-agent': `${PRODUCT.name}-sdk/${PRODUCT.version}`,
  })
  if (correlationId) headers.set('x-correlation-id', correlationId)
  if (traceparent) headers.set('traceparent', traceparent)
  return headers
}

export async function fetchOnce(
  connection: Connection,
  route: string,
  url: string,
  init: RequestInit,
): Promise<Attempt> {
  const { fetch: via = fetch, timeout = DEFAULT_TIMEOUT } = connection
  const send: Fetch = typeof via === 'function' ? via : (...request) => via.fetch(...request)
  const deadline = new AbortController()
  const stop = (): void => deadline.abort(new Error(`no reply within ${timeout} ms`))
  const timer = setTimeout(stop, timeout)
  init.signal?.addEventListener('abort', stop)
  // Node 20 never settles the read of a compressed body that is aborted as it ends.
  const stopped = new Promise<never>((_, reject) => {
    deadline.signal.addEventListener('abort', () => reject(deadline.signal.reason))
  })
  try {
    const response = await Promise.race([send(url, { ...init, redirect: 'manual', signal: deadline.signal }), stopped])
    const text = await Promise.race([response.text(), stopped])
    return outcomeOf(route, response.status, parsed(text), response.headers.get('retry-after'))
  } catch (error) {
    if (error instanceof TypeError && error.message.startsWith('Illegal invocation')) {
      throw new TypeError('This fetch works only on its binding. Pass the binding itself, as in `fetch: env.GUARD`.')
    }
    const cause = messageOf((error instanceof Error && error.cause) || error)
    return { error: new GuardError('unreachable', `Cannot reach the guard at ${connection.url}: ${cause}`), pause: 0 }
  } finally {
    clearTimeout(timer)
    init.signal?.removeEventListener('abort', stop)
  }
}
