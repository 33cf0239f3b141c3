/** Every error code of the API, with its HTTP status. Codes are stable; messages are not. */
export const PROBLEM_STATUS = {
  malformed: 400,
  'too-deep': 400,
  'inexact-number': 400,
  'bad-cursor': 400,
  unauthenticated: 401,
  forbidden: 403,
  separation: 403,
  suspended: 403,
  'not-found': 404,
  'step-erased': 404,
  'wrong-status': 409,
  'run-ended': 409,
  'already-exists': 409,
  'already-approved': 409,
  'no-longer-allowed': 409,
  'no-rollback': 409,
  'no-policy': 409,
  'halt-required': 409,
  'history-lost': 409,
  'placement-frozen': 409,
  'log-forked': 409,
  'archive-damaged': 409,
  'last-admin': 409,
  'second-admin-required': 409,
  'tenant-stopped': 409,
  'not-retained': 409,
  'run-full': 409,
  'too-large': 413,
  invalid: 422,
  'invalid-policy': 422,
  'edit-denied': 422,
  'input-schema': 422,
  screen: 422,
  'idempotency-mismatch': 422,
  'rate-limited': 429,
  unavailable: 503,
  'not-configured': 503,
  'backlog-full': 503,
  'log-diverged': 503,
} as const

export type ProblemCode = keyof typeof PROBLEM_STATUS

/** A refusal as plain data, because an error's class does not survive a call between Worker and object. */
export interface ProblemData {
  readonly code: ProblemCode
  readonly detail: string
  /** Further members of the RFC 9457 body, such as `findings` or `retry_after`. */
  readonly extra?: Readonly<Record<string, unknown>>
}

/** A refusal whose message is meant for the caller. Any other error is hidden behind a 503. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly extra?: ProblemData['extra'],
  ) {
    super(detail)
  }

  static from({ code, detail, extra }: ProblemData): Problem {
    return new Problem(code, detail, extra)
  }

  get data(): ProblemData {
    return { code: this.code, detail: this.message, extra: this.extra }
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** A Durable Object's error has the flag `overloaded`. D1 says so only in its message. */
export const isOverload = (error: unknown): boolean =>
  Object(error).overloaded === true || /D1.* overloaded/.test(messageOf(error))
