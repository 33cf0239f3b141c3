import { HOUR } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import type { Before } from '../../policy/contract'
import type { Failure, Reason } from '../../policy/rule'
import { GUARD } from '../../receipts/format'
import { approverRefusal, confirmerRefusal, verifierRefusal } from '../access'
import { notify } from '../alerts'
import type { RunContext } from '../context'
import { isRevoked, type Principal } from '../directory'
import { released, withReservations } from '../ledger'
import {
  awaitsConsent,
  awaitsResumption,
  type ExecutedStep,
  type Step,
  type WaitingStep,
  type Waived,
  waive,
  withConsent,
} from '../state/step'
import { startCall } from '../upstream'
import { noteDuplicates } from './duplicates'
import { type Judgement, refused } from './judge'
import { type Note, recordStep } from './record'

export type StepVerdict = 'deny' | 'needs-grant' | 'needs-verifier' | 'needs-answer' | 'allow'

/**
 * What follows from the rules that a step fails. Proposing, resuming, approving, verifying and claiming all come
 * here, so this is the one place that gives a rule's `else` its meaning.
 */
function verdictOn(context: RunContext, judgement: Judgement): { verdict: StepVerdict; waived?: Waived } {
  const { step, failures, barred } = judgement
  const verdict = enforcedVerdict(context, judgement)
  const warnings = failures.filter((failure) => failure.else === 'warn')
  if (verdict === 'allow') return { verdict, waived: waive('deny', warnings) }
  if (barred || !context.stream.observes) return { verdict }
  const would = verdict === 'deny' || verdict === 'needs-grant' ? 'deny' : 'ask'
  const unverified = verdict === 'needs-verifier' ? awaitingVerifier(context, step).reasons : []
  return { verdict: 'allow', waived: waive(would, [...failures, ...unverified]) }
}

function enforcedVerdict(context: RunContext, { step, failures }: Judgement): StepVerdict {
  const fails = (kind: Failure<Before>['else']): boolean => failures.some((failure) => failure.else === kind)
  if (fails('deny') || fails('error')) return 'deny'
  if (fails('grant')) return 'needs-grant'
  const { approvers, verifier } = context.contractOf(step)
  if (fails('ask') && !approvers) return 'deny'
  if (verifier?.before && !step.undoes && !stillAgrees(context, step)) return 'needs-verifier'
  return lacksApproval(context, step, failures) || unconfirmed(context, step, failures).length > 0
    ? 'needs-answer'
    : 'allow'
}

type Failures = Judgement['failures']

const asking = (failures: Failures): Failures => failures.filter((failure) => failure.else === 'ask')

const lacksApproval = (context: RunContext, step: Step, failures: Failures): boolean =>
  asking(failures).length > 0 &&
  approvalsFor(context, step, asking(failures)).length < (context.contractOf(step).approvers?.quorum ?? 1)

/** The `confirm` rules that the step fails and that its user has not confirmed. */
function unconfirmed(context: RunContext, step: Step, failures: Failures): string[] {
  const { confirmed } = step.consent
  const opener = confirmed && trustedGiver(context, step, confirmed.by)
  const standing = opener && !confirmerRefusal(context, opener) ? confirmed.rules : []
  return failures.flatMap(({ rule, else: otherwise }) =>
    otherwise === 'confirm' && !standing.includes(rule) ? rule : [],
  )
}

export interface Move extends Note {
  /** Who performs the step at once if it is allowed. */
  readonly claimant?: string | undefined
}

const TOO_MANY_PENDING: Reason = {
  rule: 'queue',
  message: `This run already has ${LIMITS.pendingPerRun} requests waiting for a person. Wait until some are answered.`,
}

/** An edit takes the place of the request that it replaces. */
const hasRoomToAsk = ({ run }: RunContext, { status, replaces, receipts }: Step): boolean =>
  run.pending < LIMITS.pendingPerRun || status === 'pending' || (replaces !== undefined && receipts.length === 0)

/** Moves a step as far as its verdict lets it go. */
export function advance(context: RunContext, judgement: Judgement, move: Move): { step: Step; verdict: StepVerdict } {
  const { verdict, waived } = verdictOn(context, judgement)
  if (verdict === 'needs-answer' && !hasRoomToAsk(context, judgement.step))
    return advance(context, refused(judgement.step, TOO_MANY_PENDING), move)
  const judged = { ...judgement, step: { ...judgement.step, waived } }
  const step = verdict === 'allow' ? allow(context, judged, move) : stop(context, judged, verdict, move)
  const isNewEdit = step.replaces !== undefined && judgement.step.receipts.length === 0
  if (isNewEdit || (awaitsConsent(step) && !awaitsConsent(judgement.step))) noteDuplicates(context, step)
  return { step, verdict }
}

