import type { Page } from '../api/common'
import type { CreatedPrincipal, Lifting, NewPrincipal, PrincipalUpdate, PrincipalView } from '../api/directory'
import { isoTime } from '../base/duration'
import { canonical } from '../base/hash'
import type { JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import type { Principal } from '../engine/directory'
import type { Paging } from '../engine/queries/paging'
import { BUILT_IN_ROLES } from '../policy/format'
import { latestSuspension, requireSameBrake } from './brakes'
import { type Author, type Change, commit, type SignedIn } from './change'
import { keyTerms, mintKey } from './keys'
import { requireAnotherAdmin } from './last-admin'
import { mapPage, readPage } from './paging'
import { currentRoles, PRINCIPAL_COLUMNS, type PrincipalRow, principalRow } from './records/principal'
import { type AdminSession, commitOrHold, isPrivileged, refuseHumanCredential } from './second-admin'

const view = (row: PrincipalRow): PrincipalView => ({
  id: row.id,
  kind: row.kind,
  roles: currentRoles(row),
  attributes: JSON.parse(row.attributes),
  status: row.status,
  created_at: isoTime(row.created_at),
  ...(row.roles_until !== null && { roles_until: isoTime(row.roles_until) }),
})

export async function getPrincipal({ platform, tenant }: Author, id: string): Promise<PrincipalView> {
  const row = await principalRow(platform.db, tenant.id, id)
  if (!row) throw new Problem('not-found', 'There is no such principal.')
  return view(row)
}

async function getUnrevoked(author: Author, id: string): Promise<PrincipalView> {
  const principal = await getPrincipal(author, id)
  if (principal.status === 'revoked') throw new Problem('wrong-status', `${id} has been revoked.`)
  return principal
}

export async function listPrincipals(
  { platform, tenant }: SignedIn,
  status: Principal['status'] | undefined,
  paging: Paging,
): Promise<Page<PrincipalView>> {
  const query = platform.db.prepare(
    `SELECT ${PRINCIPAL_COLUMNS} FROM principals WHERE tenant = ? AND status = coalesce(?, status) AND id > coalesce(?, '') ORDER BY id LIMIT ?`,
  )
  return mapPage(await readPage<PrincipalRow>(query, [tenant.id, status ?? null], paging, ({ id }) => id), view)
}

type Terms = Pick<Principal, 'id' | 'kind' | 'roles' | 'attributes'>

export const insertPrincipal = (
  db: D1Database,
  tenant: string,
  { id, kind, roles, attributes }: Terms,
  now: number,
): D1PreparedStatement =>
  db
    .prepare("INSERT INTO principals VALUES (?, ?, ?, ?, ?, 'active', ?)")
    .bind(tenant, id, kind, JSON.stringify(roles), JSON.stringify(attributes), now)

function checkRoles({ kind, roles }: Terms): void {
  if (kind === 'agent' && roles.some((role) => BUILT_IN_ROLES.includes(role))) {
    throw new Problem('invalid', 'An agent cannot hold admin or auditor.')
  }
}

const gainedRoles = (before: Terms, after: Terms): string[] =>
  after.roles.filter((role) => !before.roles.includes(role))

/** Rules can read the lack of an attribute, so any change to them may be a gain. */
const changesAttributes = (before: Terms, after: Terms): boolean =>
  canonical(before.attributes) !== canonical(after.attributes)

function isAppointment(before: Terms, after: Terms): boolean {
  const gained = gainedRoles(before, after)
  const onlyAdmin = gained.includes('admin') && gained.every((role) => BUILT_IN_ROLES.includes(role))
  return after.kind === 'human' && onlyAdmin && !changesAttributes(before, after)
}

export async function createPrincipal(session: SignedIn, asked: NewPrincipal): Promise<CreatedPrincipal> {
  const { db } = session.platform
  const { key, environment, ttl, ...terms } = asked
  checkRoles(terms)
  if (!key && (environment ?? ttl))
    throw new Problem('invalid', 'environment and ttl describe a key, and key is false.')
  if (key) refuseHumanCredential(session, terms)
  const firstKey = await commitOrHold(session, { type: 'principal.created', terms: asked }, async (tenant, now) => {
    // An id is never used again, so that a receipt names one principal for good.
    if (await principalRow(db, tenant.id, terms.id))
      throw new Problem('already-exists', `There is, or has been, a principal ${terms.id}.`)
    const minted = key ? mintKey(db, tenant.id, terms.id, keyTerms({ environment, ttl }, now), now) : undefined
    const statements = [insertPrincipal(db, tenant.id, terms, now), ...(minted ? [minted.statement] : [])]
    return {
      change: {
        type: 'principal.created',
        subject: terms.id,
        detail: { ...terms, key: minted?.view.id ?? null },
        statements,
      },
      reply: { key: minted?.view.key, key_id: minted?.view.id },
      empowers: isPrivileged(terms),
      appoints: key && isAppointment({ ...terms, roles: [], attributes: {} }, terms),
    }
  })
  return { ...(await getPrincipal(session, terms.id)), ...firstKey }
}

export function updatePrincipal(session: AdminSession, id: string, update: PrincipalUpdate): Promise<PrincipalView> {
  const { db } = session.platform
  return commitOrHold(session, { type: 'principal.updated', principal: id, terms: update }, async (tenant) => {
    const before = await getUnrevoked(session, id)
    const { roles = before.roles, attributes = before.attributes, if_roles = before.roles } = update
    if (canonical(if_roles.toSorted()) !== canonical(before.roles.toSorted()))
      throw new Problem(
        'wrong-status',
        `The roles of ${id} have changed meanwhile, to: ${before.roles.join(', ') || 'none'}.`,
      )
    const after = { ...before, roles, attributes }
    checkRoles(after)
    if (before.roles_until && canonical(roles.toSorted()) !== canonical(before.roles.toSorted()))
      throw new Problem('invalid', `The roles of ${id} come from groups. Change those at the issuer, or suspend ${id}.`)
    const gainsRole = gainedRoles(before, after).length > 0
    // An admin who approves a change to themselves did not ask for it.
    if (id === session.principal.id && !session.approving && (update.attributes || gainsRole)) {
      throw new Problem('separation', 'Nobody gives themselves a role or an attribute. Ask another admin.')
    }
    if (!roles.includes('admin')) await requireAnotherAdmin(db, tenant.id, { principal: id })
    const statement = db
      .prepare('UPDATE principals SET roles = ?, attributes = ? WHERE tenant = ? AND id = ?')
      .bind(JSON.stringify(roles), JSON.stringify(attributes), tenant.id, id)
    return {
      change: { type: 'principal.updated', subject: id, detail: { roles, attributes }, statements: [statement] },
      reply: after,
      empowers: isPrivileged(after) && (gainsRole || changesAttributes(before, after)),
      appoints: isAppointment(before, after),
    }
  })
}

const STATUS_RECEIPTS = {
  active: 'principal.restored',
  suspended: 'principal.suspended',
  revoked: 'principal.revoked',
} as const

function statusChange(
  { platform, tenant }: Author,
  id: string,
  status: Principal['status'],
  detail: JsonObject,
): Change {
  const statement = platform.db
    .prepare('UPDATE principals SET status = ? WHERE tenant = ? AND id = ?')
    .bind(status, tenant.id, id)
  return { type: STATUS_RECEIPTS[status], subject: id, detail, statements: [statement] }
}

/** Suspension can be undone. Revocation cannot. */
export async function setPrincipalStatus(
  author: Author,
  id: string,
  status: 'suspended' | 'revoked',
  detail: JsonObject = {},
): Promise<void> {
  await commit(author, async (tenant) => {
    const before = await (status === 'revoked' ? getPrincipal : getUnrevoked)(author, id)
    if (before.status === status) return { reply: null }
    await requireAnotherAdmin(author.platform.db, tenant.id, { principal: id })
    return { change: statusChange(author, id, status, detail), reply: null }
  })
}

export async function restorePrincipal(session: SignedIn, id: string, terms: Lifting): Promise<void> {
  await commitOrHold(session, { type: 'principal.restored', principal: id, terms }, async () => {
    const before = await getUnrevoked(session, id)
    if (before.status !== 'active') requireSameBrake(terms, await latestSuspension(session, id))
    const detail = { comment: terms.comment ?? '' }
    const change = before.status === 'active' ? undefined : statusChange(session, id, 'active', detail)
    return { change, reply: null, empowers: isPrivileged(before) }
  })
}
