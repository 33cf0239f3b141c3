import type { KeyView } from '../api/directory'
import { DAY } from '../base/duration'
import { randomHex } from '../base/hash'
import { Problem } from '../base/problem'
import { type Caller, ISSUER_PREFIX, SLACK_PREFIX } from '../engine/directory'
import { commit, type SignedIn } from './change'
import { type KeyRow, keyRow, viewKey } from './keys'
import { revocationOf } from './lineage'

// A link is a key with no secret: Slack's signature presents it. So it is listed, revoked and recovered as keys are.
// Only its holder makes one, so that nobody can put their own Slack account behind another person's name.

/** In place of a key's hash. No token hashes to this. */
const lookupOf = (tenant: string, user: string): string => `slack/${tenant}/${user}`

/** Who a Slack user's click counts as. */
export function linkOf(db: D1Database, tenant: string, user: string): Promise<(Caller & { key: string }) | null> {
  return db
    .prepare(
      `SELECT principal AS id, keys.id AS key, environment FROM keys JOIN rotations ON successor = keys.id
       JOIN principals ON principals.tenant = keys.tenant AND principals.id = principal
       WHERE hash = ? AND revoked_at IS NULL AND coalesce(expires_at > ?, 1) AND status != 'revoked' AND made_with NOT IN (
         SELECT id FROM withdrawn_issuers WHERE tenant = keys.tenant AND principal = keys.principal)`,
    )
    .bind(lookupOf(tenant, user), Date.now())
    .first()
}

export async function linkSlack(session: SignedIn, user: string): Promise<KeyView> {
  const { platform, principal, caller } = session
  const { db } = platform
  const id = await commit(session, async (tenant, now) => {
    const existing = await linkOf(db, tenant.id, user)
    if (existing?.id === principal.id) return { reply: existing.key }
    if (existing)
      throw new Problem('already-exists', `This Slack user is linked to ${existing.id}. An admin can revoke that link.`)
    const [id, lookup] = [SLACK_PREFIX + randomHex(10), lookupOf(tenant.id, user)]
    // Nothing tells the guard that a provider has disabled someone. A group's member loses their roles instead.
    const lapsesAt = caller.key?.startsWith(ISSUER_PREFIX) && !principal.rolesUntil ? now + 7 * DAY : null
    const statements = [
      db.prepare("UPDATE keys SET hash = hash || '/' || id WHERE hash = ?").bind(lookup),
      // It gains nothing over the credential that made it, and is revoked with that.
      db
        .prepare(
          'INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, coalesce((SELECT expires_at FROM keys WHERE id = ?), ?), NULL, NULL)',
        )
        .bind(lookup, id, tenant.id, principal.id, caller.environment, now, caller.key, lapsesAt),
      db.prepare('INSERT INTO rotations VALUES (?1, ?2, ?2, ?3, ?4, NULL)').bind(tenant.id, id, caller.key, now),
    ]
    const detail = { principal: principal.id, slack: user }
    return { change: { type: 'key.created', subject: id, detail, statements }, reply: id }
  })
  return viewKey(await keyRow(session, id))
}

/** Whoever chooses the signing secret can forge clicks, so under `second_human` each person must agree to a new one. */
export async function unlinkingAll(db: D1Database, tenant: string, now: number): Promise<D1PreparedStatement[]> {
  const query = db.prepare('SELECT id FROM keys WHERE tenant = ? AND id GLOB ? AND revoked_at IS NULL')
  const { results } = await query.bind(tenant, `${SLACK_PREFIX}*`).all<Pick<KeyRow, 'id'>>()
  return revocationOf(
    db,
    tenant,
    results.map(({ id }) => id),
    now,
  )
}
