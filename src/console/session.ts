import { HOUR } from '../base/duration'
import { randomHex, sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { decrypt, encrypt } from '../directory/encryption'
import { platformOf } from '../service/platform'
import type { Visit } from './context'
import { clearCookie, readCookie, writeCookie } from './cookies'

// The cookie is a random secret. D1 holds the person's key or JWT encrypted under it, so neither half reveals the
// credential. Every request presents that credential afresh, so a session ends the moment it is revoked or expires.

const LIFETIME = HOUR
const COOKIE = 'interlock_session'
const PURPOSE = 'console session'

const derive = (secret: string, use: 'row' | 'key' | 'form'): string => sha256(`${use} ${secret}`)
const keyOf = (secret: string): Buffer => Buffer.from(derive(secret, 'key'), 'hex')

export async function startSession(c: Visit, credential: string): Promise<void> {
  const { db } = await platformOf(c.env)
  const [secret, now] = [randomHex(32), Date.now()]
  await db.batch([
    db.prepare('DELETE FROM console_sessions WHERE expires_at <= ? OR hash = ?').bind(now, rowOf(c)),
    db
      .prepare('INSERT INTO console_sessions VALUES (?, ?, ?)')
      .bind(derive(secret, 'row'), encrypt(keyOf(secret), PURPOSE, credential), now + LIFETIME),
  ])
  writeCookie(c, COOKIE, secret, LIFETIME)
}

const secretOf = (c: Visit): string => readCookie(c, COOKIE) ?? ''
const rowOf = (c: Visit): string => derive(secretOf(c), 'row')

export async function readSession(c: Visit): Promise<{ credential: string; formToken: string }> {
  const { db } = await platformOf(c.env)
  const secret = secretOf(c)
  const query = db.prepare('SELECT encrypted FROM console_sessions WHERE hash = ? AND expires_at > ?')
  const encrypted = secret && (await query.bind(rowOf(c), Date.now()).first<string>('encrypted'))
  if (!encrypted) throw new Problem('unauthenticated', 'Sign in to continue.')
  return { credential: decrypt(keyOf(secret), PURPOSE, encrypted), formToken: derive(secret, 'form') }
}

export async function endSession(c: Visit): Promise<void> {
  const { db } = await platformOf(c.env)
  await db.prepare('DELETE FROM console_sessions WHERE hash = ?').bind(rowOf(c)).run()
  clearCookie(c, COOKIE)
}
