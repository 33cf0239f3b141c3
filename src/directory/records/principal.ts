import type { Grant, Principal } from '../../engine/directory'

export interface PrincipalRow extends Pick<Principal, 'id' | 'kind' | 'status'> {
  readonly roles: string
  readonly attributes: string
  readonly created_at: number
  readonly revoked_keys: string
  readonly unlisted_at: number | null
  readonly roles_until: number | null
}

const REVOKED_KEYS = `FROM (
    SELECT id, revoked_at FROM keys WHERE tenant = principals.tenant AND principal = principals.id AND revoked_at IS NOT NULL
    UNION ALL
    SELECT id, revoked_at FROM withdrawn_issuers WHERE tenant = principals.tenant AND principal = principals.id) AS revoked
  ORDER BY revoked.revoked_at DESC, revoked.id`

/** A principal goes into every payload, so only its latest revoked credentials are listed. */
export const PRINCIPAL_COLUMNS = `principals.id, kind, roles, attributes, status, principals.created_at,
  (SELECT json_group_array(id) FROM (SELECT revoked.id ${REVOKED_KEYS} LIMIT 32)) AS revoked_keys,
  (SELECT revoked.revoked_at ${REVOKED_KEYS} LIMIT 1 OFFSET 32) AS unlisted_at,
  (SELECT roles_until FROM members WHERE tenant = principals.tenant AND principal = principals.id) AS roles_until`

export const currentRoles = ({ roles, roles_until }: PrincipalRow): string[] =>
  (roles_until ?? Infinity) > Date.now() ? JSON.parse(roles) : []

export const toPrincipal = (row: PrincipalRow): Principal => ({
  id: row.id,
  kind: row.kind,
  status: row.status,
  roles: currentRoles(row),
  attributes: JSON.parse(row.attributes),
  revokedKeys: JSON.parse(row.revoked_keys),
  ...(row.roles_until !== null && { rolesUntil: row.roles_until }),
  ...(row.unlisted_at !== null && { unlistedRevocationAt: row.unlisted_at }),
})

export const principalRow = (db: D1Database, tenant: string, id: string): Promise<PrincipalRow | null> =>
  db.prepare(`SELECT ${PRINCIPAL_COLUMNS} FROM principals WHERE tenant = ? AND id = ?`).bind(tenant, id).first()

export async function readPrincipal(db: D1Database, tenant: string, id: string): Promise<Principal | undefined> {
  const row = await principalRow(db, tenant, id)
  return row ? toPrincipal(row) : undefined
}

/** Whether neither the principal nor this credential of theirs has been revoked, however long ago. */
export async function isUnrevoked(db: D1Database, tenant: string, id: string, key: string | null): Promise<boolean> {
  const query = `SELECT 1 FROM principals WHERE tenant = ? AND id = ? AND status != 'revoked'
    AND ? NOT IN (SELECT revoked.id ${REVOKED_KEYS})`
  return (await db.prepare(query).bind(tenant, id, key).first()) !== null
}

export async function readGrants(db: D1Database, tenant: string, principal: string): Promise<Grant[]> {
  const { results } = await db
    .prepare(
      'SELECT terms FROM grants WHERE tenant = ? AND principal = ? AND expires_at > ? AND revoked_at IS NULL ORDER BY id',
    )
    .bind(tenant, principal, Date.now())
    .all<{ terms: string }>()
  return results.map(({ terms }) => JSON.parse(terms))
}
