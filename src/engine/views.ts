import type { RunSummary, RunView } from '../api/runs'
import type { StepView } from '../api/steps'
import { isoTime } from '../base/duration'
import { redact, redactBeside } from '../policy/redact'
import { executorRefusal, readsPayloads } from './access'
import type { RunContext } from './context'
import type { Identity } from './directory'
import { currentFlow } from './flow/state'
import { isClockStopped } from './state/model'
import { approvedBy, awaitedAnswers, type Step, shownReasons, shownVerdict, undoneBy } from './state/step'

/** A step as one principal may see it. The guard, which has no identity, is shown no payloads. */
export function viewStep(context: RunContext, step: Step, viewer: Identity | undefined): StepView {
  const contract = context.stream.contract(step.action)
  const reads = viewer !== undefined && readsPayloads(context, step, viewer)
  const { result, content, error, late } = reads ? outcomeFor(context, step, viewer) : {}
  return {
    id: step.id,
    run: context.run.id,
    action: step.action,
    contract: contract?.hash ?? null,
    proposer: step.proposer.id,
    user: step.proposer.user,
    verdict: shownVerdict(step),
    status: step.status,
    mode: context.stream.observes ? 'observe' : undefined,
    would: step.waived?.would,
    reasons: shownReasons(step).map(({ rule, message }) => ({
      rule,
      message: reads ? message : 'Shown to those who may read this step.',
    })),
    evidence: step.evidence,
    args: reads && !hidesArgs(context, step, viewer) ? context.withArgs(step).args : undefined,
    resource: reads ? (step.resource ?? null) : undefined,
    justification: reads ? (step.justification ?? null) : undefined,
    result,
    content,
    error,
    late,
    waited: hasWaited(step) || undefined,
    awaits: step.status === 'pending' ? awaitedAnswers(step) : undefined,
    flow: reads ? step.flow : undefined,
    confirmed_by: step.consent.confirmed?.by,
    approved_by: approvedBy(step),
    quorum: awaitedAnswers(step).includes('approval') ? contract?.approvers?.quorum : undefined,
    grant: step.consent.grant?.id ?? null,
    obligations: contract?.document.obligations ?? [],
    rollback_until: step.rollback?.offer && !undoneBy(step) ? isoTime(step.rollback.offer.until) : undefined,
    undoes: step.undoes?.step,
    undone_by: undoneBy(step),
    rolled_back: isRolledBack(context, step) || undefined,
    replaces: step.replaces,
    edited_by: step.edit?.by,
    edit_comment: reads ? step.edit?.comment : undefined,
    replaced_by: step.status === 'cancelled' ? step.replacedBy : undefined,
    updated_at: isoTime(step.updatedAt),
    expires_at: step.expiresAt === undefined ? null : isoTime(step.expiresAt),
    receipt: step.receipts.at(-1) ?? '',
  }
}

/** Only a rollback that was verified is erased with its run. */
function isRolledBack({ tables }: RunContext, step: Step): boolean {
  const undo = undoneBy(step)
  return undo !== undefined && (tables.steps.get(undo)?.status ?? 'verified') === 'verified'
}

/** A step that its proposer started at once has one receipt for as long as it runs. */
const hasWaited = ({
  consent: { asked, verifier, unconfirmed, confirmed },
  status,
  evidence,
  receipts,
}: Step): boolean =>
  asked.length > 0 ||
  (verifier ?? unconfirmed ?? confirmed) !== undefined ||
  (evidence === 'soft' && status === 'running' && receipts.length > 1)

function isAgent({ run }: RunContext, { proposer, undoes, recovered }: Step, { id, kind }: Identity): boolean {
  const proposers = recovered ? run.proposers : [undoes?.proposer ?? proposer.id]
  return kind === 'agent' || (kind !== 'human' && proposers.includes(id))
}

/** A rollback's args are made from a result, redacted paths included, so only the agent that performs it sees them. */
const hidesArgs = (context: RunContext, step: Step, viewer: Identity): boolean =>
  step.undoes !== undefined &&
  context.stream.redacts &&
  isAgent(context, step, viewer) &&
  executorRefusal(context, context.contractOf(step), step, viewer) !== undefined

/** An agent sees a result only once it is verified, or in order to verify it, and never its redacted paths. */
function outcomeFor(
  context: RunContext,
  step: Step,
  viewer: Identity,
): Pick<StepView, 'result' | 'content' | 'error' | 'late'> {
  const { status, outcome = {} } = step
  const { result = null, content, error, late } = outcome
  const { verifier, document } = context.stream.contract(step.action) ?? {}
  if (!isAgent(context, step, viewer)) return { result, content: content && [...content], error, late }
  const verifies =
    status === 'verifying' && viewer.id !== step.proposer.id && viewer.roles.includes(verifier?.role ?? '')
  const hidden = document?.redact ?? []
  const shown = status === 'verified' || verifies
  return {
    result: shown ? redact(result, hidden) : null,
    content: shown && content ? redactBeside(content, result, hidden) : undefined,
    // An error can quote a result, and a text has no paths to redact.
    error: hidden.length === 0 || viewer.id === step.claimant ? error : undefined,
  }
}

export function summariseRun({ run, stream, ended }: RunContext): RunSummary {
  const { id, status, phase, policy, opener, cause, verified, steps, queued, dropped } = run
  const { taint, audience } = currentFlow(run.flow)
  return {
    id,
    stream: stream.name,
    status,
    mode: stream.mode,
    phase,
    policy,
    opener,
    user: run.user?.id,
    members: [...run.members],
    cause,
    verified,
    tainted: taint !== undefined,
    tainted_by: taint,
    narrowed_by: audience?.source,
    actions: run.scope && [...run.scope],
    parent: run.parent,
    children: run.children && [...run.children],
    steps,
    queued,
    dropped,
    opened_at: isoTime(run.openedAt),
    expires_at: ended || isClockStopped(run) ? null : isoTime(run.expiresAt),
    ended_at: run.endedAt === null ? null : isoTime(run.endedAt),
    receipt: run.head.hash ?? '',
  }
}

export function viewRun(context: RunContext): RunView {
  const { run, stream, tables } = context
  const erased = run.memory === null ? null : { hash: run.memory, lessons: [] }
  return { ...summariseRun(context), contracts: stream.contractHashes, memory: tables.start.get('')?.memory ?? erased }
}
