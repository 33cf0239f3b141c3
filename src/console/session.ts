import { HOUR } from '../base/duration'
import { randomHex, sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { decrypt, encrypt } from '../directory/encryption'
import type { Employee } from '../service/company'
import { platformOf } from '../service/platform'
import type { Visit } from './context'
import { clearCookie, readCookie, writeCookie } from './cookies'

// The cookie is a random secret. D1 holds the person's credential encrypted under it, so neither half reveals the
// credential. Every request presents that credential afresh, so a session ends the moment it is revoked or expires.

const LIFETIME = HOUR
const COOKIE = 'interlock_session'
const PURPOSE = 'console session'

/** A key or a JWT, a company's word, or the token that Cloudflare Access sends with each request. */
export type Credential = string | Employee | { readonly access: true }

const derive = (secret: string, use: 'row' | 'key' | 'form'): string => sha256(`${use} ${secret}`)
const keyOf = (secret: string): Buffer => Buffer.from(derive(secret, 'key'), 'hex')

/** Gives the token that the session's forms must carry. */
export async function startSession(c: Visit, credential: Credential): Promise<string> {
  const { db } = await platformOf(c.env)
  const [secret, now] = [randomHex(32), Date.now()]
  const text = typeof credential === 'string' ? credential : JSON.stringify(credential)
  await db.batch([
    db.prepare('DELETE FROM console_sessions WHERE expires_at <= ? OR hash = ?').bind(now, rowOf(c)),
    db
      .prepare('INSERT INTO console_sessions VALUES (?, ?, ?)')
      .bind(derive(secret, 'row'), encrypt(keyOf(secret), PURPOSE, text), now + LIFETIME),
  ])
  writeCookie(c, COOKIE, secret, LIFETIME)
  return derive(secret, 'form')
}

const secretOf = (c: Visit): string => readCookie(c, COOKIE) ?? ''
const rowOf = (c: Visit): string => derive(secretOf(c), 'row')

export async function readSession(c: Visit): Promise<{ credential: Credential; formToken: string }> {
  const { db } = await platformOf(c.env)
  const secret = secretOf(c)
  const query = db.prepare('SELECT encrypted FROM console_sessions WHERE hash = ? AND expires_at > ?')
  const encrypted = secret && (await query.bind(rowOf(c), Date.now()).first<string>('encrypted'))
  if (!encrypted) throw new Problem('unauthenticated', 'Sign in to continue.')
  const text = decrypt(keyOf(secret), PURPOSE, encrypted)
  return { credential: text.startsWith('{') ? JSON.parse(text) : text, formToken: derive(secret, 'form') }
}

export async function endSession(c: Visit): Promise<void> {
  const { db } = await platformOf(c.env)
  await db.prepare('DELETE FROM console_sessions WHERE hash = ?').bind(rowOf(c)).run()
  clearCookie(c, COOKIE)
  clearCookie(c, 'interlock_owner')
}
