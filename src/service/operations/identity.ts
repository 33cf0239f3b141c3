import type { Me } from '../../api/directory'
import { ROUTES } from '../../api/routes'
import { AUDITOR } from '../../api/routes/route'
import { Problem } from '../../base/problem'
import { latestSuspension } from '../../directory/brakes'
import * as issuers from '../../directory/issuers'
import * as keys from '../../directory/keys'
import * as principals from '../../directory/principals'
import { readPolicy } from '../../directory/records/policy'
import * as rotations from '../../directory/rotation'
import * as links from '../../directory/slack-links'
import { abilities } from '../../engine/abilities'
import { holdsAny, ISSUER_PREFIX } from '../../engine/directory'
import { operation } from '../operation'
import { paged } from '../paging'
import type { Session } from '../session'

const abilitiesOf = async ({ platform, tenant, principal }: Session): Promise<Me['may']> =>
  abilities(await readPolicy(platform.db, tenant.id, tenant.policy), principal)

export const whoAmI = operation(ROUTES.whoAmI, async (session) => {
  const { id, key, environment } = session.caller
  return {
    ...(await principals.getPrincipal(session, id)),
    may: await abilitiesOf(session),
    key_id: key?.startsWith(ISSUER_PREFIX) ? null : key,
    environment,
  }
})

export const linkSlack = operation(ROUTES.linkSlack, (session, { body }) => links.linkSlack(session, body.user))

export const createPrincipal = operation(ROUTES.createPrincipal, (session, { body }) =>
  principals.createPrincipal(session, body),
)

export const listPrincipals = operation(ROUTES.listPrincipals, (session, { query }) =>
  paged(query, (paging) => principals.listPrincipals(session, query.status, paging)),
)

export const getPrincipal = operation(ROUTES.getPrincipal, async (session, { params: { id } }) => {
  const principal = await principals.getPrincipal(session, id)
  return {
    ...principal,
    suspension: principal.status === 'suspended' ? await latestSuspension(session, id) : undefined,
  }
})

export const updatePrincipal = operation(ROUTES.updatePrincipal, (session, { params, body }) =>
  principals.updatePrincipal(session, params.id, body),
)

export const revokePrincipal = operation(ROUTES.revokePrincipal, (session, { params }) =>
  principals.setPrincipalStatus(session, params.id, 'revoked'),
)

/** Whoever sees an agent misbehave must be able to stop it without finding an admin first. */
async function requireMaySuspend(session: Session, id: string): Promise<void> {
  if (session.principal.roles.includes('admin')) return
  if ((await abilitiesOf(session)).suspend && (await principals.getPrincipal(session, id)).kind === 'agent') return
  throw new Problem('forbidden', 'An admin may suspend any principal, and a supervisor any agent.')
}

export const suspendPrincipal = operation(
  ROUTES.suspendPrincipal,
  async (session, { params: { id }, body: { comment = '' } }) => {
    await requireMaySuspend(session, id)
    await principals.setPrincipalStatus(session, id, 'suspended', { comment })
    return principals.getPrincipal(session, id)
  },
)

export const restorePrincipal = operation(ROUTES.restorePrincipal, async (session, { params: { id }, body }) => {
  await principals.restorePrincipal(session, id, body)
  return principals.getPrincipal(session, id)
})

export const createKey = operation(ROUTES.createKey, (session, { params, body }) =>
  keys.createKey(session, params.id, body),
)

export const listKeys = operation(ROUTES.listKeys, async (session, { params: { id }, query }) => {
  if (id !== session.principal.id && !holdsAny(session.principal, AUDITOR.roles)) {
    throw new Problem('forbidden', "Only an auditor or an admin may list another principal's keys.")
  }
  const { status } = await principals.getPrincipal(session, id)
  const { items, cursor } = await paged(query, (paging) => keys.listKeys(session, id, paging))
  return { items: status === 'revoked' ? items.map((key) => ({ ...key, status })) : items, cursor }
})

export const rotateKey = operation(ROUTES.rotateKey, (session, { params, body }) =>
  rotations.rotateKey(session, params.id, body),
)

export const revokeKey = operation(ROUTES.revokeKey, (session, { params }) => keys.revokeKey(session, params.id))

export const trustIssuer = operation(ROUTES.trustIssuer, (session, { body }) => issuers.trustIssuer(session, body))

export const listIssuers = operation(ROUTES.listIssuers, (session, { query }) =>
  paged(query, (paging) => issuers.listIssuers(session, paging)),
)

export const removeIssuer = operation(ROUTES.removeIssuer, (session, { params }) =>
  issuers.removeIssuer(session, params.id),
)
