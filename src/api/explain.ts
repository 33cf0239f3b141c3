import type { StepStatus, StepView } from './steps'

/** What each status means for the action, in words for a model. */
export const MEANINGS: Readonly<Record<StepStatus, string>> = {
  queued: 'has not run yet: the run is paused',
  verifying: 'is waiting for a verifier',
  pending: 'has not run yet: it is waiting for a person to approve it',
  allowed: 'is allowed, and is waiting for its executor',
  running: 'is running',
  verified: 'ran, and its result was verified',
  failed: 'failed',
  violated: 'ran, but its result broke the contract. Do not repeat it',
  unknown: 'may or may not have taken effect',
  denied: 'was denied, and did not run',
  expired: 'expired, and did not run',
  cancelled: 'was cancelled, and did not run',
}

export const isUnderWay = ({ status }: StepView): boolean =>
  ['queued', 'verifying', 'pending', 'allowed', 'running'].includes(status)

/** Says what became of a step, and why. */
export function explain({ action, status, reasons, error }: StepView): string {
  const causes = reasons.map(({ rule, message }) => `- ${rule}: ${message}`)
  return [`${action} ${MEANINGS[status]}.`, ...causes, ...(error ? [error] : [])].join('\n')
}
