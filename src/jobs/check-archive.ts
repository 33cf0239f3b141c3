import type { LogStatus } from '../api/audit'
import type { Receipt } from '../api/receipts'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { countSealed, refuseIfRewound } from '../directory/log'
import {
  isUnused,
  logsOf,
  TENANT_COLUMNS,
  type TenantRecord,
  type TenantRow,
  toTenant,
} from '../directory/records/tenant'
import { publicKeys } from '../directory/signing-keys'
import { logName } from '../engine/ids'
import { Archive } from '../log/archive'
import { readVerified } from '../log/reader'
import type { Platform } from '../platform'
import { DIRECTORY_LOG, EMPTY_HEAD, type Head, headOf } from '../receipts/format'
import { TrustedKeys } from '../receipts/keys'
import { objectOf } from '../service/streams'

export interface Alert {
  readonly tenant?: string
  readonly log?: string
  readonly problem: string
}

// With two calls for each log's status, a check stays well under the smallest limit of 1,000 subrequests.
const LOGS_PER_CHECK = 50
const SEGMENTS_PER_CHECK = 600

type Row = TenantRow & { readonly log: string; readonly progress: string | null }

/** Gives every log a row in `checks`. */
const ENROL = `
  WITH RECURSIVE shards (shard) AS (SELECT 0 UNION ALL SELECT shard + 1 FROM shards WHERE shard < ?1)
  INSERT OR IGNORE INTO checks (tenant, log)
  SELECT id, ?2 FROM tenants UNION ALL
  SELECT tenants.id, (value ->> 'stream') || '.' || shard
  FROM tenants, json_each(state, '$.placements'), shards WHERE shard < value ->> 'shards'`

/**
 * Verifies the next stretch of the logs that have waited longest. Each log is read from its start to its last sealed
 * segment, over as many checks as that takes, and then again. A damaged log stays where it is, and alerts each time.
 */
export async function checkArchive(platform: Platform): Promise<Alert[]> {
  const { db } = platform
  await db.prepare(ENROL).bind(LIMITS.logsPerTenant, DIRECTORY_LOG).run()
  const { results: due } = await db
    .prepare(
      `SELECT ${TENANT_COLUMNS}, log, progress FROM checks JOIN tenants ON tenants.id = checks.tenant
       ORDER BY checked_at LIMIT ?`,
    )
    .bind(LOGS_PER_CHECK)
    .all<Row>()
  const keys = new TrustedKeys(await publicKeys(platform))
  const update = db.prepare('UPDATE checks SET checked_at = ?, progress = ? WHERE tenant = ? AND log = ?')
  const updates: D1PreparedStatement[] = []
  const alerts: Alert[] = []
  let unspent = SEGMENTS_PER_CHECK

  for (const [index, row] of due.entries()) {
    const { tenant, log } = row
    const { head, read, problem } = await checkLog(platform, row, keys, Math.floor(unspent / (due.length - index)))
    unspent -= read
    if (problem) alerts.push({ tenant, log, problem })
    updates.push(update.bind(Date.now(), JSON.stringify(head), tenant, log))
  }
  if (updates.length > 0) await db.batch(updates)
  return alerts
}

async function checkLog(
  platform: Platform,
  row: Row,
  keys: TrustedKeys,
  share: number,
): Promise<{ head: Head; read: number; problem?: string }> {
  const archive = new Archive(platform.bucket, row.tenant, row.log)
  let head: Head = row.progress ? JSON.parse(row.progress) : EMPTY_HEAD
  let read = 0
  try {
    // The journal says how much is sealed, so that segments missing from the end are noticed too.
    const { sealed, diverged } = await statusOf(platform, toTenant(row), row.log)
    if (diverged) throw new Error('Its object is behind R2. An admin must recover it.')
    while (head.size < sealed && read < share) {
      read++
      const receipts = await readVerified(archive, head, keys)
      if (!receipts) throw new Error(`The segment at receipt ${head.size} is missing.`)
      head = headOf(receipts.at(-1) as Receipt)
    }
    return { head: head.size < sealed ? head : EMPTY_HEAD, read }
  } catch (error) {
    return { head, read, problem: messageOf(error) }
  }
}

async function statusOf(
  platform: Platform,
  tenant: TenantRecord,
  name: string,
): Promise<Pick<LogStatus, 'sealed' | 'diverged'>> {
  const log = logsOf(tenant).find((each) => logName(each) === name)
  // A restore of D1 can list a log as unused again. Calling its object puts that right.
  if (log && isUnused(tenant, log) && !(await new Archive(platform.bucket, tenant.id, name).has(0)))
    return { sealed: 0, diverged: false }
  if (log) return objectOf(platform, tenant, log).status({ tenant: tenant.id, log })
  await refuseIfRewound(platform, tenant)
  return { sealed: await countSealed(platform.db, tenant), diverged: false }
}