function stop(context: RunContext, { step: judged, failures }: Judgement, verdict: StepVerdict, move: Move): Step {
  const toConfirm = unconfirmed(context, judged, failures)
  const reasons = failures
    .filter((failure) => (failure.else === 'confirm' ? toConfirm.includes(failure.rule) : failure.else !== 'warn'))
    .map(({ rule, message }): Reason => ({ rule, message }))
  const step = { ...withConsent(released(context, judged), { grant: undefined }), reasons }
  // A claim that fails is not receipted as a claim, and an approval's receipt gives the rules that now stop the step.
  const { rules: _, ...fields } = move.fields ?? {}
  const note = { ...move, type: move.type === 'step.claimed' ? 'step.decided' : move.type, fields } as const

  if (verdict === 'needs-verifier') return recordStep(context, { ...step, ...awaitingVerifier(context, step) }, note)
  if (verdict === 'needs-answer') {
    const asks = asking(failures)
    const sameRequest =
      step.status === 'pending' &&
      wereShown(step, asks) &&
      toConfirm.every((rule) => step.consent.unconfirmed?.rules.includes(rule))
    const expiresAt = sameRequest ? step.expiresAt : context.tx.now + (context.contractOf(step).approvers?.ttl ?? HOUR)
    const consent = {
      approvals: approvalsFor(context, step, asks),
      asked: asks.map(({ rule }) => rule),
      unconfirmed:
        toConfirm.length > 0 ? { rules: toConfirm, only: !lacksApproval(context, step, failures) } : undefined,
    }
    const pending = recordStep(context, { ...withConsent(step, consent), status: 'pending', expiresAt }, note)
    if (!sameRequest) notify(context, 'step.pending', pending)
    return pending
  }
  const denied = recordStep(context, { ...step, status: 'denied' }, note)
  if (verdict === 'needs-grant') notify(context, 'grant.needed', denied)
  return denied
}

export function awaitingVerifier(
  context: RunContext,
  step: Step,
): { status: 'verifying'; reasons: Reason[]; expiresAt: number } {
  const { verifier, timeout } = context.contractOf(step)
  const reasons = [{ rule: 'verifier', message: `Waiting for ${verifier?.role} to agree.` }]
  return { status: 'verifying', reasons, expiresAt: context.tx.now + timeout }
}

/** Records a step as allowed, or as running if someone is there to perform it. The guard always is. */
function allow(context: RunContext, { step: judged, failures, demands }: Judgement, move: Move): Step {
  const { tx, run } = context
  const { executor, timeout: limit } = context.contractOf(judged)
  const approvals = failures.length > 0 ? approvalsFor(context, judged, asking(failures)) : judged.consent.approvals
  const reserved = withReservations(context, withConsent(judged, { approvals }), demands)
  const step: WaitingStep = { ...reserved, status: 'allowed', reasons: [], expiresAt: tx.now + limit }
  // The process that asked may be gone, so another gets as long to take the answer up as the person had to give it.
  if (!move.claimant && awaitsResumption(step)) {
    const expiresAt = tx.now + Math.max(limit, context.contractOf(step).approvers?.ttl ?? HOUR)
    return recordStep(context, { ...step, expiresAt }, move)
  }
  if (executor === 'self' || 'role' in executor)
    return recordStep(context, move.claimant ? started(step, move.claimant, run.head.size) : step, move)

  const expiresAt = startCall(context, step, executor)
  return recordStep(context, { ...started(step, GUARD.principal, run.head.size), expiresAt }, move)
}

export function started(step: Step, claimant: string, claimedSeq: number): ExecutedStep {
  return { ...step, status: 'running', claimant, claimedSeq, outcome: {}, rollback: { steps: [] } }
}

// An approval, or a verifier's agreement, stands only while its giver could give it again with the same credential.

const wereShown = ({ consent }: Step, reasons: readonly Reason[]): boolean =>
  reasons.every(({ rule }) => consent.asked.includes(rule))

/** None counts if the step now fails a rule that its approvers were not shown. */
const approvalsFor = (context: RunContext, step: Step, reasons: readonly Reason[]): string[] =>
  wereShown(step, reasons) ? step.consent.approvals.filter((id) => stillApproves(context, step, id)) : []

export function stillApproves(context: RunContext, step: Step, id: string): boolean {
  const approver = step.consent.approvals.includes(id) ? trustedGiver(context, step, id) : undefined
  return approver !== undefined && !approverRefusal(context, context.contractOf(step), approver)
}

function stillAgrees(context: RunContext, step: Step): boolean {
  const verifier = step.consent.verifier ? trustedGiver(context, step, step.consent.verifier) : undefined
  return verifier !== undefined && !verifierRefusal(context, context.contractOf(step), step, verifier)
}

function trustedGiver({ tx }: RunContext, { consent }: Step, id: string): Principal | undefined {
  const giver = tx.principal(id)
  if (giver?.status !== 'active') return undefined
  const used = consent.credentials?.find(({ principal }) => principal === id)
  return used && (isRevoked(giver, used.key) || (giver.unlistedRevocationAt ?? -1) >= used.at) ? undefined : giver
}
