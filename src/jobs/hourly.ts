import { SECOND } from '../base/duration'
import { log, logError } from '../base/log'
import { messageOf } from '../base/problem'
import { boundedFetch } from '../connectors/request'
import { deleteExpiredReplies } from '../directory/idempotency'
import { sealDirectory, tenantsWithUnsealed } from '../directory/log'
import { reencryptSecrets } from '../directory/secrets'
import type { Platform } from '../platform'
import { DIRECTORY_LOG } from '../receipts/format'
import { type Alert, checkArchive } from './check-archive'

/** Receipts, at two subrequests each, or four for a policy's. */
const SEALED_PER_HOUR = 50

/** The hourly upkeep of what no object looks after. Fails if anything needs the operator, so that the platform shows it. */
export async function runScheduled(platform: Platform): Promise<void> {
  const jobs = [sealDirectories, checkArchive, maintainDirectory]
  const alerts: Alert[] = []
  for (const job of jobs) {
    // One job's failure must not keep the next from running.
    alerts.push(...(await job(platform).catch((error: unknown) => [{ problem: messageOf(error) }])))
  }
  if (alerts.length === 0) return
  for (const { problem, ...where } of alerts) logError('alert', problem, where)
  await sendAlerts(platform, alerts).catch((error: unknown) => logError('alert.undelivered', error))
  throw new Error(`The hourly upkeep raised ${alerts.length} alerts.`)
}

/** Directory receipts whose sealing failed, or was cut off, just after they were written. */
async function sealDirectories(platform: Platform): Promise<Alert[]> {
  const alerts: Alert[] = []
  const tenants = await tenantsWithUnsealed(platform.db, SEALED_PER_HOUR / 5)
  for (const tenant of tenants) {
    await sealDirectory(platform, tenant, Math.floor(SEALED_PER_HOUR / tenants.length)).catch((error: unknown) =>
      alerts.push({ tenant, log: DIRECTORY_LOG, problem: messageOf(error) }),
    )
  }
  return alerts
}

/** Deletes what has expired and, while the encryption key is being rotated, moves secrets to the new one. */
async function maintainDirectory(platform: Platform): Promise<Alert[]> {
  await deleteExpiredReplies(platform.db)
  await platform.db.prepare('DELETE FROM console_drafts WHERE expires_at <= ?').bind(Date.now()).run()
  if (!platform.previousEncryptionKey) return []
  const { unreadable, more } = await reencryptSecrets(platform)
  if (!more) log('secrets.reencrypted', { unreadable: unreadable.length })
  return unreadable.map(({ tenant, name }) => ({ tenant, problem: `Neither key decrypts the secret ${name}.` }))
}

/** `text` is what chat services show. */
async function sendAlerts({ alertUrl, network }: Platform, alerts: readonly Alert[]): Promise<void> {
  if (!alertUrl) return
  const text = alerts.map(({ tenant, log, problem }) => ['Interlock', tenant, log, problem].filter(Boolean).join(': '))
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ v: 1, text: text.join('\n'), alerts }),
  }
  const { status } = await boundedFetch(alertUrl, request, { ...network, timeout: 10 * SECOND, maxBytes: 64 * 1024 })
  if (status >= 300) throw new Error(`the receiver answered ${status}`)
}
