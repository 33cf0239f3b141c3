import type { Page } from '../api/common'
import type { IssuerView, NewIssuer } from '../api/directory'
import { canonical, randomHex } from '../base/hash'
import type { JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import { urlProblem } from '../base/url-guard'
import { ISSUER_PREFIX } from '../engine/directory'
import type { Paging } from '../engine/queries/paging'
import { commit, type SignedIn } from './change'
import { leaseOf, leavingGroups, rolesOf } from './groups'
import { requireAnotherAdmin } from './last-admin'
import { keysEndingWith, revocationOf, withdrawalOf } from './lineage'
import { mapPage, readPage } from './paging'
import { type PrincipalRow, readPrincipal } from './records/principal'
import { commitOrHold, isPrivileged, refuseHumanCredential } from './second-admin'

export interface IssuerRow {
  readonly id: string
  readonly tenant: string
  readonly settings: string
}

export const toIssuer = ({ id, settings }: IssuerRow): IssuerView => ({ id, ...JSON.parse(settings) })

/** Trusting an issuer and audience again replaces their settings. */
export function trustIssuer(session: SignedIn, settings: NewIssuer): Promise<IssuerView> {
  const { db, network } = session.platform
  const { issuer, audience, jwks_url, subjects = {}, mcp, client, groups } = settings
  const unsafe = jwks_url === undefined ? undefined : urlProblem(jwks_url, network.allowLoopback)
  if (unsafe) throw new Problem('invalid', `jwks_url: ${unsafe}`)
  const undiscoverable = client && urlProblem(issuer, network.allowLoopback)
  if (undiscoverable) throw new Problem('invalid', `issuer: ${undiscoverable}`)
  return commitOrHold(session, { type: 'issuer.trusted', terms: settings }, async (tenant, now) => {
    const existing = await db
      .prepare('SELECT * FROM issuers WHERE issuer = ? AND audience = ?')
      .bind(issuer, audience)
      .first<IssuerRow>()
    if (existing && existing.tenant !== tenant.id) {
      throw new Problem(
        'already-exists',
        'Another tenant trusts this issuer with this audience. Choose an audience of your own.',
      )
    }
    const stranger = await db
      .prepare(
        "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM principals WHERE tenant = ? AND status != 'revoked')",
      )
      .bind(JSON.stringify(Object.values(subjects)), tenant.id)
      .first<string>('value')
    if (stranger) throw new Problem('invalid', `subjects: there is no principal ${stranger}.`)
    if (mcp) await requireAgent(db, tenant.id, mcp.agent)
    if (client?.secret !== undefined) await requireSecret(db, tenant.id, client.secret)
    const before: NewIssuer | undefined = existing ? JSON.parse(existing.settings) : undefined
    const admitted = await newlyAdmitted(db, tenant.id, before, settings)
    if (widensGroups(before, settings)) admitted.push({ id: 'a member of its groups', kind: 'human', roles: '[]' })
    for (const holder of admitted) refuseHumanCredential(session, holder)
    const id = existing?.id ?? ISSUER_PREFIX + randomHex(10)
    // Not an upsert: if another tenant takes the pair meanwhile, this must fail.
    const statement = existing
      ? db
          .prepare('UPDATE issuers SET settings = ? WHERE tenant = ? AND id = ?')
          .bind(JSON.stringify(settings), tenant.id, id)
      : db
          .prepare('INSERT INTO issuers VALUES (?, ?, ?, ?, ?)')
          .bind(issuer, audience, id, tenant.id, JSON.stringify(settings))
    const kept = [...Object.values(subjects), ...(mcp ? [mcp.agent] : [])]
    const statements = [
      ...withdrawalOf(db, tenant.id, id, kept, now, groups),
      ...leavingGroups(db, tenant.id, kept),
      statement,
    ]
    return {
      change: { type: 'issuer.trusted', subject: id, detail: settings as JsonObject, statements },
      reply: { id, ...settings },
      empowers: admitted.some(({ kind, roles }) => isPrivileged({ kind, roles: JSON.parse(roles) })),
    }
  })
}

/** Any user of the issuer acts as this principal, so it must not have a person's or a service's rights. */
async function requireAgent(db: D1Database, tenant: string, id: string): Promise<void> {
  const principal = await readPrincipal(db, tenant, id)
  if (principal?.kind !== 'agent' || principal.status === 'revoked')
    throw new Problem('invalid', `mcp.agent: there is no agent ${id}.`)
}

/** Settings are receipted and listed, so this must not be the secret itself. Nor does the refusal repeat it. */
async function requireSecret(db: D1Database, tenant: string, name: string): Promise<void> {
  const query = db.prepare("SELECT 1 FROM secrets WHERE tenant = ? AND name = ? AND kind = 'value'")
  if (!(await query.bind(tenant, name).first()))
    throw new Problem('invalid', 'client.secret: give the name of a value stored with PUT /v1/secrets/{name}.')
}

/** Whether both take the same tokens, whoever those then sign in as. */
function takesSameTokens(before: NewIssuer, after: NewIssuer): boolean {
  const [a, b] = [before, after].map((each) => canonical({ ...each, subjects: {}, groups: {} }))
  return a === b
}

/** Whether some token could get a role from groups under `after`, and not under `before`. */
function widensGroups(before: NewIssuer | undefined, after: NewIssuer): boolean {
  const [old, { groups, subjects = {} }] = [before?.groups, after]
  if (!groups) return false
  if (
    !before ||
    !old ||
    !takesSameTokens(before, after) ||
    old.claim !== groups.claim ||
    leaseOf(groups) > leaseOf(old)
  )
    return true
  // Someone who is unmapped would come back under a new name.
  if (Object.keys(before.subjects ?? {}).some((sub) => !Object.hasOwn(subjects, sub))) return true
  return Object.entries(groups.roles).some(([group, roles]) =>
    roles.some((role) => !rolesOf(old, [group]).includes(role)),
  )
}

/** The principals that a token could sign in as under `after`, and not under `before`. */
async function newlyAdmitted(
  db: D1Database,
  tenant: string,
  before: NewIssuer | undefined,
  after: NewIssuer,
): Promise<Pick<PrincipalRow, 'id' | 'kind' | 'roles'>[]> {
  const sameTokens = before && takesSameTokens(before, after)
  const ids = Object.entries(after.subjects ?? {}).flatMap(([sub, id]) =>
    sameTokens && before.subjects?.[sub] === id ? [] : id,
  )
  const query = 'SELECT id, kind, roles FROM principals WHERE tenant = ? AND id IN (SELECT value FROM json_each(?))'
  return (await db.prepare(query).bind(tenant, JSON.stringify(ids)).all<PrincipalRow>()).results
}

export async function readIssuer(
  db: D1Database,
  id: string,
): Promise<{ entry: IssuerView; tenant: string } | undefined> {
  const row = await db.prepare('SELECT * FROM issuers WHERE id = ?').bind(id).first<IssuerRow>()
  return row ? { entry: toIssuer(row), tenant: row.tenant } : undefined
}

export async function listIssuers({ platform, tenant }: SignedIn, paging: Paging): Promise<Page<IssuerView>> {
  const query = platform.db.prepare(
    "SELECT * FROM issuers WHERE tenant = ? AND id > coalesce(?, '') ORDER BY id LIMIT ?",
  )
  return mapPage(await readPage<IssuerRow>(query, [tenant.id], paging, ({ id }) => id), toIssuer)
}

/** Ends what revoking a key would. */
export async function removeIssuer(session: SignedIn, id: string): Promise<void> {
  const { db } = session.platform
  // Refused only after the commit, so that a retry still tells the objects.
  const removed = await commit(session, async (tenant, now) => {
    if (!(await db.prepare('SELECT 1 FROM issuers WHERE tenant = ? AND id = ?').bind(tenant.id, id).first()))
      return { reply: false }
    const keys = await keysEndingWith(db, id, session.caller.key)
    if (keys.length > 0) await requireAnotherAdmin(db, tenant.id, { keys })
    const statements = [
      ...revocationOf(db, tenant.id, keys, now),
      ...withdrawalOf(db, tenant.id, id, [], now),
      db.prepare('DELETE FROM issuers WHERE tenant = ? AND id = ?').bind(tenant.id, id),
    ]
    return { change: { type: 'issuer.removed', subject: id, detail: { keys }, statements }, reply: true }
  })
  if (!removed) throw new Problem('not-found', 'There is no such issuer.')
}
