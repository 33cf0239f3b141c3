import type { Page, ProblemBody } from '../api/common'
import { GuardError } from '../api/errors'
import { MEANINGS } from '../api/explain'
import type { CompletionReply, RunView } from '../api/runs'
import type { StepView } from '../api/steps'
import { SECOND } from '../base/duration'
import { isObject } from '../base/json'

// A proxy or an error page can answer in the guard's place, so whatever the SDK acts on is checked first.

export const isProblem = (reply: unknown): reply is ProblemBody =>
  isObject(reply) && typeof reply.code === 'string' && typeof reply.detail === 'string'

export function isStep(reply: unknown): reply is StepView {
  if (!isObject(reply)) return false
  const { id, run, action, status, verdict, reasons } = reply
  const verdicts = ['allowed', 'running', 'verified'].includes(String(status)) ? ['allow'] : ['allow', 'deny', 'ask']
  return (
    [id, run, action, status].every((field) => typeof field === 'string') &&
    Object.hasOwn(MEANINGS, String(status)) &&
    verdicts.includes(String(verdict)) &&
    Array.isArray(reasons)
  )
}

const isRun = (reply: unknown): reply is RunView =>
  isObject(reply) && typeof reply.id === 'string' && isObject(reply.contracts)

const isCompletion = (reply: unknown): reply is CompletionReply =>
  isObject(reply) && typeof reply.accepted === 'boolean' && Array.isArray(reply.missing)

export const isPage = (reply: unknown): reply is Page<unknown> =>
  isObject(reply) && Array.isArray(reply.items) && (reply.cursor === null || typeof reply.cursor === 'string')

const isBatch = (reply: unknown): boolean =>
  isObject(reply) && Array.isArray(reply.items) && reply.items.every((item) => isStep(item) || isProblem(item))

/** Whether a successful reply has the shape that its route promises. */
function fits(route: string, reply: unknown): boolean {
  if (/^POST .*\/steps|\/steps\/\{step\}$/.test(route)) return isStep(reply)
  if (route.endsWith('/batch')) return isBatch(reply)
  if (route.endsWith('/complete')) return isCompletion(reply)
  if (route === 'POST /v1/runs') return isRun(reply)
  return isObject(reply) || (route.startsWith('DELETE') && reply === undefined)
}

/** Undefined for a text that is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** `pause` is the least time to leave before another attempt. */
export type Attempt = { reply: unknown } | { error: GuardError; pause: number }

export function outcomeOf(route: string, status: number, reply: unknown, retryAfter?: string | null): Attempt {
  const ok = status >= 200 && status < 300
  if (ok && (reply !== undefined || status === 204) && fits(route, reply)) return { reply }
  const problem = !ok && isProblem(reply) ? reply : undefined
  const error = problem
    ? new GuardError(problem.code, problem.detail, problem)
    : new GuardError('unreadable', `${route} was answered with ${status}, but not as a guard answers.`)
  const mayPass = ok || status === 429 || status >= 500
  return { error, pause: mayPass ? Number(retryAfter ?? problem?.retry_after) * SECOND || 0 : Infinity }
}
