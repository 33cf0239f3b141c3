import type { Page } from '../../api/common'
import type { InboxItem, TaskKind } from '../../api/runs'
import { isoTime } from '../../base/duration'
import {
  approverRefusal,
  confirmerRefusal,
  executorRefusal,
  reviewerRefusal,
  supervisorRefusal,
  verifierRefusal,
} from '../access'
import { RunContext } from '../context'
import { lessonsOf } from '../runs/memory'
import type { Step } from '../state/step'
import { stillApproves } from '../steps/verdict'
import { topicsOf } from '../tasks'
import { isSuperseded } from '../timers'
import type { Transaction } from '../transaction'
import { type Paging, pageOf } from './paging'
import { aboutRequest, viewToAnswer } from './request'

/** What waits for the caller in this log, oldest run first. */
export function inbox(
  tx: Transaction,
  { after, limit, kind }: Paging & { kind?: TaskKind | undefined },
): Page<InboxItem> {
  const { caller } = tx
  const own = new Set(topicsOf(caller, kind))
  return pageOf(
    tx.tables.tasks.scan({ after }),
    limit,
    ({ run, step: id, task: listed, topics, since, due = Infinity }): InboxItem | undefined => {
      if (!topics.some((topic) => own.has(topic)) || due <= tx.now) return undefined
      const context = RunContext.load(tx, run)
      // A step can wait for the user and for an approver at once.
      const confirms =
        listed === 'approve' && id && !confirmerRefusal(context, caller) && context.step(id).consent.unconfirmed
      const task = confirms && kind !== 'approve' ? 'confirm' : listed
      if ((kind && task !== kind) || isSuperseded(context.run, tx.tenant)) return undefined
      const item = { kind: task, id: id ?? run, run, stream: context.stream.name, since: isoTime(since) }
      if (id) {
        const step = context.step(id)
        return isTheirs(context, task, step)
          ? { ...item, step: viewToAnswer(context, step), ...aboutRequest(context, step) }
          : undefined
      }
      if (task === 'review')
        return reviewerRefusal(context, caller) ? undefined : { ...item, lesson: lessonsOf(context).get(run)?.lesson }
      return supervisorRefusal(context, caller, task) ? undefined : { ...item, cause: context.run.cause ?? undefined }
    },
  )
}

function isTheirs(context: RunContext, task: TaskKind, step: Step): boolean {
  const { caller } = context.tx
  const contract = context.contractOf(step)
  switch (task) {
    case 'approve':
      return !approverRefusal(context, contract, caller) && !stillApproves(context, step, caller.id)
    case 'confirm':
      return !confirmerRefusal(context, caller)
    case 'claim':
      return (
        !executorRefusal(context, contract, step, caller) &&
        (context.run.status === 'open' || step.undoes !== undefined)
      )
    case 'verify':
      return !verifierRefusal(context, contract, step, caller)
    default:
      return !supervisorRefusal(context, caller, task)
  }
}
