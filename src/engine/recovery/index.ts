import type { Receipt } from '../../api/receipts'
import type { Recovery } from '../../api/recovery'
import type { RunStatus } from '../../api/runs'
import type { Stream } from '../../policy/compile'
import { runOf } from '../../receipts/format'
import { place } from '../admit'
import { RunContext } from '../context'
import { parseRunId, stepIndex } from '../ids'
import { ENDED_AT_ONCE, runsToEnd } from '../queries/stream'
import { endRun, resetRun } from '../runs/end'
import { forgetLesson, keepLesson, lessonsOf } from '../runs/memory'
import { UNUSED } from '../runs/open'
import { type Run, UNKNOWN_PARTITION } from '../state/model'
import type { Transaction } from '../transaction'
import type { Lost } from './lost'
import { lostReason, moveStep } from './steps'

// A state that was rewound knows less than its log does. Receipts do not hold enough to rebuild it, so it is brought
// only as far as is safe: what was spent is spent again, what is out of date is dropped, and every live run ends.

/** Writes no receipt, because the end of the log may still lie ahead. */
export function absorb(tx: Transaction, { lost }: { lost: readonly Lost[] }): null {
  for (const each of lost) {
    const id = runOf(each.receipt)
    if (!id) continue
    if (each.receipt.type === 'run.opened') tx.tables.runs.put(id, runOutline(tx, id, each))
    if (tx.tables.runs.get(id)) catchUp(RunContext.load(tx, id), each)
  }
  return null
}

/** Enough of a forgotten run to close its chain and to show it. */
function runOutline(tx: Transaction, id: string, { receipt, opening }: Lost): Run {
  const { policy = '', principal, memory = null, time } = receipt
  const openedAt = Date.parse(time)
  const members = [...new Set([principal, ...(opening?.participants ?? [])])]
  const partition = partitionOf(tx.stream(parseRunId(id)?.policyVersion), opening)
  const known = { id, policy, opener: principal, members, memory, openedAt, partition, origin: opening?.origin ?? '' }
  return { ...UNUSED, ...known, epoch: 0, expiresAt: openedAt, phase: null }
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
  // A later rollback must not take a lost step's id, which upstreams know as an idempotency key.
  if (receipt.step) run.steps = Math.max(run.steps, stepIndex(receipt.step) + 1)
  if (receipt.type === 'step.proposed' && !receipt.replaces)
    run.proposers = [...new Set([...run.proposers, receipt.principal])]
  if (receipt.step && receipt.type.startsWith('step.')) moveStep(context, receipt.step, lost)
  if (receipt.type.startsWith('lesson.')) moveLesson(context, receipt)
  if (receipt.run_seq !== null) run.head = { size: receipt.run_seq + 1, hash: receipt.hash }
  if (receipt.type === 'run.opened') context.wakeBy(run.expiresAt)
  if (receipt.type === 'run.ended') {
    const [rule] = receipt.rules ?? []
    run.verified = receipt.verified ?? false
    resetRun(context, receipt.status as RunStatus, rule ? lostReason(rule) : null)
  }
  context.save()
}

/** A lesson whose text is lost still takes its place, so that those it pushed out do not come back. */
function moveLesson(context: RunContext, { type, hash, seq, principal }: Receipt): void {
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
