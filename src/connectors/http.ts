import type { JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import type { HttpExecutor } from '../policy/format'
import type { Bounds } from './exchange'
import { doubtAbout, isRefusal, jsonIn, type Outcome } from './outcome'
import { boundedFetch } from './request'

/** Throws only if nothing was sent. */
export async function callHttp(
  { url, method = 'POST' }: HttpExecutor,
  args: JsonObject,
  headers: Record<string, string>,
  bounds: Bounds,
): Promise<Outcome> {
  const target = method === 'GET' ? withQuery(url, args) : url
  const init: RequestInit =
    method === 'GET'
      ? { headers }
      : { method, headers: { ...headers, 'content-type': 'application/json' }, body: JSON.stringify(args) }
  return boundedFetch(target, init, bounds).then(outcomeOf, (error) => ({ unknown: messageOf(error) }))
}

/** A list repeats its name, and whatever is not a string is written as JSON. */
function withQuery(url: string, args: JsonObject): string {
  const target = new URL(url)
  const query = new URLSearchParams()
  for (const [name, value] of Object.entries(args)) {
    // Many servers take the last of two values, which would let an agent override the policy's.
    if (target.searchParams.has(name)) throw new Error(`The executor's URL already sets "${name}". Leave it out.`)
    for (const item of [value].flat()) query.append(name, typeof item === 'string' ? item : JSON.stringify(item))
  }
  target.search = [target.search, String(query)].filter(Boolean).join('&')
  return target.href
}

function outcomeOf({ status, text }: { status: number; text: string }): Outcome {
  if (status >= 200 && status < 300) {
    const value = text === '' ? null : jsonIn(text)
    const result = value === undefined ? text : value
    const doubt = status === 202 ? 'The upstream answered 202: it took the request, and may not have acted.' : undefined
    return { result, doubt: doubt ?? doubtAbout(result) }
  }
  if (status < 400) return { unknown: `The upstream answered ${status}, and redirects are not followed.` }
  const message = `The upstream answered ${status}${text ? `: ${text}` : '.'}`
  return isRefusal(status) ? { error: message } : { unknown: message }
}
