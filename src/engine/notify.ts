import type { WebhookType } from '../api/runs'
import { isoTime } from '../base/duration'
import type { RunContext } from './context'
import type { Step } from './state/model'

/** Queues a webhook in the same transaction as its cause. It holds ids and rule names, never a payload. */
export function notify({ tx, stream, run }: RunContext, type: WebhookType, step?: Step): void {
  const target = stream.document.notify
  if (!target) return
  const data = {
    tenant: tx.world.directory.tenant.id,
    stream: stream.name,
    run: run.id,
    step: step?.id,
    action: step?.action,
    proposer: step?.proposer.id,
    status: step?.status ?? run.status,
    rules: (step?.reasons ?? (run.cause ? [run.cause] : [])).map(({ rule }) => rule),
    receipt: tx.head.hash,
    link: `${run.origin}/console/runs/${run.id}${step ? `/steps/${step.id}` : ''}`,
  }
  const body = JSON.stringify({ type, timestamp: isoTime(tx.now), data })
  tx.tables.addJob({ kind: 'webhook', id: `msg_${tx.world.random()}`, at: tx.now, attempts: 0, ...target, body })
}
