import type { LogStatus } from '../api/audit'
import { countSealed } from '../directory/log'
import { isUnused, logsOf, type TenantRecord } from '../directory/records/tenant'
import { type Log, logName } from '../engine/ids'
import type { Platform } from '../platform'
import { DIRECTORY_LOG } from '../receipts/format'
import type { ExportProgress } from '../stream/exporter'
import { inboxOf, objectOf, retrying } from './streams'

export type AnyLog = Log | typeof DIRECTORY_LOG

export const allLogs = (tenant: TenantRecord): AnyLog[] => [DIRECTORY_LOG, ...logsOf(tenant)]

export async function statusOfLog(
  platform: Platform,
  tenant: TenantRecord,
  log: AnyLog,
): Promise<LogStatus & { head: string | null }> {
  const { id, size, head } = tenant
  if (log === DIRECTORY_LOG) {
    const progress: ExportProgress = tenant.export
      ? await retrying(async () => inboxOf(platform, id).exportDirectory(id))
      : {}
    const { exported, export_error } = progress
    return { log, size, head, sealed: await countSealed(platform.db, tenant), diverged: false, exported, export_error }
  }
  if (!isUnused(tenant, log)) return retrying(() => objectOf(platform, tenant, log).status({ tenant: id, log }))
  return { log: logName(log), size: 0, head: null, sealed: 0, diverged: false, exported: tenant.export && 0 }
}

export const statusOfLogs = (platform: Platform, tenant: TenantRecord): Promise<LogStatus[]> =>
  Promise.all(allLogs(tenant).map((log) => statusOfLog(platform, tenant, log)))
