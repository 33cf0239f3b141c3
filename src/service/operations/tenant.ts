import type { TenantView } from '../../api/directory'
import { ROUTES } from '../../api/routes'
import { latestStop } from '../../directory/brakes'
import { currentTenant } from '../../directory/change'
import * as changes from '../../directory/held-changes'
import * as secrets from '../../directory/secrets'
import { requireSecondHuman, setExport, setStopped, viewTenant } from '../../directory/tenants'
import { statusOfLogs } from '../logs'
import { operation } from '../operation'
import { paged } from '../paging'
import type { Session } from '../session'

async function after(change: Promise<void>, session: Session): Promise<TenantView> {
  await change
  return viewTenant(await currentTenant(session))
}

export const getTenant = operation(ROUTES.getTenant, async (session) => {
  const { tenant, principal } = session
  return {
    ...viewTenant(tenant),
    stop: tenant.stopped && principal.kind !== 'agent' ? await latestStop(session) : undefined,
  }
})

export const updateTenant = operation(ROUTES.updateTenant, async (session, { body }) => {
  if (body.export !== undefined) {
    await setExport(session, body.export)
    // Asking wakes the logs that are idle, which then send what they have.
    await statusOfLogs(session.platform, await currentTenant(session))
  }
  if (body.second_human !== undefined) await requireSecondHuman(session, body.second_human)
  return viewTenant(await currentTenant(session))
})

export const stopTenant = operation(ROUTES.stopTenant, (session, { body }) =>
  after(setStopped(session, true, body), session),
)

export const startTenant = operation(ROUTES.startTenant, (session, { body }) =>
  after(setStopped(session, false, body), session),
)

export const storeSecret = operation(ROUTES.storeSecret, (session, { params, body }) =>
  secrets.storeSecret(session, params.name, body),
)

export const listSecrets = operation(ROUTES.listSecrets, (session, { query }) =>
  paged(query, (paging) => secrets.listSecrets(session, paging)),
)

export const removeSecret = operation(ROUTES.removeSecret, (session, { params }) =>
  secrets.removeSecret(session, params.name),
)

export const listChanges = operation(ROUTES.listChanges, (session, { query }) =>
  paged(query, (paging) => changes.listHeldChanges(session, paging)),
)

export const approveChange = operation(ROUTES.approveChange, (session, { params }) =>
  changes.approveChange(session, params.id),
)

export const rejectChange = operation(ROUTES.rejectChange, (session, { params }) =>
  changes.rejectChange(session, params.id),
)
