import { pageOf, pageQuery } from '../common'
import { approvedChange, heldChange, lifting, newSecret, secretView, tenantUpdate, tenantView } from '../directory'
import { brake } from '../runs'
import { ADMIN, AUDITOR, HUMAN_ADMIN, route } from './route'

export const getTenant = route({
  method: 'GET',
  path: '/v1/tenant',
  summary: "Read the caller's tenant",
  who: 'anyone',
  reply: tenantView,
})

export const updateTenant = route({
  method: 'PATCH',
  path: '/v1/tenant',
  summary: "Change the tenant's settings",
  ...HUMAN_ADMIN,
  body: tenantUpdate,
  reply: tenantView,
})

export const stopTenant = route({
  method: 'POST',
  path: '/v1/tenant/stop',
  summary: 'Stop every agent of the tenant',
  ...ADMIN,
  body: brake,
  reply: tenantView,
})

export const startTenant = route({
  method: 'POST',
  path: '/v1/tenant/start',
  summary: 'Lift the stop',
  ...HUMAN_ADMIN,
  body: lifting,
  reply: tenantView,
})

export const storeSecret = route({
  method: 'PUT',
  path: '/v1/secrets/{name}',
  summary: 'Store a secret for an executor or a webhook',
  ...ADMIN,
  body: newSecret,
  reply: secretView,
})

export const listSecrets = route({
  method: 'GET',
  path: '/v1/secrets',
  summary: 'List secrets, without their values',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(secretView),
})

export const removeSecret = route({
  method: 'DELETE',
  path: '/v1/secrets/{name}',
  summary: 'Remove a secret',
  ...ADMIN,
})

export const listChanges = route({
  method: 'GET',
  path: '/v1/changes',
  summary: 'List the changes that wait for a second admin',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(heldChange),
})

export const approveChange = route({
  method: 'POST',
  path: '/v1/changes/{id}/approve',
  summary: 'Make a change that another admin asked for',
  ...HUMAN_ADMIN,
  reply: approvedChange,
})

export const rejectChange = route({
  method: 'DELETE',
  path: '/v1/changes/{id}',
  summary: 'Reject or withdraw a change that waits',
  ...HUMAN_ADMIN,
})
