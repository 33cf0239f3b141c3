import type { Page } from '../api/common'
import { name as nameFormat } from '../api/common'
import type { NewSecret, OAuthClient, SecretView } from '../api/directory'
import { isoTime } from '../base/duration'
import { randomHex } from '../base/hash'
import { Problem } from '../base/problem'
import { SLACK_SECRETS } from '../base/slack'
import { urlProblem } from '../base/url-guard'
import type { Paging } from '../engine/queries/paging'
import type { Platform } from '../platform'
import { commit, type SignedIn } from './change'
import { decrypt, decryptStored, encrypt } from './encryption'
import { mapPage, readPage } from './paging'
import { unlinkingAll } from './slack-links'

interface SecretRow {
  readonly name: string
  readonly origin: string
  /** A plain value is encrypted as it is, and the other kinds as JSON. */
  readonly kind: SecretView['kind']
  readonly encrypted: string
  readonly updated_at: number
  readonly leased_until: number
}

/** A client's settings, with the access token that they last bought. */
export type OAuthSecret = OAuthClient & { readonly token?: string | undefined; readonly expiresAt?: number | undefined }

export type StoredSecret = Omit<NewSecret, 'oauth'> & { readonly oauth?: OAuthSecret | undefined }

/** The origin and the kind are part of it, so that editing the row cannot send the value somewhere else. */
const purposeOf = (tenant: string, { name, origin, kind }: Pick<SecretRow, 'name' | 'origin' | 'kind'>): string =>
  `secret/${tenant}/${name}/${origin}${kind === 'value' ? '' : ` ${kind}`}`

const view = ({ name, origin, kind, updated_at }: Omit<SecretRow, 'encrypted' | 'leased_until'>): SecretView => ({
  name,
  origin,
  kind,
  updated_at: isoTime(updated_at),
})

const secretRow = (db: D1Database, tenant: string, name: string): Promise<SecretRow | null> =>
  db.prepare('SELECT * FROM secrets WHERE tenant = ? AND name = ?').bind(tenant, name).first()

function sealed(
  { encryptionKey }: Platform,
  tenant: string,
  name: string,
  { origin, value, basic, oauth }: StoredSecret,
): Pick<SecretRow, 'kind' | 'encrypted'> {
  const kind = basic ? 'basic' : oauth ? 'oauth' : 'value'
  return {
    kind,
    encrypted: encrypt(
      encryptionKey,
      purposeOf(tenant, { name, origin, kind }),
      value ?? JSON.stringify(basic ?? oauth),
    ),
  }
}

export async function readSecret(
  platform: Platform,
  tenant: string,
  name: string,
): Promise<(StoredSecret & { ciphertext: string; leasedUntil: number }) | undefined> {
  const row = await secretRow(platform.db, tenant, name)
  if (!row) return undefined
  const { origin, kind, encrypted, leased_until } = row
  const text = decryptStored(platform, purposeOf(tenant, row), encrypted)
  return {
    origin,
    [kind]: kind === 'value' ? text : JSON.parse(text),
    ciphertext: encrypted,
    leasedUntil: leased_until,
  }
}

/** Gives the lease's id, unless the secret has changed since it was read as `ciphertext`, or another caller holds it. */
export async function leaseSecret(
  db: D1Database,
  tenant: string,
  name: string,
  ciphertext: string,
  until: number,
): Promise<string | undefined> {
  const lease = randomHex(8)
  const { meta } = await db
    .prepare(
      'UPDATE secrets SET lease = ?, leased_until = ? WHERE tenant = ? AND name = ? AND encrypted = ? AND leased_until <= ?',
    )
    .bind(lease, until, tenant, name, ciphertext, Date.now())
    .run()
  return meta.changes > 0 ? lease : undefined
}

/**
 * Stores new tokens with no receipt, since they change nobody's rights. A renewal outranks a later lease on
 * the tokens that it spent, and not an admin who has replaced the secret.
 */
export async function endLease(
  platform: Platform,
  tenant: string,
  name: string,
  lease: string,
  renewal?: { readonly from: string; readonly to: StoredSecret },
): Promise<void> {
  await platform.db
    .prepare(
      'UPDATE secrets SET encrypted = coalesce(?, encrypted), lease = NULL, leased_until = 0 WHERE tenant = ? AND name = ? AND (lease = ? OR encrypted = ?)',
    )
    .bind(
      renewal ? sealed(platform, tenant, name, renewal.to).encrypted : null,
      tenant,
      name,
      lease,
      renewal?.from ?? null,
    )
    .run()
}

