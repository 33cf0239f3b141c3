import { isUrl } from '../base/url'
import { Interlock } from '../sdk/interlock'
import type { Options, Values } from './command'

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
  if (!/^https?:\/\//i.test(url) || !isUrl(url)) throw new Error(`"${url}" is not an http:// or https:// URL.`)
  if (!key) throw new Error('No API key was given. Set INTERLOCK_KEY, or pass --key.')
  return { url: url.trim().replace(/\/+$/, ''), key }
}

/** A person is waiting, so it gives up sooner than the SDK would. */
export const guardFrom = (options: Values<typeof CONNECTION_OPTIONS>): Interlock =>
  new Interlock({ ...connectionFrom(options), retries: 2 })

export const ROOT_OPTIONS = {
  ...CONNECTION_OPTIONS,
  key: { type: 'string', value: 'TOKEN', help: 'The root token. Default: INTERLOCK_ROOT_TOKEN' },
} as const satisfies Options

export function rootFrom({ url, key = process.env.INTERLOCK_ROOT_TOKEN }: Values<typeof ROOT_OPTIONS>): Interlock {
  if (!key) throw new Error('No root token was given. Set INTERLOCK_ROOT_TOKEN, or pass --key.')
  return guardFrom({ url, key })
}
