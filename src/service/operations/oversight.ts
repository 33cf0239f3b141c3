import type { Page } from '../../api/common'
import { ROUTES } from '../../api/routes'
import type { RunComment } from '../../api/runs'
import { Problem } from '../../base/problem'
import { stopsDuring } from '../../directory/stops'
import type { Payload } from '../../engine/transaction'
import { operation } from '../operation'
import { paged } from '../paging'
import { askRun, locate, withObject } from '../routing'
import type { Session } from '../session'

// Why people stepped into a run. Its overseers read this much of what is otherwise kept for auditors.

async function requireOverseer(session: Session, run: string): Promise<void> {
  const { oversee } = await askRun(session, { type: 'getAbilities', run })
  if (!oversee) throw new Problem('forbidden', "Only the stream's overseers may read this.")
}

function commentIn(seq: number, { call }: Payload): RunComment[] {
  const { type, decision, comment } = (call?.command ?? {}) as Partial<Record<string, unknown>>
  if (typeof comment !== 'string') return []
  return [{ seq, comment, halts: type === 'halt' || decision === 'halt' || undefined }]
}

/** Comments are in payloads, and so are erased with them. */
export const listRunComments = operation(ROUTES.listRunComments, async (session, { params: { run }, query }) => {
  await requireOverseer(session, run)
  const log = await locate(session, run)
  return paged(query, async (paging): Promise<Page<RunComment>> => {
    const { items, cursor } = await withObject(session, log, (object, address) =>
      object.runPayloads(address, run, paging),
    )
    return { items: items.flatMap(({ seq, payload }) => commentIn(seq, payload as unknown as Payload)), cursor }
  })
})

export const listRunStops = operation(ROUTES.listRunStops, async (session, { params: { run } }) => {
  await requireOverseer(session, run)
  const view = await askRun(session, { type: 'getRun', run })
  return { items: await stopsDuring(session.platform.db, session.tenant.id, view), cursor: null }
})
