import type { PayloadView } from '../api/audit'
import type { Page } from '../api/common'
import type { Receipt } from '../api/receipts'
import { SECOND } from '../base/duration'
import { LIMITS } from '../base/limits'
import { logError } from '../base/log'
import { Problem } from '../base/problem'
import type { Paging } from '../engine/queries/paging'
import { Archive } from '../log/archive'
import type { Journal, JournalRow, StoredLog } from '../log/journal'
import { seal } from '../log/writer'
import type { Platform } from '../platform'
import { DIRECTORY_LOG } from '../receipts/format'
import { mapPage, readPage } from './paging'
import { copyPolicy } from './policy-copies'
import { readTenant, type TenantRecord } from './records/tenant'

export const directoryArchive = ({ bucket }: Platform, tenant: string): Archive =>
  new Archive(bucket, tenant, DIRECTORY_LOG)

/**
 * The tenant's log, with D1's `receipts` as its journal. Rows stay there once sealed, and their payloads never leave.
 * A segment is one receipt: changes are rare, and isolates that seal at once then need not agree on its range.
 */
export function directoryLog(platform: Platform, tenant: string, sealLimit = 0): StoredLog {
  const { db, bucket } = platform
  async function select(where: string, ...values: number[]): Promise<JournalRow[]> {
    const query = `SELECT seq, receipt || char(10) AS receipts, '' AS payloads FROM receipts
      WHERE tenant = ? AND ${where} ORDER BY seq LIMIT ?`
    return (
      await db
        .prepare(query)
        .bind(tenant, ...values)
        .all<JournalRow>()
    ).results
  }
  const journal: Journal = {
    async read(from) {
      const rows = await select('seq >= ?', from, LIMITS.pageItems + 1)
      return { start: 0, rows: rows.slice(0, LIMITS.pageItems), next: rows[LIMITS.pageItems]?.seq ?? null }
    },
    async *unsealed() {
      for (const row of await select('sealed = 0', sealLimit)) {
        // Recovery needs the policy of every receipt that it finds in R2.
        const { type, policy }: Receipt = JSON.parse(row.receipts)
        if (type === 'policy.submitted' && policy) await copyPolicy(db, bucket, tenant, policy)
        yield [row]
      }
    },
  }
  return { journal, archive: directoryArchive(platform, tenant) }
}

/** Seals up to `limit` of a tenant's oldest unsealed receipts. */
export async function sealDirectory(platform: Platform, tenant: string, limit: number): Promise<void> {
  const mark = platform.db.prepare('UPDATE receipts SET sealed = 1 WHERE tenant = ? AND seq = ?')
  if (!(await seal(directoryLog(platform, tenant, limit), ({ first }) => mark.bind(tenant, first).run())))
    throw new Error('R2 holds a different receipt: D1 has been rewound')
}

/** A D1 that has been restored would bring back revoked keys, and its next change would fork the log. */
export async function refuseIfRewound(
  platform: Platform,
  { id, size }: Pick<TenantRecord, 'id' | 'size'>,
): Promise<void> {
  if (!(await directoryArchive(platform, id).has(size))) return
  // Another change may have been committed and sealed since the tenant was read.
  if (((await readTenant(platform.db, id))?.size ?? 0) > size) return
  throw new Problem('log-diverged', "This tenant's directory is behind its archive. The operator must recover it.")
}

/** As `refuseIfRewound`, but passes if R2 is down or slow, because a revocation must not wait for it. */
export async function refuseIfSeenRewound(platform: Platform, tenant: TenantRecord): Promise<void> {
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

export async function countSealed(db: D1Database, { id, size }: TenantRecord): Promise<number> {
  const unsealed = await db
    .prepare('SELECT count(*) AS count FROM receipts WHERE sealed = 0 AND tenant = ?')
    .bind(id)
    .first<number>('count')
  return size - (unsealed ?? 0)
}

export async function readDirectoryPayloads(
  db: D1Database,
  tenant: string,
  paging: Paging,
): Promise<Page<PayloadView>> {
  const query = db.prepare(
    'SELECT seq, payload FROM receipts WHERE tenant = ? AND seq > coalesce(CAST(? AS INTEGER), -1) ORDER BY seq LIMIT ?',
  )
  const page = await readPage<{ seq: number; payload: string }>(query, [tenant], paging, ({ seq }) => seq)
  return mapPage(page, ({ seq, payload }) => ({ seq, payload: JSON.parse(payload) }))
}
