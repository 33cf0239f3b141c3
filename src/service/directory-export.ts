import { directoryLog } from '../directory/log'
import { readTenant } from '../directory/records/tenant'
import { receiptsOf } from '../log/journal'
import type { Platform } from '../platform'
import { DIRECTORY_LOG } from '../receipts/format'
import { Exporter } from '../stream/exporter'
import { Meta } from '../stream/schema'
import { currentToken } from './credentials'

/** The directory's log has no object of its own, so the tenant's inbox lends it storage and an alarm. */
export function directoryExporter(platform: Platform, storage: DurableObjectStorage, tenant: string): Exporter {
  return new Exporter({
    names: { tenant, log: DIRECTORY_LOG },
    meta: new Meta(storage.sql),
    network: platform.network,
    async look() {
      const record = await readTenant(platform.db, tenant)
      return { target: record?.export, size: record?.size ?? 0 }
    },
    read: async (first) => receiptsOf((await directoryLog(platform, tenant).journal.read(first)).rows),
    secret: (name) => currentToken(platform, tenant, name),
    wakeBy: (at) => void storage.setAlarm(at),
  })
}
