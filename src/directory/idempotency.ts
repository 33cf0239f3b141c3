import type { Call } from '../engine/commands'
import { IDEMPOTENCY_LIFETIME, keyReused } from '../engine/idempotency'
import type { Platform } from '../platform'
import { decryptStored, encrypt } from './encryption'

// An idempotency record holds a request's reply, for a retry of it. It is encrypted, because a reply can hold a new key.

type Idempotency = NonNullable<Call['idempotency']>

/** The reply to an earlier request with this key, if there was one. */
export async function recordedReply<Reply>(
  platform: Platform,
  { key, fingerprint }: Idempotency,
): Promise<{ reply: Reply } | undefined> {
  const row = await platform.db
    .prepare('SELECT fingerprint, encrypted FROM repeats WHERE key = ?')
    .bind(key)
    .first<{ fingerprint: string; encrypted: string }>()
  if (row && row.fingerprint !== fingerprint) throw keyReused()
  return row ? JSON.parse(decryptStored(platform, `repeat/${key}`, row.encrypted)) : undefined
}

export const recordReply = (
  { db, encryptionKey }: Platform,
  { key, fingerprint }: Idempotency,
  reply: unknown,
): D1PreparedStatement =>
  db
    .prepare('INSERT INTO repeats VALUES (?, ?, ?, ?)')
    .bind(
      key,
      fingerprint,
      encrypt(encryptionKey, `repeat/${key}`, JSON.stringify({ reply })),
      Date.now() + IDEMPOTENCY_LIFETIME,
    )

export const deleteExpiredReplies = (db: D1Database): Promise<unknown> =>
  db.prepare('DELETE FROM repeats WHERE expires_at < ?').bind(Date.now()).run()
