import { MINUTE } from '../base/duration'
import { isObject } from '../base/json'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { type Options, Refusal, type Values } from './command'

export const DEFAULT_PORT = '8787'

/** For a command that talks to a guard to spread into its options. */
export const CONNECTION_OPTIONS = {
  url: { type: 'string', value: 'URL', help: `The guard. Default: INTERLOCK_URL, or http://127.0.0.1:${DEFAULT_PORT}` },
  key: { type: 'string', value: 'KEY', help: 'An API key. Default: INTERLOCK_KEY, which other users cannot see' },
} as const satisfies Options

export interface Connection {
  /** With no trailing slash. */
  readonly url: string
  readonly key: string
}

export function connectionFrom(options: Values<typeof CONNECTION_OPTIONS>): Connection {
  const url = options.url ?? (process.env.INTERLOCK_URL || `http://127.0.0.1:${DEFAULT_PORT}`)
  const key = (options.key ?? process.env.INTERLOCK_KEY)?.trim()
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error(`"${url}" is not an http:// or https:// URL.`)
  if (!key) throw new Error('No API key was given. Set INTERLOCK_KEY, or pass --key.')
  return { url: url.trim().replace(/\/+$/, ''), key }
}

/** The guard's answer to a request that it would not carry out. */
export class GuardRefusal extends Refusal {
  constructor(
    readonly status: number,
    readonly problem: { readonly code?: unknown; readonly detail?: unknown; readonly findings?: unknown },
  ) {
    super(`The guard refused (${status} ${problem.code}): ${problem.detail}`)
  }
}

/** Calls the API and gives the reply's JSON. A string body is sent as YAML. */
export async function request<Reply>(
  { url, key }: Connection,
  method: string,
  path: string,
  body?: unknown,
): Promise<Reply> {
  const isYaml = typeof body === 'string'
  const reply = await fetch(url + path, {
    method,
    headers: {
      authorization: `Bearer ${key}`,
      'content-type': isYaml ? 'application/yaml' : 'application/json',
      'user-agent': `${PRODUCT.name}/${PRODUCT.version}`,
    },
    body: isYaml ? body : JSON.stringify(body),
    redirect: 'manual',
    signal: AbortSignal.timeout(2 * MINUTE),
  }).catch((error) => {
    throw new Error(`Cannot reach the guard at ${url}: ${messageOf(error.cause ?? error)}`)
  })
  const json: unknown = reply.status === 204 ? null : await reply.json().catch(() => undefined)
  if (reply.ok && json !== undefined) return json as Reply
  if (isObject(json) && 'code' in json) throw new GuardRefusal(reply.status, json)
  throw new Error(`${url} answered ${reply.status}, but not as a guard does. Check the URL.`)
}
