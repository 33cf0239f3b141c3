import type { ProblemBody } from '../api/common'
import { isOverload, PROBLEM_STATUS, Problem, type ProblemData } from '../base/problem'

const TITLES = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  409: 'Conflict',
  413: 'Content Too Large',
  422: 'Unprocessable Content',
  429: 'Too Many Requests',
  503: 'Service Unavailable',
} as const

/** Whatever was not meant for the caller is hidden, and is never mistaken for a verdict. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error
  const advice = 'Treat this as a refusal, and retry with the same Idempotency-Key'
  if (!isOverload(error)) return new Problem('unavailable', `The guard could not decide. ${advice}.`)
  return new Problem('unavailable', `The guard is overloaded. ${advice} after a pause.`, { retry_after: 10 })
}

export function problemBodyOf({ code, detail, extra }: ProblemData): ProblemBody {
  const status = PROBLEM_STATUS[code]
  return { type: 'about:blank', title: TITLES[status], status, code, detail, ...extra }
}

export function problemResponse(problem: Problem, requestId: string): Response {
  const body = problemBodyOf(problem.data)
  const headers = new Headers({ 'content-type': 'application/problem+json', 'x-request-id': requestId })
  if (body.status === 401) headers.set('www-authenticate', 'Bearer')
  if (body.status === 429 || body.status === 503) headers.set('retry-after', String(body.retry_after ?? 1))
  return new Response(JSON.stringify({ ...body, request_id: requestId }), { status: body.status, headers })
}
