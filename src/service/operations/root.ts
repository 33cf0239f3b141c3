import { ROOT_ROUTES } from '../../api/routes'
import { currentTenant } from '../../directory/change'
import * as recovery from '../../directory/recovery'
import * as tenants from '../../directory/tenants'
import { rootOperation } from '../operation'
import * as operator from '../operator'
import { paged } from '../paging'

export const createTenant = rootOperation(ROOT_ROUTES.createTenant, (author, { body: { id } }) =>
  tenants.createTenant({ ...author, tenant: { id } }),
)

export const listTenants = rootOperation(ROOT_ROUTES.listTenants, ({ platform }, { query }) =>
  paged(query, (paging) => operator.listTenants(platform, paging)),
)

export const stopAnyTenant = rootOperation(ROOT_ROUTES.stopAnyTenant, async (root, { params, body }) => {
  const author = await operator.actingOn(root, params.id)
  await tenants.setStopped(author, true, body)
  return tenants.viewTenant(await currentTenant(author))
})

export const appointAdmin = rootOperation(ROOT_ROUTES.appointAdmin, async (root, { params, body }) =>
  tenants.appointAdmin(await operator.actingOn(root, params.id), body.id),
)

export const deleteTenant = rootOperation(ROOT_ROUTES.deleteTenant, (root, { params, query }) =>
  operator.deleteTenant({ ...root, tenant: params }, query.exported),
)

export const recoverDirectory = rootOperation(ROOT_ROUTES.recoverDirectory, (author, { body: { id } }) =>
  recovery.recoverDirectory({ ...author, tenant: { id } }),
)
