import type { Receipt } from '../../api/receipts'
import type { Recovery } from '../../api/recovery'
import type { RunStatus } from '../../api/runs'
import type { StepStatus } from '../../api/steps'
import { HOUR } from '../../base/duration'
import type { Stream } from '../../policy/compile'
import type { Reason } from '../../policy/rule'
import { runOf } from '../../receipts/format'
import { place } from '../admit'
import { RunContext } from '../context'
import type { PrincipalKind } from '../directory'
import { joinFlows, worstFlow } from '../flow/state'
import { parseRunId, stepIndex } from '../ids'
import { givenBack, isShared, released, spent, withReservations } from '../ledger'
import { ENDED_AT_ONCE, runsToEnd } from '../queries/stream'
import { joinConversation } from '../runs/conversation'
import { endRun, resetRun } from '../runs/end'
import { forgetLesson, keepLesson, lessonsOf } from '../runs/memory'
import { NEW_RUN, type Run, UNKNOWN_PARTITION } from '../state/model'
import {
  type ExecutedStep,
  isExecuted,
  isUnsettled,
  type Step,
  undoneBy,
  type WaitingStep,
  withOutcome,
} from '../state/step'
import { applyTransition, blankStep } from '../steps/record'
import { deleteStep } from '../steps/save'
import { started } from '../steps/verdict'
import type { Transaction } from '../transaction'
import { type Lost, reserves } from './lost'

// A state that was rewound knows less than its log does. Receipts do not hold enough to rebuild it, so it is brought
// only as far as is safe: what was spent is spent again, each step takes the status of its last receipt, and every
// live run ends.

/** Writes no receipt, because the end of the log may still lie ahead. */
export function absorb(tx: Transaction, { lost }: { lost: readonly Lost[] }): null {
  for (const each of lost) {
    const id = runOf(each.receipt)
    if (!id) continue
    if (each.receipt.type === 'run.opened') tx.tables.runs.put(id, rebuildRun(tx, id, each))
    if (tx.tables.runs.get(id)) catchUp(RunContext.load(tx, id), each)
  }
  return null
}

/** Enough of a forgotten run to close its chain and to show it. */
function rebuildRun(tx: Transaction, id: string, { receipt, opening, conversation }: Lost): Run {
  const { policy = '', principal, memory = null, time, parent } = receipt
  const openedAt = Date.parse(time)
  const members = [...new Set([principal, ...(opening?.participants ?? [])])]
  const partition = partitionOf(tx.stream(parseRunId(id)?.policyVersion), opening)
  const known = {
    id,
    policy,
    parent,
    opener: principal,
    members,
    memory,
    openedAt,
    partition,
    origin: opening?.origin ?? '',
    conversation: conversation && { key: `${conversation.hash}/${partition}`, first: conversation.first },
  }
  return { ...NEW_RUN, ...known, epoch: 0, expiresAt: openedAt, phase: null }
}

function partitionOf(stream: Stream | undefined, opening: Lost['opening']): string {
  if (!stream || (stream.partition && !opening)) return UNKNOWN_PARTITION
  try {
    return place(stream, opening?.input ?? null).partition
  } catch {
    // The release that opened the run may have read the expression otherwise, and a recovery must finish.
    return UNKNOWN_PARTITION
  }
}

function catchUp(context: RunContext, lost: Lost): void {
  const { run } = context
  const { receipt } = lost
  // Receipts do not say who is in an audience, and a later run may carry on from this one.
  run.flow = joinFlows(run.flow, worstFlow({ kind: 'unknown', run: run.id }))
  // A later rollback must not take a lost step's id, which upstreams know as an idempotency key.
  if (receipt.step) run.steps = Math.max(run.steps, stepIndex(receipt.step) + 1)
  if (receipt.type === 'step.proposed' && !receipt.replaces)
    run.proposers = [...new Set([...run.proposers, receipt.principal])]
  if (receipt.step && receipt.type.startsWith('step.')) followStep(context, receipt.step, lost)
  if (receipt.type.startsWith('lesson.')) followLesson(context, receipt)
  if (receipt.run_seq !== null) run.head = { size: receipt.run_seq + 1, hash: receipt.hash }
  if (receipt.type === 'run.opened') {
    context.wakeBy(run.expiresAt)
    const earlier = run.conversation && context.tx.tables.conversations.get(run.conversation.key)
    joinConversation(context, earlier?.first === run.conversation?.first ? earlier : undefined)
  }
  if (receipt.type === 'run.ended') {
    const [rule] = receipt.rules ?? []
    run.verified = receipt.verified ?? false
    resetRun(context, receipt.status as RunStatus, rule ? lostReason(rule) : null)
  }
  context.save()
}

const lostReason = (rule: string): Reason => ({ rule, message: 'The message was lost in a restore.' })

