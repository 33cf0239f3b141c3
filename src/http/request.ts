import type { Context } from 'hono'
import { decodeText, type Json, parseJson } from '../base/json'
import { Problem } from '../base/problem'
import { type Env, platformOf } from '../platform'
import type { Visitor } from './invoke'

export type AppEnv = { Bindings: Env }

export const readText = async (c: Context): Promise<string> => decodeText(await c.req.arrayBuffer())

/** An empty body counts as `{}`. */
export async function readJson(c: Context): Promise<Json> {
  const text = await readText(c)
  return text === '' ? {} : parseJson(text)
}

export async function visitorOf(c: Context<AppEnv>): Promise<Visitor> {
  const platform = await platformOf(c.env)
  const [, token] = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '') ?? []
  if (!token) throw new Problem('unauthenticated', 'Send an API key or a JWT as `Authorization: Bearer`.')
  const correlationId = c.req.header('x-correlation-id')
  if (correlationId !== undefined && !/^[\w.:-]{1,128}$/.test(correlationId)) {
    throw new Problem('malformed', 'An X-Correlation-Id has up to 128 letters, digits, _ . : or -.')
  }
  return { platform, token, origin: new URL(c.req.url).origin, correlationId }
}
