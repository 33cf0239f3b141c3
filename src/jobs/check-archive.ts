import type { LogStatus } from '../api/audit'
import type { Receipt } from '../api/receipts'
import { MINUTE } from '../base/duration'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { refuseIfRewound } from '../directory/log'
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
import { statusOfLog } from '../service/logs'
import { objectOf } from '../service/streams'

export interface Alert {
  readonly tenant?: string
  readonly log?: string
  readonly problem: string
}

const LOGS_PER_CHECK = 200
/** An invocation has six connections. Each log takes a turn of a few segments, so that a busy one starves no other. */
const AT_ONCE = 6
const TURN = 12
/** Within the 15 minutes of a scheduled invocation, and the subrequests that `wrangler.toml` allows. */
const TIME = 12 * MINUTE
const NEW_SEGMENTS = 200_000
const OLD_SEGMENTS = 5000

type Row = TenantRow & { readonly log: string; readonly progress: string | null; readonly frontier: string | null }

/** A way through one log, up to the receipt `end`. */
interface Walk {
  readonly archive: Archive
  readonly end: number
  head: Head
  problem?: string
}

const headIn = (stored: string | null): Head => (stored ? JSON.parse(stored) : EMPTY_HEAD)

/** Gives every log a row in `checks`. */
const ENROL = `
  WITH RECURSIVE shards (shard) AS (SELECT 0 UNION ALL SELECT shard + 1 FROM shards WHERE shard < ?1)
  INSERT OR IGNORE INTO checks (tenant, log)
  SELECT id, ?2 FROM tenants WHERE state ->> 'deleted' IS NULL UNION ALL
  SELECT tenants.id, (value ->> 'stream') || '.' || shard
  FROM tenants, json_each(state, '$.placements'), shards WHERE shard < value ->> 'shards'`

/**
 * Verifies what the logs that have waited longest have sealed since their last check. With what is left, it goes on
 * through their older segments, from the start and then again. A damaged log stays where it is, and alerts each time.
 */
export async function checkArchive(platform: Platform): Promise<Alert[]> {
  const { db } = platform
  await db.prepare(ENROL).bind(LIMITS.logsPerTenant, DIRECTORY_LOG).run()
  const { results: due } = await db
    .prepare(
      `SELECT ${TENANT_COLUMNS}, log, progress, frontier FROM checks JOIN tenants ON tenants.id = checks.tenant
       ORDER BY checked_at LIMIT ?`,
    )
    .bind(LOGS_PER_CHECK)
    .all<Row>()
  const keys = new TrustedKeys(await publicKeys(platform))
  const deadline = Date.now() + TIME
  const logs: { row: Row; fresh: Walk; old: Walk }[] = []
  for (const row of due) {
    const archive = new Archive(platform.bucket, row.tenant, row.log)
    const head = headIn(row.frontier)
    const fresh: Walk = { archive, head, end: 0 }
    try {
      // The journal says how much is sealed, so that segments missing from the end are noticed too.
      const { sealed, diverged } = await statusOf(platform, toTenant(row), row.log)
      if (diverged) throw new Error('Its object is behind R2. An admin must recover it.')
      Object.assign(fresh, { end: sealed })
    } catch (error) {
      fresh.problem = messageOf(error)
    }
    logs.push({ row, fresh, old: { archive, head: headIn(row.progress), end: head.size } })
  }
  await walk(
    logs.map(({ fresh }) => fresh),
    keys,
    NEW_SEGMENTS,
    deadline,
  )
  await walk(
    logs.map(({ old }) => old),
    keys,
    OLD_SEGMENTS,
    deadline,
  )

  const update = db.prepare('UPDATE checks SET checked_at = ?, frontier = ?, progress = ? WHERE tenant = ? AND log = ?')
  const updates = logs.map(({ row, fresh, old }) => {
    const progress = old.head.size < old.end ? old.head : EMPTY_HEAD
    return update.bind(Date.now(), JSON.stringify(fresh.head), JSON.stringify(progress), row.tenant, row.log)
  })
  if (updates.length > 0) await db.batch(updates)
  return logs.flatMap(({ row: { tenant, log }, fresh, old }) => {
    const behind =
      fresh.head.size < fresh.end
        ? `The check stopped ${fresh.end - fresh.head.size} receipts short of its end.`
        : undefined
    const problem = fresh.problem ?? old.problem ?? behind
    return problem ? { tenant, log, problem } : []
  })
}

async function walk(walks: readonly Walk[], keys: TrustedKeys, segments: number, deadline: number): Promise<void> {
  const isOpen = ({ head, end, problem }: Walk): boolean => head.size < end && !problem
  const queue = walks.filter(isOpen)
  let unspent = segments
  async function takeTurns(): Promise<void> {
    for (let next = queue.shift(); next && unspent > 0 && Date.now() < deadline; next = queue.shift()) {
      try {
        for (let read = 0; read < TURN && isOpen(next); read++, unspent--) {
          const receipts = await readVerified(next.archive, next.head, keys)
          if (!receipts) throw new Error(`The segment at receipt ${next.head.size} is missing.`)
          next.head = headOf(receipts.at(-1) as Receipt)
        }
      } catch (error) {
        next.problem = messageOf(error)
      }
      if (isOpen(next)) queue.push(next)
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, takeTurns))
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
  return statusOfLog(platform, tenant, DIRECTORY_LOG)
}
