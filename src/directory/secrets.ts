import type { Page } from '../api/common'
import { name as nameFormat } from '../api/common'
import type { NewSecret, SecretView } from '../api/directory'
import { isoTime } from '../base/duration'
import { Problem } from '../base/problem'
import { urlProblem } from '../base/url-guard'
import type { Paging } from '../engine/queries/paging'
import type { Platform } from '../platform'
import { commit, type SignedIn } from './change'
import { decryptStored, encrypt } from './encryption'
import { mapPage, readPage } from './paging'

interface SecretRow {
  readonly name: string
  readonly origin: string
  readonly encrypted: string
  readonly updated_at: number
}

/** The origin is part of it, so that editing the row cannot send the value somewhere else. */
const purposeOf = (tenant: string, name: string, origin: string): string => `secret/${tenant}/${name}/${origin}`

const view = ({ name, origin, updated_at }: Omit<SecretRow, 'encrypted'>): SecretView => ({
  name,
  origin,
  updated_at: isoTime(updated_at),
})

const secretRow = (db: D1Database, tenant: string, name: string): Promise<SecretRow | null> =>
  db.prepare('SELECT * FROM secrets WHERE tenant = ? AND name = ?').bind(tenant, name).first()

export async function readSecret(platform: Platform, tenant: string, name: string): Promise<NewSecret | undefined> {
  const row = await secretRow(platform.db, tenant, name)
  return row
    ? { origin: row.origin, value: decryptStored(platform, purposeOf(tenant, name, row.origin), row.encrypted) }
    : undefined
}

export function storeSecret(
  session: SignedIn,
  name: string,
  { value, origin: written }: NewSecret,
): Promise<SecretView> {
  const { db, encryptionKey, network } = session.platform
  const badName = nameFormat.safeParse(name).error?.issues[0]
  if (badName) throw new Problem('invalid', `name: ${badName.message}.`)
  const unsafe = urlProblem(written, network.allowLoopback)
  if (unsafe) throw new Problem('invalid', `origin: ${unsafe}`)
  const { origin, href } = new URL(written)
  if (href !== `${origin}/`)
    throw new Problem('invalid', `origin: give only the scheme, host and port, as in ${origin}.`)
  return commit(session, async (tenant, now) => {
    const encrypted = encrypt(encryptionKey, purposeOf(tenant.id, name, origin), value)
    const statement = db
      .prepare('INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?, ?)')
      .bind(tenant.id, name, origin, encrypted, now)
    return {
      change: { type: 'secret.stored', subject: name, detail: { origin }, statements: [statement] },
      reply: view({ name, origin, updated_at: now }),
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

type StoredSecret = SecretRow & { readonly rowid: number; readonly tenant: string }

/** Puts every tenant's secrets under the present key. Returns those that no key decrypts. */
export async function reencryptSecrets(platform: Platform): Promise<StoredSecret[]> {
  const { db, encryptionKey } = platform
  const page = db.prepare('SELECT rowid, * FROM secrets WHERE rowid > ? ORDER BY rowid LIMIT 200')
  // Not if the secret has been replaced in the meantime.
  const update = db.prepare('UPDATE secrets SET encrypted = ? WHERE rowid = ? AND encrypted = ?')
  const unreadable: StoredSecret[] = []
  for (let after = 0; ; ) {
    const { results } = await page.bind(after).all<StoredSecret>()
    if (results.length === 0) return unreadable
    const updates: D1PreparedStatement[] = []
    for (const row of results) {
      after = row.rowid
      const purpose = purposeOf(row.tenant, row.name, row.origin)
      try {
        const value = decryptStored(platform, purpose, row.encrypted)
        updates.push(update.bind(encrypt(encryptionKey, purpose, value), row.rowid, row.encrypted))
      } catch {
        unreadable.push(row)
      }
    }
    if (updates.length > 0) await db.batch(updates)
  }
}
