import type { Tenant } from '../../engine/directory'
import { type Log, logName } from '../../engine/ids'
import type { Location } from '../../policy/format'

// Here and in the other records, every query goes to the D1 primary: a replica could miss a revocation.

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

// Cloudflare creates an object near its first caller, and never moves it. That should be an agent, so the directory
// lists the logs that no agent has used yet, and an admin's reads and changes leave their objects uncalled.

export const isUnused = ({ unused }: TenantRecord, log: Log): boolean => unused.includes(logName(log))

export const usedLogsOf = (tenant: TenantRecord): Log[] => logsOf(tenant).filter((log) => !isUnused(tenant, log))

export async function markUsed(db: D1Database, tenant: string, log: Log): Promise<void> {
  await db.prepare('DELETE FROM unused_logs WHERE tenant = ? AND log = ?').bind(tenant, logName(log)).run()
}
