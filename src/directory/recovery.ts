import type { Receipt } from '../api/receipts'
import type { DirectoryRecovery } from '../api/recovery'
import { hashOf, randomHex } from '../base/hash'
import { logError } from '../base/log'
import { Problem } from '../base/problem'
import { readVerified } from '../log/reader'
import type { Platform } from '../platform'
import type { PolicyDocument } from '../policy/format'
import { TrustedKeys } from '../receipts/keys'
import { type Author, append, currentTenant, tellObjects } from './change'
import { keysEndingWith, revocationOf, withdrawalOf } from './lineage'
import { directoryArchive } from './log'
import { placementsWith } from './policies'
import { readPolicyCopy } from './policy-copies'
import { storeTenant, type TenantRecord, withReceipt } from './records/tenant'
import { publicKeys } from './signing-keys'
import { foundingAdmin } from './tenants'

// A restored D1 has forgotten changes that R2 has receipts for. Those say what was taken away and not what was given,
// so recovery takes it all away again, gives nothing back but policies, and leaves the tenant stopped.

/** Up to two calls each to R2 and to D1. */
const RECEIPTS_PER_CALL = 100

/** Takes the tenant's lost receipts back from R2, and continues its log after them. Safe to interrupt and repeat. */
export async function recoverDirectory(author: Author): Promise<DirectoryRecovery> {
  const { platform } = author
  const { id } = author.tenant
  const keys = new TrustedKeys(await publicKeys(platform))
  let tenant = await currentTenant(author)
  for (let read = 0; read < RECEIPTS_PER_CALL; read++) {
    const head = { size: tenant.size, hash: tenant.head }
    const [receipt] = (await readVerified(directoryArchive(platform, id), head, keys)) ?? []
    if (!receipt) return finish(author)
    tenant = await adopt(platform, tenant, receipt)
  }
  return { status: 'reading', lost: await countAdopted(platform.db, id), admin: null }
}

async function adopt(platform: Platform, before: TenantRecord, receipt: Receipt): Promise<TenantRecord> {
  const { db } = platform
  const { seq, type } = receipt
  const tenant = {
    ...withReceipt(await tenantAfter(platform, before, receipt), receipt),
    stopped: true,
    soleAdmin: false,
  }
  const withdrawal = withdrawalFor(db, receipt)
  await db.batch([
    db.prepare("INSERT INTO receipts VALUES (?, ?, ?, 'null', 1)").bind(tenant.id, seq, JSON.stringify(receipt)),
    storeTenant(db, tenant),
    // Any log may have been used since.
    db.prepare('DELETE FROM unused_logs WHERE tenant = ?').bind(tenant.id),
    ...(await revocationsFor(db, receipt)),
    ...(withdrawal ? [withdrawal] : []),
    ...(type === 'policy.submitted' ? [await restorePolicy(platform, receipt)] : []),
  ])
  return tenant
}

/** Revokes again what went with a key or an issuer, as far as the restored D1 knows their rotations. */
async function revocationsFor(db: D1Database, receipt: Receipt): Promise<D1PreparedStatement[]> {
  const { tenant, type, subject = '', key, time } = receipt
  const at = Date.parse(time)
  const revoked = type === 'key.revoked' || type === 'issuer.removed'
  return [
    ...(revoked ? revocationOf(db, tenant, await keysEndingWith(db, subject, key), at) : []),
    ...(type.startsWith('issuer.') ? withdrawalOf(db, tenant, subject, [], at) : []),
  ]
}

