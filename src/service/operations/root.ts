import { ROOT_ROUTES } from '../../api/routes'
import * as recovery from '../../directory/recovery'
import * as tenants from '../../directory/tenants'
import { rootOperation } from '../operation'

export const createTenant = rootOperation(ROOT_ROUTES.createTenant, (author, { body: { id } }) =>
  tenants.createTenant({ ...author, tenant: { id } }),
)

export const recoverDirectory = rootOperation(ROOT_ROUTES.recoverDirectory, (author, { body: { id } }) =>
  recovery.recoverDirectory({ ...author, tenant: { id } }),
)
