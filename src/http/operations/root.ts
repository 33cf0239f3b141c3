import { createdTenant, newTenant } from '../../api/directory'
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
