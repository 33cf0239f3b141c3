import type { Page } from '../api/common'
import type { CreatedKey, KeyOptions, KeyView } from '../api/directory'
import { isoTime, parseDuration } from '../base/duration'
import { randomHex, sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import type { Paging } from '../engine/queries/paging'
import { commit, type Session } from './change'
import { requireAnotherAdmin } from './last-admin'
import { mapPage, readPage, readPrincipal } from './records'

export const KEY_PREFIX = 'ilk_'

interface KeyRow {
  readonly id: string
  readonly principal: string
  readonly environment: string | null
  readonly created_at: number
  readonly expires_at: number | null
  readonly revoked_at?: number | null
  readonly rotated_at?: number | null
}

interface KeyTerms {
  readonly environment: string | null
  readonly expiresAt: number | null
}

const view = ({ id, principal, environment, created_at, expires_at, revoked_at, rotated_at }: KeyRow): KeyView => ({
  id,
  principal,
  environment,
  status: revoked_at ? 'revoked' : (expires_at ?? Infinity) <= Date.now() ? 'expired' : 'active',
  created_at: isoTime(created_at),
  expires_at: expires_at === null ? null : isoTime(expires_at),
  rotated_at: rotated_at ? isoTime(rotated_at) : undefined,
})

export const keyTerms = ({ environment, ttl }: KeyOptions, now: number): KeyTerms => ({
  environment: environment ?? null,
  expiresAt: ttl === undefined ? null : now + parseDuration(ttl),
})

/** A key is 256 random bits, so a plain hash is all that its storage needs. */
export function mintKey(
  db: D1Database,
  tenant: string,
  principal: string,
  { environment, expiresAt }: KeyTerms,
  now: number,
): { view: CreatedKey; statement: D1PreparedStatement } {
  const [id, key] = [`key_${randomHex(10)}`, KEY_PREFIX + randomHex(32)]
  return {
    view: { ...view({ id, principal, environment, created_at: now, expires_at: expiresAt }), key },
    statement: db
      .prepare('INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)')
      .bind(sha256(key), id, tenant, principal, environment, now, expiresAt),
  }
}

export async function listKeys(
  { platform, tenant }: Session,
  principal: string,
  paging: Paging,
): Promise<Page<KeyView>> {
  const query = platform.db.prepare(
    "SELECT * FROM keys WHERE tenant = ? AND principal = ? AND id > coalesce(?, '') ORDER BY id LIMIT ?",
  )
  return mapPage(await readPage<KeyRow>(query, [tenant.id, principal], paging, ({ id }) => id), view)
}

async function keyRow({ platform, tenant }: Session, id: string): Promise<KeyRow> {
  const row = await platform.db
    .prepare('SELECT * FROM keys WHERE tenant = ? AND id = ?')
    .bind(tenant.id, id)
    .first<KeyRow>()
  if (!row) throw new Problem('not-found', 'There is no such key.')
  return row
}

/** A repeated request is answered with the key as it stands now. */
const current = async (session: Session, { id, key }: CreatedKey): Promise<CreatedKey> => ({
  ...view(await keyRow(session, id)),
  key,
})

export async function createKey(session: Session, principal: string, options: KeyOptions): Promise<CreatedKey> {
  const { db } = session.platform
  const created = await commit(session, async (tenant, now) => {
    const status = (await readPrincipal(db, tenant.id, principal))?.status ?? 'revoked'
    if (status === 'revoked') throw new Problem('not-found', 'There is no such principal.')
    const { view, statement } = mintKey(db, tenant.id, principal, keyTerms(options, now), now)
    const detail = { principal, environment: view.environment, expires_at: view.expires_at }
    return { change: { type: 'key.created', subject: view.id, detail, statements: [statement] }, reply: view }
  })
  return current(session, created)
}

/** A key may manage itself, and an admin any. Another key of the same principal may be for a more trusted environment. */
async function requireManager(session: Session, id: string): Promise<void> {
  await keyRow(session, id)
  if (id !== session.caller.key && !session.principal.roles.includes('admin'))
    throw new Problem('forbidden', 'Only an admin, or the key itself, may do this.')
}

/** The new key has the old one's environment and expiry, so rotating never gains anything. */
export async function rotateKey(session: Session, id: string, grace: string | undefined): Promise<CreatedKey> {
  const { db } = session.platform
  // Before the commit, which would answer a repeat, and so hand the new key to any key of the same principal.
  await requireManager(session, id)
  const successor = await commit(session, async (tenant, now) => {
    const old = await keyRow(session, id)
    if (view(old).status !== 'active' || old.rotated_at)
      throw new Problem('wrong-status', 'The key has expired, or been revoked or rotated.')
    const minted = mintKey(
      db,
      tenant.id,
      old.principal,
      { environment: old.environment, expiresAt: old.expires_at },
      now,
    )
    const expiresAt = Math.min(old.expires_at ?? Infinity, now + parseDuration(grace ?? '0s'))
    const retire = db.prepare('UPDATE keys SET expires_at = ?, rotated_at = ? WHERE id = ?').bind(expiresAt, now, id)
    const detail = { principal: old.principal, successor: minted.view.id, expires_at: isoTime(expiresAt) }
    return {
      change: { type: 'key.rotated', subject: id, detail, statements: [minted.statement, retire] },
      reply: minted.view,
    }
  })
  return current(session, successor)
}

/** Steps that the key proposed and that have not run are refused from then on. */
export async function revokeKey(session: Session, id: string): Promise<void> {
  const { db } = session.platform
  await requireManager(session, id)
  await commit(session, async (tenant, now) => {
    const { principal, revoked_at } = await keyRow(session, id)
    if (revoked_at) return { reply: null }
    await requireAnotherAdmin(db, tenant.id, { key: id })
    const statement = db.prepare('UPDATE keys SET revoked_at = ? WHERE id = ?').bind(now, id)
    return { change: { type: 'key.revoked', subject: id, detail: { principal }, statements: [statement] }, reply: null }
  })
}
