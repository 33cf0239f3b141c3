import type { Page } from '../api/common'
import type { CreatedKey, KeyOptions, KeyView } from '../api/directory'
import { isoTime, parseDuration } from '../base/duration'
import { randomHex, sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { SLACK_PREFIX } from '../engine/directory'
import type { Paging } from '../engine/queries/paging'
import { type Author, commit, type SignedIn } from './change'
import { requireAnotherAdmin } from './last-admin'
import { keysEndingWith, revocationOf, successorsOf } from './lineage'
import { mapPage, readPage } from './paging'
import { checkNewCredential, commitOrHold } from './second-admin'

export const KEY_PREFIX = 'ilk_'

export interface KeyRow {
  readonly hash?: string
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

export const viewKey = ({
  hash,
  id,
  principal,
  environment,
  created_at,
  expires_at,
  revoked_at,
  rotated_at,
}: KeyRow): KeyView => ({
  id,
  principal,
  environment,
  status: revoked_at ? 'revoked' : (expires_at ?? Infinity) <= Date.now() ? 'expired' : 'active',
  created_at: isoTime(created_at),
  expires_at: expires_at === null ? null : isoTime(expires_at),
  rotated_at: rotated_at ? isoTime(rotated_at) : undefined,
  slack: id.startsWith(SLACK_PREFIX) ? hash?.split('/')[2] : undefined,
})

export const isActive = (row: KeyRow): boolean => viewKey(row).status === 'active'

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
    view: { ...viewKey({ id, principal, environment, created_at: now, expires_at: expiresAt }), key },
    statement: db
      .prepare('INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)')
      .bind(sha256(key), id, tenant, principal, environment, now, expiresAt),
  }
}

export async function listKeys(
  { platform, tenant }: SignedIn,
  principal: string,
  paging: Paging,
): Promise<Page<KeyView>> {
  const query = platform.db.prepare(
    "SELECT * FROM keys WHERE tenant = ? AND principal = ? AND id > coalesce(?, '') ORDER BY id LIMIT ?",
  )
  return mapPage(await readPage<KeyRow>(query, [tenant.id, principal], paging, ({ id }) => id), viewKey)
}

export async function keyRow({ platform, tenant }: Author, id: string): Promise<KeyRow> {
  const row = await platform.db
    .prepare('SELECT * FROM keys WHERE tenant = ? AND id = ?')
    .bind(tenant.id, id)
    .first<KeyRow>()
  if (!row) throw new Problem('not-found', 'There is no such key.')
  return row
}

/** A repeated request is answered with the key as it stands now. */
export const currentKey = async (session: SignedIn, { id, key }: CreatedKey): Promise<CreatedKey> => ({
  ...viewKey(await keyRow(session, id)),
  key,
})

export async function createKey(session: SignedIn, principal: string, options: KeyOptions): Promise<CreatedKey> {
  const { db } = session.platform
  const created = await commitOrHold(
    session,
    { type: 'key.created', principal, terms: options },
    async (tenant, now) => {
      const empowers = await checkNewCredential(session, principal)
      const { view, statement } = mintKey(db, tenant.id, principal, keyTerms(options, now), now)
      const detail = { principal, environment: view.environment, expires_at: view.expires_at }
      return {
        change: { type: 'key.created', subject: view.id, detail, statements: [statement] },
        reply: view,
        empowers,
      }
    },
  )
  return currentKey(session, created)
}

/**
 * Also revokes the keys linked to it by rotation, and ends all that was proposed, approved or granted with those keys and has not run. A key that
 * is revoked already can still have successors to end, if it was one of them that revoked it.
 */
export async function revokeKey(session: SignedIn, id: string): Promise<void> {
  const { db } = session.platform
  const { principal } = await keyRow(session, id)
  const asker = session.caller.key
  const isOwnLink = id.startsWith(SLACK_PREFIX) && principal === session.principal.id
  // Not any key of the same principal: this one may be for a more trusted environment.
  if (
    !isOwnLink &&
    !session.principal.roles.includes('admin') &&
    ![id, ...(await successorsOf(db, id))].some((key) => key === asker)
  )
    throw new Problem('forbidden', 'Only an admin, the key itself or a successor that it made may revoke it.')
  await commit(session, async (tenant, now) => {
    const keys = await keysEndingWith(db, id, asker)
    if (keys.length === 0) return { reply: null }
    await requireAnotherAdmin(db, tenant.id, { keys })
    const statements = revocationOf(db, tenant.id, keys, now)
    return { change: { type: 'key.revoked', subject: id, detail: { principal, keys }, statements }, reply: null }
  })
}
