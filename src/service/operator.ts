import type { Page } from '../api/common'
import type { TenantUsage } from '../api/directory'
import { Problem } from '../base/problem'
import { type Author, commit, currentTenant } from '../directory/change'
import { countSealed, sealDirectory } from '../directory/log'
import { readPage } from '../directory/paging'
import {
  readTenant,
  storeTenant,
  TENANT_COLUMNS,
  type TenantRecord,
  type TenantRow,
  toTenant,
  usedLogsOf,
} from '../directory/records/tenant'
import type { Paging } from '../engine/queries/paging'
import type { Platform } from '../platform'
import { statusOfLogs } from './logs'
import { inboxOf, objectOf, retrying } from './streams'

// What the operator does to tenants, with the root token.

/** Each costs a call to every one of its logs. */
const LISTED_AT_ONCE = 20

const noSuchTenant = (): Problem => new Problem('not-found', 'There is no such tenant.')

export async function actingOn(root: Omit<Author, 'tenant'>, id: string): Promise<Author> {
  const tenant = await readTenant(root.platform.db, id)
  if (!tenant || tenant.deleted) throw noSuchTenant()
  return { ...root, tenant }
}

async function receiptsOf(
  platform: Platform,
  tenant: TenantRecord,
): Promise<Pick<TenantUsage, 'receipts' | 'exported'>> {
  const logs = tenant.deleted ? [] : await statusOfLogs(platform, tenant)
  return {
    receipts: logs.reduce((sum, { size }) => sum + size, 0),
    exported: logs.reduce((sum, { exported = 0 }) => sum + exported, 0),
  }
}

export async function listTenants(platform: Platform, { after, limit }: Paging): Promise<Page<TenantUsage>> {
  const query = platform.db.prepare(
    `SELECT ${TENANT_COLUMNS},
       (SELECT count(*) FROM principals WHERE principals.tenant = tenants.id AND status != 'revoked') AS principals
     FROM tenants WHERE id > coalesce(?, '') ORDER BY id LIMIT ?`,
  )
  const paging = { after, limit: Math.min(limit, LISTED_AT_ONCE) }
  const page = await readPage<TenantRow & { principals: number }>(query, [], paging, ({ tenant }) => tenant)
  const items = page.items.map(async ({ principals, ...row }) => {
    const tenant = toTenant(row)
    const { id, stopped, deleted = false, policyHash: policy, placements } = tenant
    const streams = placements.map(({ stream }) => stream)
    return { id, stopped, deleted, policy, principals, streams, ...(await receiptsOf(platform, tenant)) }
  })
  return { items: await Promise.all(items), cursor: page.cursor }
}

/** Its credentials go with the receipt, and the rest after it. If that is cut off, the same call finishes it. */
export async function deleteTenant(author: Author, saved: number | undefined): Promise<void> {
  const { platform } = author
  const { db, bucket } = platform
  const deletions = (tables: readonly string[]): D1PreparedStatement[] =>
    tables.map((table) => db.prepare(`DELETE FROM ${table} WHERE tenant = ?`).bind(author.tenant.id))

  await commit(author, async (tenant) => {
    if (tenant.epoch < 0) throw noSuchTenant()
    if (tenant.deleted) return { reply: null }
    if (!tenant.stopped) throw new Problem('wrong-status', 'Stop the tenant first.')
    const { receipts, exported } = await receiptsOf(platform, tenant)
    if (exported < receipts && saved !== receipts) {
      const detail = `The tenant has ${receipts} receipts, and a collector has ${exported}. Let the export finish, or save every log with \`interlock export --log\` and give \`exported\` as ${receipts}.`
      throw new Problem('wrong-status', detail, { receipts })
    }
    const statements = deletions(['keys', 'issuers', 'principals'])
    return { change: { type: 'tenant.deleted', subject: tenant.id, state: { deleted: true }, statements }, reply: null }
  })

  const tenant = await currentTenant(author)
  const { id } = tenant
  await sealDirectory(platform, id, 400)
  if ((await countSealed(db, tenant)) < tenant.size)
    throw new Problem('unavailable', "The tenant's receipts are still being sealed. Send the same request again.")
  for (const log of usedLogsOf(tenant))
    await retrying(() => objectOf(platform, tenant, log).destroy({ tenant: id, log }))
  await retrying(async () => inboxOf(platform, id).destroy(id))
  for (const folder of ['payloads', 'runs', 'policies']) await deleteUnder(bucket, `${folder}/${id}/`)
  const { results: tables } = await db
    .prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%tenant TEXT%'")
    .all<{ name: string }>()
  const remains = { ...tenant, placements: [], policy: null, policyHash: null, export: undefined }
  await db.batch([...deletions(tables.map(({ name }) => name)), storeTenant(db, remains)])
}

async function deleteUnder(bucket: R2Bucket, prefix: string): Promise<void> {
  for (let more = true; more; ) {
    const { objects, truncated } = await bucket.list({ prefix })
    if (objects.length > 0) await bucket.delete(objects.map(({ key }) => key))
    more = truncated
  }
}
