import type { GrantView } from '../../api/directory'
import { ROUTES } from '../../api/routes'
import * as grants from '../../directory/grants'
import { usedLogsOf } from '../../directory/records/tenant'
import { operation } from '../operation'
import { divergedLog, noting, paged } from '../paging'
import type { Session } from '../session'
import { ask } from '../streams'

/** Given `unavailable`, a log that awaits recovery is added to that, and its uses are left out. */
async function withUses(
  session: Session,
  terms: readonly grants.GrantTerms[],
  unavailable?: string[],
): Promise<GrantView[]> {
  const isPartitioned = (name: string): boolean =>
    session.tenant.placements.some(({ stream, by }) => stream === name && by)
  const views = terms.map((grant) => ({ ...grant, used: 0, partitioned: isPartitioned(grant.stream) }))
  await Promise.all(
    usedLogsOf(session.tenant).map(async (log) => {
      const here = views.filter(({ stream }) => stream === log.stream)
      if (here.length === 0) return
      const uses = await ask(session, log, { type: 'grantUses', grants: here.map(({ id }) => id) }).catch(
        (error: unknown) => {
          const name = divergedLog(error)
          if (!name || !unavailable) throw error
          unavailable.push(name)
          return []
        },
      )
      for (const [index, view] of here.entries()) view.used += uses[index] ?? 0
    }),
  )
  // Each partition value has uses of its own, so a partitioned grant is never spent.
  return views.map((view) =>
    view.status === 'active' && !view.partitioned && view.used >= view.uses ? { ...view, status: 'spent' } : view,
  )
}

export const issueGrant = operation(ROUTES.issueGrant, async (session, { body }) => {
  const [grant] = await withUses(session, [await grants.issueGrant(session, body)])
  return grant as GrantView
})

export const listGrants = operation(ROUTES.listGrants, async (session, { query }) => {
  const filter = { principal: query.principal, live: query.status === 'active' }
  const { items, cursor } = await paged(query, (paging) => grants.listGrants(session, filter, paging))
  const unavailable: string[] = []
  const views = await withUses(session, items, unavailable)
  return noting({ items: views.filter(({ status }) => status === (query.status ?? status)), cursor }, unavailable)
})

export const revokeGrant = operation(ROUTES.revokeGrant, (session, { params }) =>
  grants.revokeGrant(session, params.id),
)