export function storeSecret(session: SignedIn, name: string, secret: NewSecret): Promise<SecretView> {
  const { platform } = session
  const badName = nameFormat.safeParse(name).error?.issues[0]
  if (badName) throw new Problem('invalid', `name: ${badName.message}.`)
  for (const [field, url] of Object.entries({ origin: secret.origin, 'oauth.token_url': secret.oauth?.token_url })) {
    const unsafe = url !== undefined && urlProblem(url, platform.network.allowLoopback)
    if (unsafe) throw new Problem('invalid', `${field}: ${unsafe}`)
  }
  const { origin, href } = new URL(secret.origin)
  if (href !== `${origin}/`)
    throw new Problem('invalid', `origin: give only the scheme, host and port, as in ${origin}.`)
  return commit(session, async (tenant, now) => {
    const { kind, encrypted } = sealed(platform, tenant.id, name, { ...secret, origin })
    const statement = platform.db
      .prepare(
        'INSERT OR REPLACE INTO secrets (tenant, name, origin, kind, encrypted, updated_at) VALUES (?, ?, ?, ?, ?, ?)',
      )
      .bind(tenant.id, name, origin, kind, encrypted, now)
    const detail = { origin, kind, ...(secret.oauth && { token_url: secret.oauth.token_url }) }
    const unlinking =
      name === SLACK_SECRETS.signing && tenant.secondHuman ? await unlinkingAll(platform.db, tenant.id, now) : []
    return {
      change: { type: 'secret.stored', subject: name, detail, statements: [statement, ...unlinking] },
      reply: view({ name, origin, kind, updated_at: now }),
    }
  })
}

export async function listSecrets({ platform, tenant }: SignedIn, paging: Paging): Promise<Page<SecretView>> {
  const query = platform.db.prepare(
    "SELECT * FROM secrets WHERE tenant = ? AND name > coalesce(?, '') ORDER BY name LIMIT ?",
  )
  return mapPage(await readPage<SecretRow>(query, [tenant.id], paging, ({ name }) => name), view)
}

export async function removeSecret(session: SignedIn, name: string): Promise<void> {
  const { db } = session.platform
  // Refused only after the commit, so that a retry still tells the objects.
  const removed = await commit(session, async (tenant) => {
    if (!(await secretRow(db, tenant.id, name))) return { reply: false }
    const statement = db.prepare('DELETE FROM secrets WHERE tenant = ? AND name = ?').bind(tenant.id, name)
    return { change: { type: 'secret.removed', subject: name, statements: [statement] }, reply: true }
  })
  if (!removed) throw new Problem('not-found', 'There is no such secret.')
}

type AnyRow = SecretRow & { readonly rowid: number; readonly tenant: string }

/** Pages that one call rewrites, to stay within its queries. The next call passes over them. */
const PAGES_REWRITTEN = 100

/** Puts secrets under the present key. Gives those that no key decrypts, and whether any others are left. */
export async function reencryptSecrets(platform: Platform): Promise<{ unreadable: AnyRow[]; more: boolean }> {
  const { db, encryptionKey } = platform
  const page = db.prepare('SELECT rowid, * FROM secrets WHERE rowid > ? ORDER BY rowid LIMIT 1000')
  // Not if the secret has been replaced in the meantime.
  const update = db.prepare('UPDATE secrets SET encrypted = ? WHERE rowid = ? AND encrypted = ?')
  const unreadable: AnyRow[] = []
  for (let [after, rewritten] = [0, 0]; rewritten < PAGES_REWRITTEN; ) {
    const { results } = await page.bind(after).all<AnyRow>()
    if (results.length === 0) return { unreadable, more: false }
    const updates: D1PreparedStatement[] = []
    for (const row of results) {
      after = row.rowid
      const purpose = purposeOf(row.tenant, row)
      if (opened(encryptionKey, purpose, row) !== undefined) continue
      const value = opened(platform.previousEncryptionKey ?? encryptionKey, purpose, row)
      if (value === undefined) unreadable.push(row)
      else updates.push(update.bind(encrypt(encryptionKey, purpose, value), row.rowid, row.encrypted))
    }
    if (updates.length === 0) continue
    await db.batch(updates)
    rewritten++
  }
  return { unreadable, more: true }
}

function opened(key: Buffer, purpose: string, { encrypted }: SecretRow): string | undefined {
  try {
    return decrypt(key, purpose, encrypted)
  } catch {
    return undefined
  }
}
