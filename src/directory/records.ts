import type { Page } from '../api/common'
import { Cache } from '../base/cache'
import type { Grant, Principal, Tenant } from '../engine/directory'
import { type Log, logName } from '../engine/ids'
import type { Paging } from '../engine/queries/paging'
import { Policy } from '../policy/compile'
import { type Location, policyFormat } from '../policy/format'

// Reading the directory. Every query goes to the D1 primary: a replica could miss a revocation.

/** Where a stream's objects are. Frozen at its first activation, because they cannot move. */
export interface Placement {
  readonly stream: string
  readonly shards: number
  readonly by: string | null
  readonly location: Location | null
}

export interface TenantState extends Pick<Tenant, 'stopped' | 'policy' | 'halt'> {
  readonly policyHash: string | null
  readonly secondHuman: boolean
  /** There has been only one human admin since `secondHuman` was switched on. */
  readonly soleAdmin?: boolean
  /** Every stream ever activated, in order: one that has left the policy still has its receipts. */
  readonly placements: readonly Placement[]
}

export interface TenantRecord extends Tenant, TenantState {
  /** The hash of the receipt whose `seq` is the epoch. */
  readonly head: string | null
  /** The names of the logs whose objects do not exist yet. No epoch covers this, so trust it only when just read. */
  readonly unused: readonly string[]
}

export interface TenantRow {
  readonly tenant: string
  readonly epoch: number
  readonly head: string
  readonly state: string
  readonly unused: string
}

export const TENANT_COLUMNS = `tenants.id AS tenant, tenants.epoch, tenants.head, tenants.state,
  (SELECT json_group_array(log) FROM unused_logs WHERE unused_logs.tenant = tenants.id) AS unused`

export const toTenant = ({ tenant, epoch, head, state, unused }: TenantRow): TenantRecord => ({
  id: tenant,
  epoch,
  head,
  ...JSON.parse(state),
  unused: JSON.parse(unused),
})

export async function readTenant(db: D1Database, id: string): Promise<TenantRecord | undefined> {
  const row = await db.prepare(`SELECT ${TENANT_COLUMNS} FROM tenants WHERE id = ?`).bind(id).first<TenantRow>()
  return row ? toTenant(row) : undefined
}

/** -1 for a tenant that D1 does not have. */
export const readEpoch = async (db: D1Database, id: string): Promise<number> => (await readTenant(db, id))?.epoch ?? -1

export const logsOf = ({ placements }: TenantState): Log[] =>
  placements.flatMap(({ stream, shards }) => Array.from({ length: shards }, (_, shard) => ({ stream, shard })))

// An object is placed for good near whoever first calls it. That must be an agent, and not an admin's list or change.

export const isUnused = ({ unused }: TenantRecord, log: Log): boolean => unused.includes(logName(log))

export const usedLogsOf = (tenant: TenantRecord): Log[] => logsOf(tenant).filter((log) => !isUnused(tenant, log))

export async function markUsed(db: D1Database, tenant: string, log: Log): Promise<void> {
  await db.prepare('DELETE FROM unused_logs WHERE tenant = ? AND log = ?').bind(tenant, logName(log)).run()
}

export interface PrincipalRow extends Pick<Principal, 'id' | 'kind' | 'status'> {
  readonly roles: string
  readonly attributes: string
  readonly created_at: number
  readonly revoked_keys: string
  readonly unlisted_at: number | null
}

const REVOKED_KEYS = `FROM (
    SELECT id, revoked_at FROM keys WHERE tenant = principals.tenant AND principal = principals.id AND revoked_at IS NOT NULL
    UNION ALL
    SELECT id, revoked_at FROM withdrawn_issuers WHERE tenant = principals.tenant AND principal = principals.id) AS revoked
  ORDER BY revoked.revoked_at DESC, revoked.id`

/** A principal goes into every payload, so only its latest revoked credentials are listed. */
export const PRINCIPAL_COLUMNS = `principals.id, kind, roles, attributes, status, principals.created_at,
  (SELECT json_group_array(id) FROM (SELECT revoked.id ${REVOKED_KEYS} LIMIT 32)) AS revoked_keys,
  (SELECT revoked.revoked_at ${REVOKED_KEYS} LIMIT 1 OFFSET 32) AS unlisted_at`

export const toPrincipal = (row: PrincipalRow): Principal => ({
  id: row.id,
  kind: row.kind,
  status: row.status,
  roles: JSON.parse(row.roles),
  attributes: JSON.parse(row.attributes),
  revokedKeys: JSON.parse(row.revoked_keys),
  ...(row.unlisted_at !== null && { unlistedRevocationAt: row.unlisted_at }),
})

export const principalRow = (db: D1Database, tenant: string, id: string): Promise<PrincipalRow | null> =>
  db.prepare(`SELECT ${PRINCIPAL_COLUMNS} FROM principals WHERE tenant = ? AND id = ?`).bind(tenant, id).first()

export async function readPrincipal(db: D1Database, tenant: string, id: string): Promise<Principal | undefined> {
  const row = await principalRow(db, tenant, id)
  return row ? toPrincipal(row) : undefined
}

/** Whether neither the principal nor this credential of theirs has been revoked, however long ago. */
export async function isStanding(db: D1Database, tenant: string, id: string, key: string | null): Promise<boolean> {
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

/** A version never changes, so no epoch applies. Weighed in characters of JSON; compiled, it is some tens of times that. */
const policies = new Cache<Policy>(1_000_000)

export const cachedPolicy = (tenant: string, version: number): Policy | undefined =>
  policies.get(`${tenant}/${version}`)

export async function readPolicy(db: D1Database, tenant: string, version: number | null): Promise<Policy | undefined> {
  if (version === null) return undefined
  const cached = cachedPolicy(tenant, version)
  if (cached) return cached
  const row = await db
    .prepare('SELECT hash, document FROM policies WHERE tenant = ? AND version = ?')
    .bind(tenant, version)
    .first<{ hash: string; document: string }>()
  if (!row) return undefined
  const document = JSON.parse(row.document)
  // After a deploy an object can run older code for minutes, and must not skip a key that it does not know.
  if (!policyFormat.safeParse(document).success) throw new Error(`this release cannot enforce the policy ${row.hash}`)
  return policies.set(`${tenant}/${version}`, new Policy(document, row.hash), row.document.length)
}

/** Runs a query whose last two parameters are the key to start past and the number of rows. */
export async function readPage<Row>(
  query: D1PreparedStatement,
  parameters: readonly unknown[],
  { after, limit }: Paging,
  keyOf: (row: Row) => string | number,
): Promise<Page<Row>> {
  const { results } = await query.bind(...parameters, after ?? null, limit + 1).all<Row>()
  const items = results.slice(0, limit)
  const last = items.at(-1)
  return { items, cursor: results.length > limit && last ? String(keyOf(last)) : null }
}

export const mapPage = <From, To>({ items, cursor }: Page<From>, map: (item: From) => To): Page<To> => ({
  items: items.map(map),
  cursor,
})
