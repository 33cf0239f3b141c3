import { isObject, type Json, parseJson } from '../base/json'
import type { Outcome } from '../engine/commands/report'

export type { Outcome }

/** The value that a reply holds, or undefined if it is not JSON within the limit on depth. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text, () => true)
  } catch {
    return undefined
  }
}

export const isRefusal = (status: number): boolean => status >= 400 && status < 500

const isEmpty = (value: Json | undefined): boolean =>
  !value || (typeof value === 'object' && Object.keys(value).length === 0)

/** Many APIs, Slack's and GraphQL's among them, answer a failure with 200. */
export function doubtAbout(body: Json): string | undefined {
  if (!isObject(body)) return undefined
  const { ok, success, error, errors } = body
  if (ok !== false && success !== false && isEmpty(error) && isEmpty(errors)) return undefined
  return `The upstream's reply denies success: ${JSON.stringify(body)}`
}