/** Where a value was replaced, the new one is lost and may have been the stricter, so the old one is withdrawn. */
function withdrawalFor(db: D1Database, { tenant, type, subject, grant, time }: Receipt): D1PreparedStatement | null {
  const at = Date.parse(time)
  const onRow = (sql: string, id = subject, ...values: unknown[]): D1PreparedStatement =>
    db.prepare(`${sql} WHERE tenant = ? AND id = ?`).bind(...values, tenant, id)
  switch (type) {
    case 'principal.revoked':
      // One that D1 never knew gets a row too, or its id could be used again.
      return db
        .prepare(
          "INSERT INTO principals VALUES (?, ?, 'agent', '[]', '{}', 'revoked', ?) ON CONFLICT DO UPDATE SET status = 'revoked'",
        )
        .bind(tenant, subject, at)
    case 'tenant.deleted':
      return db.prepare("UPDATE principals SET status = 'revoked' WHERE tenant = ?").bind(tenant)
    case 'principal.suspended':
      return onRow("UPDATE principals SET status = 'suspended'")
    case 'principal.updated':
      return onRow("UPDATE principals SET roles = '[]', attributes = '{}'")
    case 'key.rotated':
      return onRow('UPDATE keys SET expires_at = ?, rotated_at = ?', subject, at, at)
    case 'grant.revoked':
      return onRow('UPDATE grants SET revoked_at = ?', grant, at)
    case 'issuer.trusted':
    case 'issuer.removed':
      return onRow('DELETE FROM issuers')
    case 'secret.stored':
    case 'secret.removed':
      return db.prepare('DELETE FROM secrets WHERE tenant = ? AND name = ?').bind(tenant, subject)
    default:
      return null
  }
}

/** Under the version that it had, because runs name their policy by that. */
async function restorePolicy(platform: Platform, { tenant, policy = '' }: Receipt): Promise<D1PreparedStatement> {
  const copy = await readPolicyCopy(platform.bucket, tenant, policy)
  if (!copy || hashOf(JSON.parse(copy.document)) !== policy)
    throw new Problem('archive-damaged', `R2 has no true copy of the policy ${policy}.`)
  const { version, author, submitted_at, findings, document, source } = copy
  return platform.db
    .prepare('INSERT INTO policies VALUES (?, ?, ?, ?, ?, ?, ?, ?)')
    .bind(tenant, version, policy, author, submitted_at, findings, document, source)
}

async function tenantAfter({ db }: Platform, tenant: TenantRecord, receipt: Receipt): Promise<TenantRecord> {
  const { type, seq, policy = '', decision } = receipt
  if (type === 'tenant.updated') return { ...tenant, secondHuman: true }
  if (type === 'export.updated') return { ...tenant, export: undefined }
  if (type !== 'policy.activated') return tenant
  const row = await db
    .prepare('SELECT version, document FROM policies WHERE tenant = ? AND hash = ?')
    .bind(tenant.id, policy)
    .first<{ version: number; document: string }>()
  if (!row) throw new Error(`D1 has no policy ${policy}`)
  const placements = placementsWith(tenant, JSON.parse(row.document) as PolicyDocument)
  const halt = decision === 'halt_open_runs' ? { epoch: seq, policy } : tenant.halt
  return { ...tenant, policy: row.version, policyHash: policy, placements, halt }
}

/** Those taken back since the last recovery. They are the only receipts with no payload. */
async function countAdopted(db: D1Database, tenant: string): Promise<number> {
  const query = `SELECT count(*) AS count FROM receipts WHERE tenant = ?1 AND payload = 'null' AND seq > coalesce(
    (SELECT max(seq) FROM receipts WHERE tenant = ?1 AND payload != 'null' AND receipt ->> 'type' = 'log.recovered'), -1)`
  return (await db.prepare(query).bind(tenant).first<number>('count')) ?? 0
}

async function finish(author: Author): Promise<DirectoryRecovery> {
  const { db } = author.platform
  const reply = await append(author, async ({ id, epoch }, now) => {
    if (epoch < 0) throw new Problem('wrong-status', `Neither D1 nor R2 knows a tenant ${id}.`)
    const lost = await countAdopted(db, id)
    if (lost === 0)
      throw new Problem('wrong-status', "This tenant's directory is not behind R2, and needs no recovery.")
    const { admin, detail, statements } = foundingAdmin(db, id, `admin-${randomHex(4)}`, now)
    // Any of them may have been answered since.
    statements.push(db.prepare('DELETE FROM held_changes WHERE tenant = ?').bind(id))
    return {
      change: { type: 'log.recovered', subject: admin.id, detail: { lost, ...detail }, statements },
      reply: { lost, admin },
    }
  })
  // The reply holds the new admin's only key, so it must not fail. An object that is not told rereads D1 within 30 s.
  await tellObjects(author).catch((error: unknown) =>
    logError('recovery.unannounced', error, { tenant: author.tenant.id }),
  )
  return { status: 'recovered', ...reply }
}
