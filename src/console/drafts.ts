import { DAY, HOUR } from '../base/duration'
import { randomHex, sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { decrypt, decryptStored, encrypt } from '../directory/encryption'
import { platformOf } from '../service/platform'
import type { Visit } from './context'
import { readCookie, writeCookie } from './cookies'
import type { Sent } from './ui/sent'

// A form that is sent after its session has ended waits here while its owner signs in. It is then shown, never sent.

const LIFETIME = HOUR
const KEPT_PER_PERSON = 5
const [OWNER, DRAFT] = ['console owner', 'console draft']

/** Who last signed in with this browser. It outlasts their session, and gives no right but to leave them a draft. */
interface Owner {
  readonly tenant: string
  readonly id: string
}

export async function rememberOwner(c: Visit, owner: Owner): Promise<void> {
  const { encryptionKey } = await platformOf(c.env)
  writeCookie(c, 'interlock_owner', encrypt(encryptionKey, OWNER, JSON.stringify(owner)), 30 * DAY)
}

export async function ownerOf(c: Visit): Promise<Owner | undefined> {
  const platform = await platformOf(c.env)
  try {
    return JSON.parse(decryptStored(platform, OWNER, readCookie(c, 'interlock_owner') ?? ''))
  } catch {
    return undefined
  }
}

const keyOf = (secret: string): Buffer => Buffer.from(sha256(`key ${secret}`), 'hex')

/** Gives the secret that finds and decrypts it. */
export async function keepDraft(c: Visit, { action, values }: Sent): Promise<string | undefined> {
  const [{ db }, owner] = [await platformOf(c.env), await ownerOf(c)]
  if (!owner) return undefined
  const [secret, now] = [randomHex(16), Date.now()]
  const encrypted = encrypt(keyOf(secret), DRAFT, JSON.stringify({ action, values }))
  await db.batch([
    db
      .prepare('INSERT INTO console_drafts VALUES (?, ?, ?, ?, ?)')
      .bind(sha256(secret), owner.tenant, owner.id, now + LIFETIME, encrypted),
    db
      .prepare(
        `DELETE FROM console_drafts WHERE expires_at <= ? OR hash IN (
           SELECT hash FROM console_drafts WHERE tenant = ? AND principal = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
      )
      .bind(now, owner.tenant, owner.id, KEPT_PER_PERSON),
  ])
  return secret
}

export async function readDraft(c: Visit, secret: string): Promise<Sent | undefined> {
  const { visitor, viewer } = c.var
  const encrypted = await visitor.platform.db
    .prepare('SELECT encrypted FROM console_drafts WHERE hash = ? AND tenant = ? AND principal = ? AND expires_at > ?')
    .bind(sha256(secret), viewer.tenant.id, viewer.me.id, Date.now())
    .first<string>('encrypted')
  if (!encrypted) return undefined
  const problem = new Problem(
    'unauthenticated',
    'Your session had ended, so nothing was sent. Check this and send it again.',
  )
  return { ...JSON.parse(decrypt(keyOf(secret), DRAFT, encrypted)), problem }
}
