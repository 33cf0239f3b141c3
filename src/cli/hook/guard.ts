import { readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import type { ProblemBody } from '../../api/common'
import { GuardError } from '../../api/errors'
import { SECOND } from '../../base/duration'
import { messageOf } from '../../base/problem'

// The hook starts once for every tool call. Loading `fetch` and the SDK would take longer than all the rest of it.

export interface Keys {
  readonly url: string
  /** The agent's, which proposes. */
  readonly key: string
  /** The harness's, which opens runs and reports results. */
  readonly opener_key: string
}

export function readKeys(file: string | undefined): Keys {
  if (file) {
    try {
      return JSON.parse(readFileSync(file, 'utf8'))
    } catch {
      // The parser's message could quote a key.
      throw new Error(`${file} is missing or damaged. Run interlock hook install again.`)
    }
  }
  const [url, key, opener_key] = ['URL', 'KEY', 'OPENER_KEY'].map((name) => process.env[`INTERLOCK_${name}`]?.trim())
  if (!key || !opener_key) throw new Error('Set INTERLOCK_KEY and INTERLOCK_OPENER_KEY where the client starts.')
  return { url: url || 'http://127.0.0.1:8787', key, opener_key }
}

/** How long one request may take, beyond any wait that it asks for. */
export const PATIENCE = 8 * SECOND

/** A POST if it has a body, and otherwise a GET. */
export type Send = <Reply>(path: string, body?: object, waitSeconds?: number) => Promise<Reply>

export const sender =
  (url: string, key: string): Send =>
  async (path, body, waitSeconds = 0) => {
    const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'))
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
    const signal = AbortSignal.timeout(PATIENCE + waitSeconds * SECOND)
    const [status, reply] = await new Promise<[number, string]>((resolve, reject) => {
      request(url.replace(/\/+$/, '') + path, { method: body ? 'POST' : 'GET', headers, signal }, (response) =>
        text(response).then((reply) => resolve([response.statusCode ?? 0, reply]), reject),
      )
        .on('error', reject)
        .end(body && JSON.stringify(body, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)))
    }).catch((error: unknown) => {
      throw new GuardError('unreachable', `The guard at ${url} did not answer (${messageOf(error)}).`)
    })
    const json = parsed(reply)
    if (json && status >= 200 && status < 300) return json as never
    if (!json?.code) throw new GuardError('unreadable', `${url} answered ${status}, and not as a guard does.`)
    throw new GuardError(json.code, json.detail, json)
  }

function parsed(reply: string): ProblemBody | undefined {
  try {
    return JSON.parse(reply)
  } catch {
    return undefined
  }
}
