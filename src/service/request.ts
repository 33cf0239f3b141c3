import type { Context } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { decodeText, type Json, type JsonPath, parseJson } from '../base/json'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { Env } from '../platform'
import { platformOf } from './platform'
import type { Visitor } from './session'

export type AppEnv = { Bindings: Env }

export const bodyTooLarge = (): Problem =>
  new Problem('too-large', `A request's body has a limit of ${LIMITS.bodyBytes} bytes (1 MiB).`)

const limitBody = bodyLimit({
  maxSize: LIMITS.bodyBytes,
  onError: () => {
    throw bodyTooLarge()
  },
})

/** Every body is read through this, which bounds it. */
export async function readText(c: Context): Promise<string> {
  // The middleware opens the body as a stream, which is slow, even where its length is declared and fits.
  const fits = Number(c.req.header('content-length')) <= LIMITS.bodyBytes && !c.req.header('transfer-encoding')
  if (!fits) await limitBody(c, async () => {})
  return decodeText(await c.req.raw.arrayBuffer())
}

/** The `result` or `error` of a report, alone or in a batch. */
const isReported = (path: JsonPath): boolean =>
  ['result', 'error', 'unknown'].includes(String(path[path[0] === 'calls' ? 2 : 0]))

/** An empty body counts as `{}`. */
export const parseBody = (text: string): Json => (text === '' ? {} : parseJson(text, isReported))

export const readJson = async (c: Context): Promise<Json> => parseBody(await readText(c))

const TRACEPARENT = /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/

export const originOf = ({ req: { url } }: Context): string => url.slice(0, url.indexOf('/', 'https://'.length))

export async function visitorOf(c: Context<AppEnv>): Promise<Visitor> {
  const platform = await platformOf(c.env)
  const [, token] = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '') ?? []
  if (!token) throw new Problem('unauthenticated', 'Send an API key or a JWT as `Authorization: Bearer`.')
  const correlationId = c.req.header('x-correlation-id')
  if (correlationId !== undefined && !/^[\w.:-]{1,128}$/.test(correlationId)) {
    throw new Problem('malformed', 'An X-Correlation-Id has up to 128 letters, digits, _ . : or -.')
  }
  // The standard says to ignore one that is malformed.
  const [traceparent] = TRACEPARENT.exec(c.req.header('traceparent') ?? '') ?? []
  return { platform, token, origin: originOf(c), correlationId, traceparent }
}
