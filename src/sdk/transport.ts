import type { CallRoute, Parts } from '../api/call'
import { GuardError, hasCode, isUnanswered } from '../api/errors'
import { SECOND } from '../base/duration'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { fits, isProblem } from './replies'
import { sleep } from './sleep'
import { jsonText } from './to-json'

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
  /** A function, or a service binding itself: `env.GUARD`. */
  readonly fetch?: Fetch | { readonly fetch: Fetch }
}

type Fetch = (url: string, init: RequestInit) => Promise<Response>

const DEFAULT_TIMEOUT = (LIMITS.upstreamSeconds + 30) * SECOND
const FIRST_PAUSE = 200
/** A guard that asks for a longer pause than this is not retried. */
const LONGEST_PAUSE = 10 * SECOND

/** `pause` is the least time to leave before another attempt. */
type Attempt = { reply: unknown } | { error: GuardError; pause: number }
const NEVER = Infinity

/** Gives the one function through which the SDK reaches the guard. */
export function connect(connection: Connection): CallRoute {
  const { retries = 4 } = connection
  const base = connection.url?.trim().replace(/\/+$/, '') ?? ''
  if (!/^https?:\/\/./i.test(base)) throw new TypeError(`Interlock needs the guard's http(s) url, not "${base}".`)
  if (!connection.key) throw new TypeError('Interlock needs a key: an API key, a JWT, or a function that gives one.')

  async function call(route: string, parts: Parts = {}): Promise<unknown> {
    const { body, signal, patience = 0, idempotencyKey = crypto.randomUUID() } = parts
    const [method, path = ''] = route.split(' ')
    const request = { method, body: typeof body === 'string' ? body : jsonText(body), signal }
    const patientUntil = retries > 0 ? Date.now() + patience : 0
    let unanswered: GuardError | undefined
    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted()
      // Anew each time, since a token can expire between attempts.
      const headers = await headersFor(connection, route, body, idempotencyKey)
      const outcome = await attempt(connection, route, base + target(path, parts), { ...request, headers })
      if ('reply' in outcome) return outcome.reply
      signal?.throwIfAborted()
      const { error, pause } = outcome
      if (isUnanswered(error)) unanswered = error
      // A DELETE has no idempotency key, so an earlier attempt may be why the thing, or the caller's own key, is gone.
      if (unanswered && method === 'DELETE' && hasCode(error, 'not-found', 'unauthenticated')) {
        const message = `${route} went unanswered, and may have taken effect. A retry was told: ${error.message}`
        throw new GuardError(unanswered.code, message)
      }
      // A rate turns away a repeat unread, and so says nothing of the attempt that it repeats.
      if ((failures >= retries && Date.now() >= patientUntil) || pause > LONGEST_PAUSE)
        throw (hasCode(error, 'rate-limited') && unanswered) || error
      const backoff = Math.min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** failures) * (0.5 + Math.random() / 2)
      await sleep(Math.max(pause, backoff), signal)
    }
  }
  return call as CallRoute
}

function target(path: string, { params = {}, query = {} }: Parts): string {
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

async function headersFor(
  { key, correlationId }: Connection,
  route: string,
  body: unknown,
  idempotencyKey: string,
): Promise<Headers> {
  const token = (typeof key === 'function' ? await key() : key)?.trim() ?? ''
  // `Headers` would refuse it too, but would quote it.
  if (!/^[!-~]+$/.test(token)) throw new TypeError('The key must be one word of printable ASCII.')
  const headers = new Headers({
    authorization: `Bearer ${token}`,
    'content-type': typeof body === 'string' ? 'application/yaml' : 'application/json',
    'user-agent': `${PRODUCT.name}-sdk/${PRODUCT.version}`,
  })
  if (route.startsWith('POST')) headers.set('idempotency-key', idempotencyKey)
  if (correlationId) headers.set('x-correlation-id', correlationId)
  return headers
}

async function attempt(connection: Connection, route: string, url: string, init: RequestInit): Promise<Attempt> {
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
    return read(route, response, await Promise.race([response.text(), stopped]))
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

function read(route: string, { ok, status, headers }: Response, text: string): Attempt {
  const reply = parsed(text)
  if (ok && (reply !== undefined || status === 204) && fits(route, reply)) return { reply }
  const error =
    !ok && isProblem(reply)
      ? new GuardError(reply.code, reply.detail, reply)
      : new GuardError('unreadable', `${route} was answered with ${status}, but not as a guard answers.`)
  const mayPass = ok || status === 429 || status >= 500
  return { error, pause: mayPass ? Number(headers.get('retry-after')) * SECOND || 0 : NEVER }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
