import { pageOf, pageQuery } from '../../api/common'
import { newSecret, secretView, type TenantView, tenantSettings, tenantView } from '../../api/directory'
import { brake } from '../../api/runs'
import { currentTenant, type Session } from '../../directory/change'
import * as secrets from '../../directory/secrets'
import { requireSecondHuman, setStopped, viewTenant } from '../../directory/tenants'
import { ADMIN, AUDITOR, HUMAN_ADMIN, operation } from '../operation'
import { paged } from '../routing'

async function after(change: Promise<void>, session: Session): Promise<TenantView> {
  await change
  return viewTenant(await currentTenant(session))
}

export const getTenant = operation({
  method: 'GET',
  path: '/v1/tenant',
  summary: "Read the caller's tenant",
  who: 'anyone',
  reply: tenantView,
  handle: async ({ tenant }) => viewTenant(tenant),
})

export const updateTenant = operation({
  method: 'PATCH',
  path: '/v1/tenant',
  summary: "Change the tenant's settings",
  ...HUMAN_ADMIN,
  body: tenantSettings,
  reply: tenantView,
  handle: (session, { body }) => after(requireSecondHuman(session, body.second_human), session),
})

export const stopTenant = operation({
  method: 'POST',
  path: '/v1/tenant/stop',
  summary: 'Stop every agent of the tenant',
  ...ADMIN,
  body: brake,
  reply: tenantView,
  handle: (session, { body }) => after(setStopped(session, true, body.comment), session),
})

export const startTenant = operation({
  method: 'POST',
  path: '/v1/tenant/start',
  summary: 'Lift the stop',
  ...HUMAN_ADMIN,
  body: brake,
  reply: tenantView,
  handle: (session, { body }) => after(setStopped(session, false, body.comment), session),
})

export const storeSecret = operation({
  method: 'PUT',
  path: '/v1/secrets/{name}',
  summary: 'Store a secret for an executor or a webhook',
  ...ADMIN,
  body: newSecret,
  reply: secretView,
  handle: (session, { params, body }) => secrets.storeSecret(session, params.name, body),
})

export const listSecrets = operation({
  method: 'GET',
  path: '/v1/secrets',
  summary: 'List secrets, without their values',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(secretView),
  handle: (session, { query }) => paged(query, (paging) => secrets.listSecrets(session, paging)),
})

export const removeSecret = operation({
  method: 'DELETE',
  path: '/v1/secrets/{name}',
  summary: 'Remove a secret',
  ...ADMIN,
  handle: (session, { params }) => secrets.removeSecret(session, params.name),
})
