import type { PayloadView, ReceiptFilter } from '../api/audit'
import type { Page } from '../api/common'
import type { Receipt } from '../api/receipts'
import { SECOND } from '../base/duration'
import { logError } from '../base/log'
import { Problem } from '../base/problem'
import type { Tenant } from '../engine/directory'
import type { Paging } from '../engine/queries/paging'
import { Archive } from '../log/archive'
import type { Platform } from '../platform'
import { passes } from '../receipts/filter'
import { DIRECTORY_LOG } from '../receipts/format'
import { mapPage, readPage } from './paging'
import { copyPolicy } from './policy-copies'
import { readEpoch, type TenantRecord } from './records/tenant'

export const directoryArchive = ({ bucket }: Platform, tenant: string): Archive =>
  new Archive(bucket, tenant, DIRECTORY_LOG)

/**
 * Seals a tenant's oldest unsealed receipts, in order, so that R2 never has a gap. One receipt a segment: changes are
 * rare, and a range of one needs no agreement between isolates.
 */
export async function sealDirectory(platform: Platform, tenant: string, limit: number): Promise<void> {
  const { db, bucket } = platform
  const { results } = await db
    .prepare('SELECT receipt FROM receipts WHERE tenant = ? AND sealed = 0 ORDER BY seq LIMIT ?')
    .bind(tenant, limit)
    .all<{ receipt: string }>()
  for (const row of results) {
    const { seq, time, type, policy }: Receipt = JSON.parse(row.receipt)
    if (type === 'policy.submitted' && policy) await copyPolicy(db, bucket, tenant, policy)
    const info = { first: seq, last: seq, from: time, to: time }
    if (!(await directoryArchive(platform, tenant).seal(info, `${row.receipt}\n`)))
      throw new Error(`R2 holds a different receipt ${seq}: D1 has been rewound`)
    await db.prepare('UPDATE receipts SET sealed = 1 WHERE tenant = ? AND seq = ?').bind(tenant, seq).run()
  }
}

/** A D1 that has been restored would bring back revoked keys, and its next change would fork the log. */
export async function refuseIfRewound(platform: Platform, { id, epoch }: Pick<Tenant, 'id' | 'epoch'>): Promise<void> {
  if (!(await directoryArchive(platform, id).has(epoch + 1))) return
  // Another change may have been committed and sealed since this epoch was read.
  if ((await readEpoch(platform.db, id)) > epoch) return
  throw new Problem('log-diverged', "This tenant's directory is behind its archive. The operator must recover it.")
}

/** A revocation must not wait for R2, so this passes where R2 cannot say. */
export async function refuseIfSeenRewound(platform: Platform, tenant: Pick<Tenant, 'id' | 'epoch'>): Promise<void> {
  try {
    await Promise.race([refuseIfRewound(platform, tenant), scheduler.wait(2 * SECOND)])
  } catch (error) {
    if (error instanceof Problem) throw error
    logError('archive.unreachable', error, { tenant: tenant.id })
  }
}

/** In no fixed order, so that tenants whose sealing always fails cannot keep the rest waiting. */
export async function tenantsWithUnsealed(db: D1Database, limit: number): Promise<string[]> {
  const { results } = await db
    .prepare('SELECT tenant FROM receipts WHERE sealed = 0 GROUP BY tenant ORDER BY random() LIMIT ?')
    .bind(limit)
    .all<{ tenant: string }>()
  return results.map(({ tenant }) => tenant)
}

export async function countSealed(db: D1Database, { id, epoch }: TenantRecord): Promise<number> {
  const unsealed = await db
    .prepare('SELECT count(*) AS count FROM receipts WHERE sealed = 0 AND tenant = ?')
    .bind(id)
    .first<number>('count')
  return epoch + 1 - (unsealed ?? 0)
}

interface Row {
  readonly seq: number
  readonly receipt: string
  readonly payload: string
}

const readRows = (db: D1Database, tenant: string, paging: Paging): Promise<Page<Row>> =>
  readPage<Row>(
    db.prepare(
      'SELECT seq, receipt, payload FROM receipts WHERE tenant = ? AND seq > coalesce(CAST(? AS INTEGER), -1) ORDER BY seq LIMIT ?',
    ),
    [tenant],
    paging,
    ({ seq }) => seq,
  )

export async function readDirectoryLog(
  db: D1Database,
  tenant: string,
  filter: ReceiptFilter,
  paging: Paging,
): Promise<Page<Receipt>> {
  const { items, cursor } = mapPage(await readRows(db, tenant, paging), ({ receipt }): Receipt => JSON.parse(receipt))
  return { items: items.filter((receipt) => passes(filter, receipt)), cursor }
}

export const readDirectoryPayloads = async (
  db: D1Database,
  tenant: string,
  paging: Paging,
): Promise<Page<PayloadView>> =>
  mapPage(await readRows(db, tenant, paging), ({ seq, payload }) => ({ seq, payload: JSON.parse(payload) }))
