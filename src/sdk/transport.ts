import type { Parts } from '../api/call'
import { GuardError, hasCode, isUnanswered } from '../api/errors'
import type { StepView } from '../api/steps'
import { SECOND } from '../base/duration'
import { LIMITS } from '../base/limits'
import { type Connection, DEFAULT_TIMEOUT, fetchOnce, headersFor, target, tokenOf } from './connection'
import { asBatch, BATCH, nextChange, proposes, sendFrame } from './frames'
import { type Attempt, outcomeOf } from './replies'
import { sleep } from './sleep'
import type { Socket } from './socket'
import { Sockets } from './sockets'
import { jsonText } from './to-json'

const RUN_SOCKET = '/v1/runs/{run}/socket'
const FIRST_PAUSE = 200
/** A guard that asks for a longer pause than this is not retried. */
const LONGEST_PAUSE = 10 * SECOND

/** How the SDK reaches the guard. */
export class Transport {
  readonly #connection: Connection
  readonly #base: string
  readonly #sockets: Sockets | undefined

  constructor(connection: Connection) {
    this.#connection = connection
    this.#base = connection.url?.trim().replace(/\/+$/, '') ?? ''
    if (!/^https?:\/\/./i.test(this.#base))
      throw new TypeError(`Interlock needs the guard's http(s) url, not "${this.#base}".`)
    if (!connection.key) throw new TypeError('Interlock needs a key: an API key, a JWT, or a function that gives one.')
    this.#sockets = (connection.socket ?? !connection.fetch) ? new Sockets() : undefined
  }

  /** Takes the run's socket for whatever that can carry, from the call after a first proposal on. */
  async call(route: string, parts: Parts = {}): Promise<unknown> {
    parts.signal?.throwIfAborted()
    const token = await tokenOf(this.#connection)
    const body = asBatch(route, parts)
    const socket = body || parts.after ? await this.#runSocket(parts, token) : undefined
    if (socket && parts.after)
      return nextChange(socket, parts, () => this.#request(route, { ...parts, query: {} }) as Promise<StepView>)
    if (socket && route !== BATCH) {
      try {
        return ((await this.#request(BATCH, { ...parts, body }, token)) as { items: StepView[] }).items[0]
      } catch (error) {
        // Nothing was decided, and the call's own route says more exactly what is wrong with it.
        if (!hasCode(error, 'invalid')) throw error
      }
    }
    const reply = await this.#request(route, parts, token)
    if (proposes(route, parts)) this.#sockets?.expect(this.#base + target(RUN_SOCKET, { params: parts.params }), token)
    return reply
  }

  /** A socket that hears when the inbox has something new, if one can be had. */
  async openInbox(query: object): Promise<Socket | undefined> {
    const url = this.#base + target('/v1/inbox/socket', { query })
    return this.#sockets?.open(url, headersFor(this.#connection, await tokenOf(this.#connection)))
  }

  async #runSocket({ params }: Parts, token: string): Promise<Socket | undefined> {
    const url = this.#base + target(RUN_SOCKET, { params })
    const socket = await this.#sockets?.get(url, token, () => headersFor(this.#connection, token))
    return socket && socket.listening < LIMITS.framesInFlight ? socket : undefined
  }

  /** Tries again, under one idempotency key, while that may help. */
  async #request(route: string, parts: Parts, firstToken?: string): Promise<unknown> {
    const { retries = 4 } = this.#connection
    const { signal, patience = 0, idempotencyKey = crypto.randomUUID() } = parts
    const text = typeof parts.body === 'string' ? parts.body : jsonText(parts.body)
    const patientUntil = retries > 0 ? Date.now() + patience : 0
    let unanswered: GuardError | undefined
    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted()
      // Anew each time, since a token can expire between attempts.
      const token = (failures === 0 && firstToken) || (await tokenOf(this.#connection))
      const outcome = await this.#attempt(route, { ...parts, idempotencyKey }, text, token)
      if ('reply' in outcome) return outcome.reply
      signal?.throwIfAborted()
      const { error, pause } = outcome
      if (isUnanswered(error)) unanswered = error
      // A DELETE has no idempotency key, so an earlier attempt may be why the thing, or the caller's own key, is gone.
      if (unanswered && route.startsWith('DELETE') && hasCode(error, 'not-found', 'unauthenticated')) {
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

  async #attempt(
    route: string,
    parts: Parts & { idempotencyKey: string },
    body: string | undefined,
    token: string,
  ): Promise<Attempt> {
    const { signal, idempotencyKey: key } = parts
    const { timeout = DEFAULT_TIMEOUT } = this.#connection
    const socket = route === BATCH && (await this.#runSocket(parts, token))
    if (socket && body?.startsWith('{"calls"')) {
      const answer = await sendFrame(socket, { body, key, timeout, signal })
      return answer instanceof GuardError ? { error: answer, pause: 0 } : outcomeOf(route, answer.status, answer.reply)
    }
    const [method, path = ''] = route.split(' ')
    const headers = headersFor(this.#connection, token)
    headers.set('content-type', typeof parts.body === 'string' ? 'application/yaml' : 'application/json')
    if (method === 'POST') headers.set('idempotency-key', key)
    return fetchOnce(this.#connection, route, this.#base + target(path, parts), { method, headers, body, signal })
  }
}
