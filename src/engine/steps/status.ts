import type { StepStatus, Verdict } from '../../api/steps'
import type { Step } from '../state/model'

const UNFINISHED: ReadonlySet<StepStatus | undefined> = new Set([
  'queued',
  'verifying',
  'pending',
  'allowed',
  'running',
] as const)

export const isUnfinished = (status: StepStatus | undefined): boolean => UNFINISHED.has(status)

/** Unfinished or unknown: its effect is not yet known, so the run cannot complete. */
export const isUnsettled = (status: StepStatus | undefined): boolean => status === 'unknown' || isUnfinished(status)

/** Has reached `running`. */
export const isExecuted = (step: Step): boolean => step.claimedSeq !== undefined

/** A supervisor resolved it as failed while its executor may still be at work, whose report must not be lost. */
export const isResolvedUnheard = (step: Step): boolean => step.status === 'failed' && step.resultHash === undefined

export function verdictOf(step: Step): Verdict {
  if (step.status === 'allowed' || isExecuted(step)) return 'allow'
  return isUnfinished(step.status) ? 'ask' : 'deny'
}

/** Its approvers, and the issuer of the grant it used. */
export const approvedBy = ({ approvals, grant }: Step): string[] => [
  ...new Set(grant ? [...approvals, grant.issuer] : approvals),
]
