import { z } from 'zod'
import { pageOf, pageQuery, principalId } from '../common'
import { createdTenant, newTenant, tenantUsage, tenantView } from '../directory'
import { directoryRecovery } from '../recovery'
import { brake } from '../runs'
import { route } from './route'

export const createTenant = route({
  method: 'POST',
  path: '/v1/tenants',
  summary: 'Create a tenant and its first admin',
  who: 'the root token',
  body: newTenant,
  reply: createdTenant,
  created: true,
})

export const listTenants = route({
  method: 'GET',
  path: '/v1/tenants',
  summary: 'List tenants with their usage',
  who: 'the root token',
  query: pageQuery,
  reply: pageOf(tenantUsage),
})

export const stopAnyTenant = route({
  method: 'POST',
  path: '/v1/tenants/{id}/stop',
  summary: 'Stop every agent of a tenant',
  who: 'the root token',
  body: brake,
  reply: tenantView,
})

export const appointAdmin = route({
  method: 'POST',
  path: '/v1/tenants/{id}/admins',
  summary: 'Give a tenant a new admin',
  who: 'the root token',
  body: z.strictObject({ id: principalId }),
  reply: createdTenant.shape.admin,
  created: true,
})

export const deleteTenant = route({
  method: 'DELETE',
  path: '/v1/tenants/{id}',
  summary: 'Delete all of a stopped and exported tenant but its receipts',
  who: 'the root token',
  query: z.strictObject({
    exported: z.coerce
      .number()
      .int()
      .optional()
      .describe('How many receipts you have saved, if no collector has them all.'),
  }),
})

export const recoverDirectory = route({
  method: 'POST',
  path: '/v1/recoveries',
  summary: "Bring a tenant's directory up to the end of its archive, after D1 has been restored",
  who: 'the root token',
  body: newTenant,
  reply: directoryRecovery,
})
