import { createdTenant, newTenant } from '../directory'
import { directoryRecovery } from '../recovery'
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

export const recoverDirectory = route({
  method: 'POST',
  path: '/v1/recoveries',
  summary: "Bring a tenant's directory up to the end of its archive, after D1 has been restored",
  who: 'the root token',
  body: newTenant,
  reply: directoryRecovery,
})
