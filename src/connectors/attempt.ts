import { SECOND } from '../base/duration'
import { isObject, type Json, parseJson } from '../base/json'
import type { Outcome, Postponement, Progress } from '../engine/upstream'

/** What came of one request. The outcome stands unless the guard tries again. */
export interface Attempt extends Outcome {
  /** Of the reply, if one came. */
  readonly status?: number | undefined
  readonly headers?: Headers | undefined
  /** The upstream has taken the work and not finished it. Ask here, after this many milliseconds. */
  readonly poll?: { readonly url: string; readonly every: number }
  /** Sending it again would only get the same reply. */
  readonly final?: true
}

/** The value that a reply holds, or undefined if it is not JSON within the limit on depth. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text, () => true)
  } catch {
    return undefined
  }
}

export const isRefusal = (status: number): boolean => status >= 400 && status < 500

/** It says why this request was turned away, and nothing of an earlier one for the same step. */
const isAboutRequest = (status: number | undefined): boolean =>
  status === undefined || status >= 500 || [401, 403, 408, 409, 425, 429].includes(status)

const isEmpty = (value: Json | undefined): boolean =>
  !value || (typeof value === 'object' && Object.keys(value).length === 0)

/** Many APIs, Slack's and GraphQL's among them, answer a failure with 200. */
export function doubtAbout(body: Json): string | undefined {
  if (!isObject(body)) return undefined
  const { ok, success, error, errors } = body
  if (ok !== false && success !== false && isEmpty(error) && isEmpty(errors)) return undefined
  return `The upstream's reply denies success: ${JSON.stringify(body)}`
}

/** Milliseconds that a reply asks the caller to wait, in seconds or until a date. */
function retryAfter(headers: Headers | undefined, now: number): number | undefined {
  const text = headers?.get('retry-after')?.trim() ?? ''
  const wait = /^\d+(?:\.\d+)?$/.test(text) ? Number(text) * SECOND : Date.parse(text) - now
  return Number.isNaN(wait) ? undefined : Math.max(0, wait)
}

/** Sends in all, where the upstream names the time to try again and where the guard has to guess. */
const MOST_SENDS = { asked: 20, guessed: 4 }
const FIRST_PAUSE = SECOND / 2

/** Pure: whether an attempt ends its step, or when the next one is due. */
export function followUp(attempt: Attempt, before: Progress, idempotent: boolean, now: number): Outcome | Postponement {
  const { status, headers, poll, final, ...outcome } = attempt
  const asked = retryAfter(headers, now)
  const later = (wait: number, progress: Progress): Postponement | undefined =>
    now + wait < before.deadline ? { at: now + wait, progress } : undefined

  if (poll) {
    const next = later(Math.max(poll.every, asked ?? 0), { ...before, unclear: true, poll: poll.url })
    return (
      next ?? {
        unknown: `The upstream took the request, and had not finished it in time. ${outcome.unknown ?? ''}`.trim(),
      }
    )
  }
  if (outcome.result !== undefined) return outcome

  // GitHub answers a rate limit with 403 too.
  const isLimited = status === 429 || (status === 403 && asked !== undefined)
  const isUnclear = outcome.unknown !== undefined || (before.unclear === true && isAboutRequest(status))
  const mayRepeat = isLimited || (idempotent && isUnclear && !final && headers?.get('stripe-should-retry') !== 'false')
  const sends = before.sends + 1
  const wait = Math.max(asked ?? 0, FIRST_PAUSE * (asked === undefined ? 2 ** before.sends : 1))
  const retry =
    mayRepeat && !before.poll && sends < MOST_SENDS[asked === undefined ? 'guessed' : 'asked']
      ? later(wait, { ...before, sends, unclear: isUnclear || undefined })
      : undefined
  if (retry) return retry
  if (!isUnclear || outcome.unknown !== undefined) return outcome
  return { unknown: `An earlier request for this step may have taken effect. ${outcome.error}` }
}
