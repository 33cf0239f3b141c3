import type { ProblemBody } from '../api/common'
import type { StepView } from '../api/steps'
import type { ProblemCode } from '../base/problem'
import { explain } from './step'

/** The guard refused a request, or gave no answer that could be read. Either way, nothing was allowed. */
export class GuardError extends Error {
  override readonly name = 'GuardError'

  constructor(
    readonly code: ProblemCode | 'unreachable' | 'unreadable',
    message: string,
    /** The guard's own reply, with members such as `findings`. */
    readonly problem?: ProblemBody,
  ) {
    super(message)
  }
}

export const hasCode = (error: unknown, ...codes: GuardError['code'][]): boolean =>
  error instanceof GuardError && codes.includes(error.code)

/** A step ended as anything but `verified`. The message is written for a model to act on. */
export class StepError extends Error {
  override readonly name = 'StepError'

  constructor(readonly step: StepView) {
    super(explain(step))
  }
}

/** Thrown by an executor that is sure the action had no effect, which frees its budget and `once` key. */
export class NotPerformed extends Error {
  override readonly name = 'NotPerformed'
}
