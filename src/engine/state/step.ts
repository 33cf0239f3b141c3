import type { Would } from '../../api/common'
import type { StepFlow } from '../../api/flow'
import type { Report, StepStatus, Verdict } from '../../api/steps'
import type { Json, JsonObject } from '../../base/json'
import type { Reason } from '../../policy/rule'
import type { Grant, Identity } from '../directory'
import type { Reservation } from './model'

/** A proposed action. It waits, and is then dropped or executed. */
export type Step = WaitingStep | DroppedStep | ExecutedStep

export interface WaitingStep extends StepBase, Without<Executed> {
  readonly status: 'queued' | 'verifying' | 'pending' | 'allowed'
}

/** It ended without running. */
export interface DroppedStep extends StepBase, Without<Executed> {
  readonly status: 'denied' | 'expired' | 'cancelled'
  /** The step that an approver's edit made of it. */
  readonly replacedBy?: string | undefined
}

/** It has been handed to an executor. Here `verifying` is the check of its result. */
export interface ExecutedStep extends StepBase, Executed {
  readonly status: 'running' | 'verifying' | 'unknown' | 'verified' | 'failed' | 'violated'
}

type Without<Fields> = { readonly [Name in keyof Fields]?: undefined }

interface StepBase {
  readonly id: string
  readonly action: string
  readonly proposer: Identity
  readonly proposerKey: string | null
  readonly evidence: 'hard' | 'soft'
  /** The step that this one rolls back, and that step's proposer. */
  readonly undoes?: { readonly step: string; readonly proposer: string } | undefined
  /** The step whose args an approver edited into these. */
  readonly replaces?: string
  /** That approver. The comment is a payload. */
  readonly edit?: { readonly by: string; readonly comment?: string | undefined } | undefined
  /** Rebuilt from receipts, so its proposer's roles and its grant are not known. */
  readonly recovered?: true
  /** In a stream with `flow`: how the run stood when the args were chosen. */
  readonly exposure?: { readonly tainted: boolean; readonly narrowed: boolean } | undefined

  // Payloads, which are erased with the run, and their salted hashes, which stay.
  readonly args?: JsonObject | undefined
  /** Its args are large, and stored in a row of their own. */
  readonly argsApart?: true | undefined
  readonly resource?: string | undefined
  readonly justification?: string | undefined
  readonly flow?: StepFlow | undefined
  readonly salt: string
  readonly argsHash: string
  readonly resourceHash?: string | undefined

  readonly reasons: readonly Reason[]
  readonly waived?: Waived | undefined
  readonly receipts: readonly string[]
  /** When its status last changed, and when that status times out. */
  readonly updatedAt: number
  readonly expiresAt?: number | undefined
  readonly consent: Consent
  /** Present, even if empty, while the step took or may yet take effect. */
  readonly reservations?: readonly Reservation[] | undefined
}

/** Rules that failed and stopped nothing, because they only warn or their stream only observes. */
export interface Waived {
  readonly would: Would
  readonly reasons: readonly Reason[]
}

export const waive = (would: Would, reasons: readonly Reason[]): Waived | undefined =>
  reasons.length > 0 ? { would, reasons: reasons.map(({ rule, message }) => ({ rule, message })) } : undefined

/** Where a step went wrong, its agent must not take a waived rule for the cause. */
export const shownReasons = ({ status, reasons, waived }: Step): readonly Reason[] =>
  waived && ['allowed', 'running', 'verified'].includes(status) ? waived.reasons : reasons

/** Who has let a step past rules that it fails. */
export interface Consent {
  /** The `ask` rules that its approvers were shown, and who has approved them. */
  readonly asked: readonly string[]
  readonly approvals: readonly string[]
  /** While it is pending: the `confirm` rules that wait for the user, and whether those are all that it waits for. */
  readonly unconfirmed?: { readonly rules: readonly string[]; readonly only: boolean } | undefined
  readonly confirmed?: { readonly rules: readonly string[]; readonly by: string }
  /** Those who answered with `remember`. */
  readonly remembering?: readonly string[] | undefined
  /** The verifier that agreed to its args. */
  readonly verifier?: string
  /** The keys that its approvers and its verifier answered with. */
  readonly credentials?: readonly { readonly principal: string; readonly key: string; readonly at: number }[]
  readonly grant?: Grant | undefined
  /** The budgets that an approval or a grant lets it exceed. */
  readonly exceeded?: readonly string[] | undefined
}

/** A `Seq` is a position in the run's chain of receipts. Two times can tie, and two positions cannot. */
interface Executed {
  readonly claimant: string
  readonly claimedSeq: number
  readonly finishedSeq?: number | undefined
  /** Where it became unknown, or its late report came. If it is resolved, it counts as having finished there. */
  readonly presumedFinishSeq?: number
  /** When the windows of its reservations began. */
  readonly spentAt?: number | undefined
  /** What a supervisor released before its executor had reported. A late success reserves it again. */
  readonly returned?: readonly Reservation[] | undefined
  readonly outcome: StepOutcome
  readonly rollback: Rollback
}

export interface StepOutcome {
  readonly result?: Json | undefined
  /** The MCP content blocks that stood beside a structured result. */
  readonly content?: readonly Json[] | undefined
  readonly error?: string | undefined
  /** A report that settles nothing by itself, kept for the supervisor. */
  readonly late?: Report | undefined
  /** Of whatever was reported. Absent until something is. */
  readonly hash?: string | undefined
}

