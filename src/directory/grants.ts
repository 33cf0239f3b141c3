import type { Page } from '../api/common'
import type { GrantView, NewGrant } from '../api/directory'
import { isoTime, parseDuration } from '../base/duration'
import { randomHex } from '../base/hash'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import { type Grant, holdsAny } from '../engine/directory'
import { approves, checkGrantTerms } from '../engine/grants'
import type { Paging } from '../engine/queries/paging'
import { BUILT_IN_ROLES } from '../policy/format'
import { commit, type SignedIn } from './change'
import { readPage } from './paging'
import { readPolicy } from './records/policy'
import { readGrants, readPrincipal } from './records/principal'

interface GrantRow {
  readonly id: string
  readonly principal: string
  readonly terms: string
  readonly created_at: number
  readonly revoked_at: number | null
  readonly lapsed: number
}

/** The engine asks the same of a grant's issuer each time that it would use one. */
const GRANTS = `SELECT *, NOT EXISTS (
    SELECT 1 FROM principals AS issuer JOIN principals AS holder USING (tenant)
    WHERE issuer.tenant = grants.tenant AND issuer.id = terms ->> 'issuer' AND holder.id = grants.principal
      AND issuer.status = 'active' AND holder.status != 'revoked' AND NOT EXISTS (
        SELECT value FROM json_each(terms, '$.roles') EXCEPT SELECT value FROM json_each(issuer.roles))
      AND NOT EXISTS (
        SELECT 1 FROM members WHERE tenant = issuer.tenant AND principal = issuer.id AND roles_until <= unixepoch() * 1000)) AS lapsed
  FROM grants`

export async function issueGrant(
  session: SignedIn,
  { principal, ttl, ticket, ...terms }: NewGrant,
): Promise<GrantTerms> {
  const { db } = session.platform
  const id = await commit(session, async (tenant, now) => {
    const policy = await readPolicy(db, tenant.id, tenant.policy)
    const stream = policy?.stream(terms.stream)
    if (!stream) throw new Problem('invalid', `The active policy has no stream ${terms.stream}.`)
    checkGrantTerms(stream, session.principal, { principal, actions: terms.actions, ttl, ticket })
    const status = (await readPrincipal(db, tenant.id, principal))?.status ?? 'revoked'
    if (status === 'revoked') throw new Problem('invalid', `There is no principal ${principal}.`)
    if ((await readGrants(db, tenant.id, principal)).length >= LIMITS.grantsPerPrincipal) {
      throw new Problem('invalid', `A principal has a limit of ${LIMITS.grantsPerPrincipal} unexpired grants.`)
    }

    const grant = {
      ...terms,
      stream: stream.firstName,
      id: `grant_${now.toString(36).padStart(9, '0')}${randomHex(6)}`,
      ticket: ticket ?? null,
      issuer: session.principal.id,
      key: session.caller.key,
      roles: [...new Set(terms.actions.flatMap((action) => stream.contract(action)?.approvers?.role ?? []))],
      expiresAt: now + parseDuration(ttl),
    } satisfies Grant
    const statement = db
      .prepare('INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, NULL)')
      .bind(tenant.id, grant.id, principal, JSON.stringify(grant), now, grant.expiresAt)
    const fields = { grant: grant.id, stream: grant.stream, approved_by: [grant.issuer] }
    return {
      change: { type: 'grant.issued', subject: principal, detail: grant, fields, statements: [statement] },
      reply: grant.id,
    }
  })
  return view(await grantRow(session, id))
}

async function grantRow({ platform, tenant }: SignedIn, id: string): Promise<GrantRow> {
  const row = await platform.db.prepare(`${GRANTS} WHERE tenant = ? AND id = ?`).bind(tenant.id, id).first<GrantRow>()
  if (!row) throw new Problem('not-found', 'There is no such grant.')
  return row
}

export async function revokeGrant(session: SignedIn, id: string): Promise<void> {
  const { platform, principal } = session
  await commit(session, async (tenant, now) => {
    const row = await grantRow(session, id)
    const policy = await readPolicy(platform.db, tenant.id, tenant.policy)
    const { stream, actions }: Grant = JSON.parse(row.terms)
    const isApprover = actions.some((action) => approves(principal, policy?.stream(stream), action))
    if (!principal.roles.includes('admin') && !isApprover) {
      throw new Problem('forbidden', 'Only an admin, or an approver of its actions, may revoke a grant.')
    }
    if (row.revoked_at) return { reply: null }
    const statement = platform.db
      .prepare('UPDATE grants SET revoked_at = ? WHERE tenant = ? AND id = ?')
      .bind(now, tenant.id, id)
    return {
      change: { type: 'grant.revoked', subject: row.principal, fields: { grant: id }, statements: [statement] },
      reply: null,
    }
  })
}

export interface GrantFilter {
  readonly principal?: string | undefined
  readonly live?: boolean
}

/** Newest first: the caller's own, and those of the streams that they oversee. */
export async function listGrants(
  session: SignedIn,
  { principal, live = false }: GrantFilter,
  paging: Paging,
): Promise<Page<GrantTerms>> {
  const { platform, tenant } = session
  const query = platform.db.prepare(
    `${GRANTS} WHERE tenant = ? AND principal = coalesce(?, principal) AND (NOT ? OR (revoked_at IS NULL AND expires_at > ?))
     AND id < coalesce(?, '~') ORDER BY id DESC LIMIT ?`,
  )
  const { items, cursor } = await readPage<GrantRow>(
    query,
    [tenant.id, principal ?? null, Number(live), Date.now()],
    paging,
    ({ id }) => id,
  )
  const policy = await readPolicy(platform.db, tenant.id, tenant.policy)
  const visible = items.filter((row) => {
    const overseers = policy?.stream(JSON.parse(row.terms).stream)?.overseers ?? BUILT_IN_ROLES
    return row.principal === session.principal.id || holdsAny(session.principal, overseers)
  })
  return { items: visible.map(view), cursor }
}

/** Less its uses, which are counted where they are spent, in the streams' ledgers. */
export type GrantTerms = Omit<GrantView, 'used' | 'partitioned'>

function view({ principal, terms, created_at, revoked_at, lapsed }: GrantRow): GrantTerms {
  const { expiresAt, actions, roles: _roles, key: _key, ...grant }: Grant = JSON.parse(terms)
  const status = revoked_at ? 'revoked' : expiresAt <= Date.now() ? 'expired' : lapsed ? 'lapsed' : 'active'
  const times = { created_at: isoTime(created_at), expires_at: isoTime(expiresAt) }
  return { ...grant, actions: [...actions], principal, status, ...times }
}
