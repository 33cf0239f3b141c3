import { z } from 'zod'
import { pageOf, pageQuery } from '../../api/common'
import {
  createdKey,
  createdPrincipal,
  issuerView,
  keyOptions,
  keyView,
  newIssuer,
  newPrincipal,
  principalUpdate,
  principalView,
  rotation,
} from '../../api/directory'
import { brake } from '../../api/runs'
import { Problem } from '../../base/problem'
import type { Session } from '../../directory/change'
import * as issuers from '../../directory/issuers'
import * as keys from '../../directory/keys'
import * as principals from '../../directory/principals'
import { readPolicy } from '../../directory/records'
import * as rotations from '../../directory/rotation'
import { holdsAny, ISSUER_PREFIX } from '../../engine/directory'
import { ADMIN, AUDITOR, operation } from '../operation'
import { paged } from '../routing'

export const whoAmI = operation({
  method: 'GET',
  path: '/v1/me',
  summary: "Read the caller's own principal, and what it signed in with",
  who: 'anyone',
  reply: z.object({
    ...principalView.shape,
    key_id: z.string().nullable().describe('Null for a JWT.'),
    environment: z.string().nullable(),
  }),
  async handle(session) {
    const { id, key, environment } = session.caller
    return {
      ...(await principals.getPrincipal(session, id)),
      key_id: key?.startsWith(ISSUER_PREFIX) ? null : key,
      environment,
    }
  },
})

export const createPrincipal = operation({
  method: 'POST',
  path: '/v1/principals',
  summary: 'Create a principal and its first key',
  ...ADMIN,
  body: newPrincipal,
  reply: createdPrincipal,
  created: true,
  handle: (session, { body }) => principals.createPrincipal(session, body),
})

export const listPrincipals = operation({
  method: 'GET',
  path: '/v1/principals',
  summary: 'List principals',
  ...AUDITOR,
  query: pageQuery.extend({ status: principalView.shape.status.optional() }),
  reply: pageOf(principalView),
  handle: (session, { query }) => paged(query, (paging) => principals.listPrincipals(session, query.status, paging)),
})

export const getPrincipal = operation({
  method: 'GET',
  path: '/v1/principals/{id}',
  summary: 'Read a principal',
  ...AUDITOR,
  reply: principalView,
  handle: (session, { params }) => principals.getPrincipal(session, params.id),
})

export const updatePrincipal = operation({
  method: 'PATCH',
  path: '/v1/principals/{id}',
  summary: "Replace a principal's roles or attributes",
  ...ADMIN,
  body: principalUpdate,
  reply: principalView,
  handle: (session, { params, body }) => principals.updatePrincipal(session, params.id, body),
})

export const revokePrincipal = operation({
  method: 'DELETE',
  path: '/v1/principals/{id}',
  summary: 'Revoke a principal for good',
  ...ADMIN,
  handle: (session, { params }) => principals.setPrincipalStatus(session, params.id, 'revoked'),
})

/** Whoever sees an agent misbehave must be able to stop it without finding an admin first. */
async function requireMaySuspend(session: Session, id: string): Promise<void> {
  const { platform, tenant, principal } = session
  if (principal.roles.includes('admin')) return
  const streams = Object.values((await readPolicy(platform.db, tenant.id, tenant.policy))?.document.streams ?? {})
  const supervises =
    principal.kind !== 'agent' && streams.some(({ supervisors = [] }) => holdsAny(principal, supervisors))
  if (supervises && (await principals.getPrincipal(session, id)).kind === 'agent') return
  throw new Problem('forbidden', 'An admin may suspend any principal, and a supervisor any agent.')
}

export const suspendPrincipal = operation({
  method: 'POST',
  path: '/v1/principals/{id}/suspend',
  summary: 'Suspend a principal in every stream',
  who: 'admin; a supervisor, for an agent',
  body: brake,
  reply: principalView,
  async handle(session, { params: { id }, body: { comment = '' } }) {
    await requireMaySuspend(session, id)
    await principals.setPrincipalStatus(session, id, 'suspended', { comment })
    return principals.getPrincipal(session, id)
  },
})

export const restorePrincipal = operation({
  method: 'POST',
  path: '/v1/principals/{id}/restore',
  summary: 'Lift a suspension',
  ...ADMIN,
  body: brake,
  reply: principalView,
  async handle(session, { params: { id }, body: { comment = '' } }) {
    await principals.restorePrincipal(session, id, { comment })
    return principals.getPrincipal(session, id)
  },
})

export const createKey = operation({
  method: 'POST',
  path: '/v1/principals/{id}/keys',
  summary: 'Give a principal another key',
  ...ADMIN,
  body: keyOptions,
  reply: createdKey,
  created: true,
  handle: (session, { params, body }) => keys.createKey(session, params.id, body),
})

export const listKeys = operation({
  method: 'GET',
  path: '/v1/principals/{id}/keys',
  summary: "List a principal's keys",
  who: 'that principal, auditor, admin',
  query: pageQuery,
  reply: pageOf(keyView),
  async handle(session, { params: { id }, query }) {
    if (id !== session.principal.id && !holdsAny(session.principal, AUDITOR.roles)) {
      throw new Problem('forbidden', "Only an auditor or an admin may list another principal's keys.")
    }
    await principals.getPrincipal(session, id)
    return paged(query, (paging) => keys.listKeys(session, id, paging))
  },
})

export const rotateKey = operation({
  method: 'POST',
  path: '/v1/keys/{id}/rotate',
  summary: 'Replace a key',
  who: 'that key, admin',
  body: rotation,
  reply: createdKey,
  created: true,
  handle: (session, { params, body }) => rotations.rotateKey(session, params.id, body),
})

export const revokeKey = operation({
  method: 'DELETE',
  path: '/v1/keys/{id}',
  summary: 'Revoke a key and its line, with their waiting steps, approvals and grants',
  who: 'that key or a successor that it made, admin',
  handle: (session, { params }) => keys.revokeKey(session, params.id),
})

export const trustIssuer = operation({
  method: 'POST',
  path: '/v1/issuers',
  summary: 'Trust a JWT issuer, or replace its settings',
  ...ADMIN,
  body: newIssuer,
  reply: issuerView,
  created: true,
  handle: (session, { body }) => issuers.trustIssuer(session, body),
})

export const listIssuers = operation({
  method: 'GET',
  path: '/v1/issuers',
  summary: 'List trusted issuers',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(issuerView),
  handle: (session, { query }) => paged(query, (paging) => issuers.listIssuers(session, paging)),
})

export const removeIssuer = operation({
  method: 'DELETE',
  path: '/v1/issuers/{id}',
  summary: 'Stop trusting an issuer',
  ...ADMIN,
  handle: (session, { params }) => issuers.removeIssuer(session, params.id),
})