export interface Rollback {
  readonly offer?: RollbackOffer | undefined
  /** Its contract has a rollback, and its result gave no valid args for that. */
  readonly invalid?: true
  /** The steps that undid it or still may, a verified one first. There is a second only after a late success. */
  readonly steps: readonly string[]
  /** A supervisor ordered it and has not cancelled it, so it returns to the inbox if `steps` becomes empty. */
  readonly ordered?: boolean
}

export interface RollbackOffer {
  readonly action: string
  readonly args: JsonObject
  readonly until: number
  /** The run's input, where the executor needs it. */
  readonly input?: Json | undefined
  /** The key that its action takes. */
  readonly once?: Reservation | undefined
}

/** A status, with the two meanings of `verifying` told apart. */
export type Stage = StepStatus | 'new' | 'verifying result'

/** Every move that a step can make. `recordStep` refuses any other. */
export const TRANSITIONS: Readonly<Record<Stage, readonly Stage[]>> = {
  new: ['queued', 'verifying', 'pending', 'allowed', 'running', 'denied'],
  queued: ['verifying', 'pending', 'allowed', 'running', 'denied', 'cancelled'],
  verifying: ['verifying', 'pending', 'allowed', 'running', 'denied', 'cancelled'],
  // A step is judged again at each answer and at its claim, which can send it back.
  pending: ['verifying', 'pending', 'allowed', 'running', 'denied', 'expired', 'cancelled'],
  allowed: ['verifying', 'pending', 'running', 'denied', 'expired', 'cancelled'],
  denied: [],
  expired: [],
  cancelled: [],
  running: ['verifying result', 'verified', 'failed', 'violated', 'unknown'],
  'verifying result': ['verifying result', 'verified', 'violated'],
  unknown: ['unknown', 'verifying result', 'verified', 'failed'],
  // These stay as they are when a supervisor releases them. A late success makes a failed step unknown again.
  verified: ['verified'],
  violated: ['violated'],
  failed: ['failed', 'unknown'],
}

export const stageOf = (step: Step | undefined): Stage =>
  step?.status === 'verifying' && isExecuted(step) ? 'verifying result' : (step?.status ?? 'new')

export const isUnfinished = (status: StepStatus | undefined): boolean =>
  ['queued', 'verifying', 'pending', 'allowed', 'running'].includes(status ?? '')

/** Unfinished or unknown: its effect is not yet known, so the run cannot complete. */
export const isUnsettled = (status: StepStatus | undefined): boolean => status === 'unknown' || isUnfinished(status)

export const isExecuted = (step: Step): step is ExecutedStep => step.claimedSeq !== undefined
export const isWaiting = (step: Step): step is WaitingStep => !isExecuted(step) && isUnfinished(step.status)

/** It waits for an approver, or for a verifier to agree to its args. */
export const awaitsConsent = (step: Step): boolean => step.status === 'pending' || stageOf(step) === 'verifying'

const isAnswered = ({ consent }: Step): boolean => consent.approvals.length > 0 || consent.confirmed !== undefined

/** A person or a verifier has agreed to it. */
export const hasConsent = (step: Step): boolean => isAnswered(step) || step.consent.verifier !== undefined

/** A person has agreed to it, and it waits for its proposer to come back and claim it. */
export const awaitsResumption = (step: Step | undefined): boolean =>
  step?.status === 'allowed' && step.evidence === 'soft' && isAnswered(step)

/** The answers that a pending step lacks. */
export function awaitedAnswers({ status, consent: { unconfirmed } }: Step): ('confirmation' | 'approval')[] {
  if (status !== 'pending') return []
  return !unconfirmed ? ['approval'] : unconfirmed.only ? ['confirmation'] : ['confirmation', 'approval']
}

/** Its executor may still be at work, so a report must still be taken. */
export const isFailedWithoutReport = (step: Step): boolean => step.status === 'failed' && !step.outcome.hash

/** The first step that undid this one, or still may. */
export const undoneBy = (step: Step): string | undefined => step.rollback?.steps[0]

/** It went wrong or is being undone, so a supervisor may give back what it reserved. */
export const isReleasable = (step: Step): boolean =>
  step.reservations !== undefined &&
  (step.status === 'failed' || step.status === 'violated' || (step.status === 'verified' && !!undoneBy(step)))

export function shownVerdict(step: Step): Verdict {
  if (step.status === 'allowed' || isExecuted(step)) return 'allow'
  return isWaiting(step) ? 'ask' : 'deny'
}

/** Its approvers, and the issuer of the grant it used. */
export const approvedBy = ({ consent: { approvals, grant } }: Step): string[] => [
  ...new Set(grant ? [...approvals, grant.issuer] : approvals),
]

export function withConsent(step: WaitingStep, change: Partial<Consent>): WaitingStep {
  return { ...step, consent: { ...step.consent, ...change } }
}

export function withOutcome(step: ExecutedStep, change: StepOutcome): ExecutedStep {
  return { ...step, outcome: { ...step.outcome, ...change } }
}

export function withRollback(step: ExecutedStep, change: Partial<Rollback>): ExecutedStep {
  return { ...step, rollback: { ...step.rollback, ...change } }
}

export const withoutResult = (step: Step): Step =>
  isExecuted(step) ? withOutcome(step, { result: undefined, content: undefined }) : step
