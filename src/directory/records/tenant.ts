import type { ExportTarget } from '../../api/directory'
import type { Receipt } from '../../api/receipts'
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
  readonly export?: ExportTarget | undefined
  /** Its row stays, so that no other tenant can take its id, and with that its receipts. */
  readonly deleted?: true
  /** There has been only one human admin since `secondHuman` was switched on. */
  readonly soleAdmin?: boolean
  /** Every stream ever activated, in order: one that has left the policy still has its receipts. */
  readonly placements: readonly Placement[]
}

export interface TenantRecord extends Tenant, TenantState {
  /** How many receipts its log has. The epoch is the `seq` of the last that is no refusal. */
  readonly size: number
  /** The hash of the last. */
  readonly head: string | null
  /** The names of the logs whose objects do not exist yet. No epoch covers this, so trust it only when just read. */
  readonly unused: readonly string[]
}

export interface TenantRow {
  readonly tenant: string
  readonly last: number
  readonly head: string
  readonly state: string
  readonly unused: string
}

export const TENANT_COLUMNS = `tenants.id AS tenant, tenants.epoch AS last, tenants.head, tenants.state,
  (SELECT json_group_array(log) FROM unused_logs WHERE unused_logs.tenant = tenants.id) AS unused`

// The column `epoch` holds the last receipt's `seq`, and the state says how many refusals the log ends with.

export function toTenant({ tenant, last, head, state, unused }: TenantRow): TenantRecord {
  const { refusals = 0, ...rest } = JSON.parse(state)
  return { id: tenant, epoch: last - refusals, size: last + 1, head, ...rest, unused: JSON.parse(unused) }
}

export function storeTenant(
  db: D1Database,
  { id, epoch, size, head, unused: _, ...rest }: TenantRecord,
): D1PreparedStatement {
  const state = JSON.stringify({ ...rest, refusals: size - 1 - epoch })
  return db.prepare('INSERT OR REPLACE INTO tenants VALUES (?, ?, ?, ?)').bind(id, size - 1, head, state)
}

/** The tenant with one more receipt. A refusal changes nothing, and must not let a refused caller empty every cache. */
export const withReceipt = (tenant: TenantRecord, { seq, hash, type }: Receipt): TenantRecord => ({
  ...tenant,
  size: seq + 1,
  head: hash,
  epoch: type === 'request.refused' ? tenant.epoch : seq,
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
