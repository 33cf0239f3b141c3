import { type Json, parseJson } from '../base/json'

/** `error` says that the action did not take effect. Whenever it may have, the outcome is `unknown`. */
export type Outcome = { result: Json } | { error: string } | { unknown: string }

/** The value that a text holds, or undefined if it is not JSON that the guard can keep exactly. */
export function exactJson(text: string): Json | undefined {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

export const isRefusal = (status: number): boolean => status >= 400 && status < 500
