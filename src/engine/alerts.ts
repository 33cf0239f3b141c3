import type { WebhookType } from '../api/runs'
import { isoTime } from '../base/duration'
import type { Reason } from '../policy/rule'
import type { RunContext } from './context'
import type { Step } from './state/step'
import { addJob } from './state/tables'
import { setOpenItem } from './tasks'

/** Queues a webhook in the same transaction as its cause. It holds ids and rule names, never a payload. */
export function notify({ tx, stream, run }: RunContext, type: WebhookType, step?: Step): void {
  const target = stream.document.notify
  if (!target) return
  const data = {
    tenant: tx.world.directory.tenant.id,
    stream: stream.name,
    run: run.id,
    step: step?.id,
    replaces: step?.replaces,
    action: step?.action,
    proposer: step?.proposer.id,
    status: step?.status ?? run.status,
    rules: (step?.reasons ?? (run.cause ? [run.cause] : [])).map(({ rule }) => rule),
    receipt: tx.head.hash,
    link: `${run.origin}/console/runs/${run.id}${step ? `/steps/${step.id}` : ''}`,
  }
  const body = JSON.stringify({ type, timestamp: isoTime(tx.now), data })
  addJob(tx.tables, { kind: 'webhook', id: `msg_${tx.world.random()}`, at: tx.now, attempts: 0, ...target, body })
}

/** The key of a paused run's open item. */
export const PAUSE = 'pause'

/** The rule that a supervisor's own pause gives as its cause. */
export const BY_HAND = 'paused'

/** The rule of a child that was paused or halted with its parent. */
export const BY_PARENT = 'parent'

/** `cause` is shown to every member and stays after the run, so it must hold no payload. */
export function markPaused(context: RunContext, cause: Reason): void {
  const { run, tx } = context
  run.status = 'paused'
  run.cause = cause
  setOpenItem(context, PAUSE, { run: run.id, task: 'escalation', since: tx.now })
  context.tellChildren()
}

/**
 * Something happened that the policy did not expect: nothing more starts until a supervisor has looked. False if
 * nobody was told, because the run has ended or had already escalated.
 */
export function escalate(context: RunContext, cause: Reason, step?: Step): boolean {
  if (context.ended) return false
  const first = context.run.status === 'open' || [BY_HAND, BY_PARENT].includes(context.run.cause?.rule ?? '')
  if (first) markPaused(context, cause)
  context.record('run.escalated', { status: 'paused', rules: [cause.rule], step: step?.id })
  if (first) notify(context, 'run.escalated')
  return first
}