/** Moves a step as its receipt says. `TRANSITIONS` is not consulted: the move has happened, perhaps in another release. */
function followStep(context: RunContext, id: string, lost: Lost): void {
  const { receipt } = lost
  const status = receipt.status as StepStatus
  const before = context.tables.steps.get(id)
  if (!before && !isUnsettled(status)) return
  const known = before ?? rebuildStep(context, id, lost)
  const noted = { ...known, salt: lost.salt ?? known.salt, reasons: (receipt.rules ?? []).map(lostReason) }
  // One that has not started reserves nothing, so it is overdue by any clock and expires before it can be claimed.
  const after =
    receipt.verdict === 'allow' && status !== 'allowed'
      ? followExecuted(context, noted, lost)
      : ({ ...withReservations(context, noted, status === 'allowed' ? [] : undefined), status, expiresAt: 0 } as Step)
  context.tx.tables.calls.delete(id)
  const step = applyTransition(context, before, after, receipt)
  // Without its result or a rollback, there is nothing left to show or to do.
  if (context.ended && step.status === 'verified' && !step.rollback.offer && !undoneBy(step)) deleteStep(context, step)
}

function followExecuted(context: RunContext, known: Step, lost: Lost): ExecutedStep {
  const { status, result_hash: hash, principal, run_seq } = lost.receipt
  const running = isExecuted(known) ? known : started(known, status === 'running' ? principal : '', run_seq ?? 0)
  const step = followReservations(context, withOutcome(running, { hash }), lost)
  // Once the run has ended, a verifier would have no result to look at.
  if (status !== 'unknown' && !(status === 'verifying' && context.ended))
    return { ...step, status: status as ExecutedStep['status'], expiresAt: context.tx.now + HOUR }
  const news = hash ? 'Its executor has reported' : 'No result came'
  const message = `${news}, as the recovered log shows. Do not repeat it: a supervisor must find out what happened.`
  const unknown = withOutcome(step, { late: lost.report ?? step.outcome.late })
  return {
    ...unknown,
    status: 'unknown',
    reasons: [{ rule: 'timeout', message }],
    reservations: step.reservations ?? [],
  }
}

function followReservations(context: RunContext, step: ExecutedStep, { receipt, holds }: Lost): ExecutedStep {
  if (reserves(receipt)) {
    const wanted = holds ?? (step.reservations ?? step.returned ?? []).filter(isShared)
    const cleared = { ...released(context, step), spentAt: undefined, returned: undefined }
    return spent(context, withReservations(context, cleared, wanted))
  }
  // An outside executor reported an error, and no rule had a say.
  const { type, status, strength, rules = [], decision } = receipt
  const hadNoEffect = type === 'step.result' && status === 'failed' && strength === 'hard' && rules.length === 0
  return decision === 'release' || hadNoEffect ? givenBack(context, step) : spent(context, step)
}

function rebuildStep({ stream, tables, tx }: RunContext, id: string, { receipt, args }: Lost): WaitingStep {
  const { action = '', principal, principal_kind: kind, args_hash: argsHash = '', undoes, replaces } = receipt
  const author = { id: principal, kind: kind as PrincipalKind, roles: [], attributes: {}, environment: null }
  return {
    ...blankStep(stream.contract(action), tx.now),
    id,
    action,
    args,
    argsHash,
    salt: '',
    recovered: true,
    // An edit's receipt names the approver who made it.
    proposer: (replaces && tables.steps.get(replaces)?.proposer) || author,
    proposerKey: null,
    undoes: undoes ? { step: undoes, proposer: tables.steps.get(undoes)?.proposer.id ?? '' } : undefined,
  }
}

/** A lesson whose text is lost still takes its place, so that those it pushed out do not come back. */
function followLesson(context: RunContext, { type, hash, seq, principal }: Receipt): void {
  const known = lessonsOf(context).get(context.run.id)
  forgetLesson(context)
  if (type !== 'lesson.accepted') return
  const blank = { run: context.run.id, lesson: null, lost: true, receipt: hash } as const
  keepLesson(context, { ...(known ?? blank), status: 'accepted', reviewer: known ? principal : null, seq })
}

/** Once everything is absorbed. */
export function recover(tx: Transaction, { accept_unaccounted }: Recovery): { receipt: string } {
  const fields = { decision: accept_unaccounted ? 'accept_unaccounted' : undefined }
  return { receipt: tx.record('log.recovered', fields, {}, tx.stream()?.retain ?? 0) }
}

/** Halts some of the live runs, whose facts and counts are incomplete. True if there may be more. */
export function haltRecovered(tx: Transaction): boolean {
  const runs = runsToEnd(tx, () => true)
  for (const { id } of runs) {
    const context = RunContext.load(tx, id)
    endRun(context, 'halted', { rule: 'recovered', message: "The stream's storage was recovered from its log." })
    context.save()
  }
  return runs.length === ENDED_AT_ONCE
}
