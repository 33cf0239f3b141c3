import { parseDuration } from '../base/duration'
import type { Json, JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import { isUrl } from '../base/url'
import { evaluate, type HttpRequest } from '../policy/executor'
import type { HttpExecutor } from '../policy/format'
import { type Attempt, doubtAbout, isRefusal, jsonIn } from './attempt'
import type { Bounds } from './exchange'
import { boundedFetch } from './request'

/** What an executor's expressions see as `response`. */
type Reply = { readonly status: number; readonly headers: JsonObject; readonly body: Json }

/** Sends a step's request or, with `isPoll`, asks after work that the upstream has already taken. */
export async function callHttp(
  executor: HttpExecutor,
  args: JsonObject,
  { url, ...init }: HttpRequest,
  isPoll: boolean,
  bounds: Bounds,
): Promise<Attempt> {
  const every = parseDuration(executor.poll?.every ?? '5s')
  const again = isPoll && { poll: { url, every } }
  const sent = await boundedFetch(url, init, bounds).catch((error: unknown) => messageOf(error))
  if (typeof sent === 'string') return { unknown: sent, ...again }

  const { status, headers, text } = sent
  const json = text === '' ? null : jsonIn(text)
  const response: Reply = { status, headers: Object.fromEntries(headers), body: json === undefined ? text : json }
  const said = `The upstream answered ${status}${text ? `: ${text}` : '.'}`
  const value = (key: string, source: string): Json => evaluate(key, source, { args, response })
  const holds = (key: string, source: string | undefined): boolean | Error => {
    try {
      const held = source !== undefined && value(key, source)
      return typeof held === 'boolean' ? held : new Error(`The executor's \`${key}\` gave neither true nor false.`)
    } catch (error) {
      return error as Error
    }
  }

  function success(doubt: string | undefined): Attempt {
    const result = executor.result === undefined ? response.body : value('result', executor.result)
    return { result, doubt: doubt ?? doubtAbout(response.body) }
  }

  function interpret(): Attempt {
    // A poll's own error says nothing of the work, which may yet take effect.
    if (again && status >= 400) return { unknown: said, ...again }
    const failed = holds('failed_when', executor.failed_when)
    if (failed === true) return { error: said }
    const isDone = holds('until', executor.poll?.until) === true
    if (again) return isDone ? success(undefined) : { unknown: said, ...again }

    if (status >= 400) return isRefusal(status) ? { error: said } : { unknown: said }
    if (executor.poll && !isDone && (status < 300 || status === 303))
      return { poll: { url: pollUrl(value('poll.url', executor.poll.url), url), every } }
    if (status >= 300) return { unknown: redirectNotice(status, headers.get('location'), url), final: true }
    if (failed instanceof Error && !isDone) throw failed
    return success(
      status === 202 && !isDone ? 'The upstream answered 202: it took the request, and may not have acted.' : undefined,
    )
  }

  try {
    return { ...interpret(), status, headers }
  } catch (error) {
    return { unknown: `${messageOf(error)} ${said}`, status, final: true }
  }
}

function pollUrl(given: Json, base: string): string {
  if (typeof given !== 'string' || given === '' || !isUrl(given, base))
    throw new Error("The executor's `poll.url` gave no URL.")
  const { origin, href, username, password } = new URL(given, base)
  if (origin === new URL(base).origin && !username && !password) return href
  throw new Error(`The URL to poll is on another origin, ${origin}, so it was not called.`)
}

/** Without the target's query, which can hold a credential. */
function redirectNotice(status: number, location: string | null, base: string): string {
  const target = location !== null && isUrl(location, base) ? new URL(location, base) : undefined
  const to = target ? ` to ${target.origin}${target.pathname}` : ''
  return `The upstream answered ${status}, a redirect${to}. The guard follows no redirects.`
}
