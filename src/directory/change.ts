import { waitUntil } from 'cloudflare:workers'
import type { Receipt, ReceiptFields } from '../api/receipts'
import { isoTime } from '../base/duration'
import { hashOf, newSalt } from '../base/hash'
import type { JsonObject } from '../base/json'
import { logError } from '../base/log'
import { Problem } from '../base/problem'
import type { Call } from '../engine/commands'
import type { Caller, Principal } from '../engine/directory'
import { logName } from '../engine/ids'
import type { Platform } from '../platform'
import { DIRECTORY_LOG, type ReceiptType, withHash } from '../receipts/format'
import { recordedReply, recordReply } from './idempotency'
import { refuseIfSeenRewound, sealDirectory } from './log'
import { isUnrevoked, readPrincipal } from './records/principal'
import { logsOf, readTenant, storeTenant, type TenantRecord, type TenantState, withReceipt } from './records/tenant'
import { isConflict } from './schema'

/** Who is changing a tenant. */
export interface Author {
  readonly platform: Platform
  readonly tenant: { readonly id: string; readonly epoch?: number }
  readonly principal: { readonly id: string; readonly kind: string } & Partial<Pick<Principal, 'roles' | 'status'>>
  readonly caller?: Caller
  readonly idempotency?: Call['idempotency']
  readonly correlationId?: string | undefined
  readonly traceparent?: string | undefined
  /** Resolves once nothing decides on data older than this. */
  announce(tenant: TenantRecord): Promise<void>
}

/** An authenticated principal, and the tenant as it stood then. */
export interface SignedIn extends Author {
  readonly tenant: TenantRecord
  readonly principal: Principal
  readonly caller: Caller
}

export interface Change {
  readonly type: ReceiptType
  readonly subject: string
  /** Kept beside the receipt, which holds only its salted hash. */
  readonly detail?: JsonObject
  readonly fields?: ReceiptFields
  readonly state?: Partial<TenantState>
  readonly statements?: readonly D1PreparedStatement[]
}

/** Checks a request against the tenant, and says what to store. No `change` means that there is nothing to do. */
export type Prepare<Reply> = (
  tenant: TenantRecord,
  now: number,
) => Promise<{ change?: Change | undefined; reply: Reply }>

const MAX_ATTEMPTS = 40
const SEALED_AT_ONCE = 8

/**
 * Commits a change in one batch with its receipt, and tells the tenant's objects before returning. The receipt's
 * `seq` is unique, so of two racing changes one fails and prepares again: whatever `prepare` checked holds at commit.
 */
export async function commit<Reply>(author: Author, prepare: Prepare<Reply>): Promise<Reply> {
  const reply = await append(author, prepare)
  // Even if nothing changed: the request that made this change earlier may not have reached every object.
  await tellObjects(author)
  return reply
}

/** Announces the latest epoch, which a racing change may have moved past the one that `prepare` saw. */
export const tellObjects = async (author: Author): Promise<void> => author.announce(await currentTenant(author))

/** The author's tenant as D1 has it now. One that does not exist yet has the epoch -1. */
export const currentTenant = async ({ platform, tenant: { id } }: Author): Promise<TenantRecord> =>
  (await readTenant(platform.db, id)) ?? { ...UNCREATED, id }

/** Commits without telling the objects. Enough for a receipt that changes nothing that they read. */
export async function append<Reply>(author: Author, prepare: Prepare<Reply>): Promise<Reply> {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const tenant = await currentTenant(author)
    const repeated = author.idempotency && (await recordedReply<Reply>(author.platform, author.idempotency))
    if (repeated) return repeated.reply
    if (tenant.epoch !== author.tenant.epoch) await refuseIfRightsLost(author)
    const now = Date.now()
    const { change, reply } = await prepare(tenant, now)
    try {
      await write(author, tenant, change, reply, now)
      return reply
    } catch (error) {
      if (!isConflict(error)) throw error
      await scheduler.wait(Math.random() * Math.min(5 * 2 ** attempt, 500))
    }
  }
  throw new Problem('unavailable', 'Too many changes to this tenant are racing. Try again.')
}

const UNCREATED = {
  epoch: -1,
  size: 0,
  head: null,
  stopped: false,
  policy: null,
  policyHash: null,
  halt: null,
  secondHuman: false,
  placements: [],
  unused: [],
}

/** The tenant has changed since the author was authorised, and that change may have been to the author. */
async function refuseIfRightsLost({ platform, tenant, principal, caller }: Author): Promise<void> {
  if (!caller) return
  const current = await readPrincipal(platform.db, tenant.id, caller.id)
  if (!current || !(await isUnrevoked(platform.db, tenant.id, caller.id, caller.key)))
    throw new Problem('unauthenticated', 'This credential has been revoked.')
  const lostRole = principal.roles?.some((role) => !current.roles.includes(role))
  if (lostRole || (principal.status === 'active' && current.status === 'suspended'))
    throw new Problem('forbidden', 'Your rights have just changed.')
}

async function write(
  author: Author,
  before: TenantRecord,
  change: Change | undefined,
  reply: unknown,
  now: number,
): Promise<void> {
  const { platform, idempotency } = author
  const { db } = platform
  const statements = idempotency ? [recordReply(platform, idempotency, reply)] : []
  if (!change) {
    if (statements.length > 0) await db.batch(statements)
    return
  }

  await refuseIfSeenRewound(platform, before)
  const payload = { v: 1, salt: newSalt(), detail: change.detail ?? {} }
  const receipt = receiptFor(author, before, change, hashOf(payload), now)
  const after = withReceipt({ ...before, ...change.state }, receipt)
  const { id } = after
  const added = logsOf(after).slice(logsOf(before).length)
  await db.batch([
    db
      .prepare('INSERT INTO receipts (tenant, seq, receipt, payload) VALUES (?, ?, ?, ?)')
      .bind(id, receipt.seq, JSON.stringify(receipt), JSON.stringify(payload)),
    storeTenant(db, after),
    ...added.map((log) => db.prepare('INSERT OR IGNORE INTO unused_logs VALUES (?, ?)').bind(id, logName(log))),
    ...(change.statements ?? []),
    ...statements,
  ])
  // It is durable in D1 already, and the hourly upkeep seals whatever this misses.
  waitUntil(
    sealDirectory(platform, id, SEALED_AT_ONCE).catch((error: unknown) =>
      logError('seal.failed', error, { tenant: id, log: DIRECTORY_LOG }),
    ),
  )
}

function receiptFor(
  { platform, principal, caller, correlationId, traceparent }: Author,
  tenant: TenantRecord,
  change: Change,
  payloadHash: string,
  now: number,
): Receipt {
  return platform.signer.sign(
    withHash({
      v: 1 as const,
      tenant: tenant.id,
      log: DIRECTORY_LOG,
      seq: tenant.size,
      prev: tenant.head,
      run: null,
      run_seq: null,
      run_prev: null,
      time: isoTime(now),
      type: change.type,
      principal: principal.id,
      principal_kind: principal.kind,
      key: caller?.key ?? undefined,
      subject: change.subject,
      ...change.fields,
      payload_hash: payloadHash,
      correlation_id: correlationId,
      traceparent,
      kid: platform.signer.kid,
    }),
  )
}
