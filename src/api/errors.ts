import type { ProblemCode } from '../base/problem'
import type { ProblemBody } from './common'
import { explain } from './explain'
import type { StepView } from './steps'

/** The guard refused a request, or gave no answer that could be read. Perform nothing on it. */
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

/** The request may have been decided all the same, and the guard or an executor may have acted on it. */
export const isUnanswered = (error: unknown): error is GuardError =>
  hasCode(error, 'unavailable', 'unreachable', 'unreadable')

/** For a model, whose second try would be a new action. */
export const UNANSWERED =
  'The guard did not answer, so this may or may not have taken effect. Do not repeat an action that changes anything.'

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
