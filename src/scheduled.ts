import { sealReceipt, unsealedReceipts } from './directory/log'
import type { Platform } from './platform'

/** The hourly upkeep of what no object looks after. */
export async function runScheduled(platform: Platform): Promise<void> {
  await platform.db.prepare('DELETE FROM repeats WHERE expires_at < ?').bind(Date.now()).run()
  for (const receipt of await unsealedReceipts(platform.db, 200)) await sealReceipt(platform, receipt)
}
