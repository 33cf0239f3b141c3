import { createdTenant, newTenant } from '../../api/directory'
import { directoryRecovery } from '../../api/recovery'
import * as recovery from '../../directory/recovery'
import * as tenants from '../../directory/tenants'
import type { RootOperation } from '../operation'

export const createTenant: RootOperation<{ id: string }> = {
  method: 'POST',
  path: '/v1/tenants',
  summary: 'Create a tenant and its first admin',
  who: 'the root token',
  body: newTenant,
  reply: createdTenant,
  created: true,
  handle: (author, { id }) => tenants.createTenant({ ...author, tenant: { id } }),
}

export const recoverDirectory: RootOperation<{ id: string }> = {
  method: 'POST',
  path: '/v1/recoveries',
  summary: "Bring a tenant's directory up to the end of its archive, after D1 has been restored",
  who: 'the root token',
  body: newTenant,
  reply: directoryRecovery,
  handle: (author, { id }) => recovery.recoverDirectory({ ...author, tenant: { id } }),
}
