import type { CreatedKey, Rotation } from '../api/directory'
import { HOUR, isoTime, parseDuration, SECOND } from '../base/duration'
import { Problem } from '../base/problem'
import { SLACK_PREFIX } from '../engine/directory'
import { type Author, type Change, commit, type SignedIn } from './change'
import { currentKey, isActive, type KeyRow, keyRow, mintKey } from './keys'
import { checkNewCredential, commitOrHold } from './second-admin'

// Together these bound how many working keys a stolen one can become.
const LONGEST_OWN_GRACE = '24h'
const OWN_ROTATIONS_AN_HOUR = 10

/** The new key has the old one's environment and expiry, so rotating never gains anything. */
export async function rotateKey(session: SignedIn, id: string, rotation: Rotation): Promise<CreatedKey> {
  const { platform, principal, caller } = session
  const { db } = platform
  const { principal: holder } = await keyRow(session, id)
  if (id.startsWith(SLACK_PREFIX))
    throw new Problem('invalid', 'A link to Slack has no secret to rotate. Revoke it instead.')
  const [itself, own] = [id === caller.key, holder === principal.id]
  const grace = parseDuration(rotation.grace ?? '0s')
  // Checked before the commit, which answers a retry from its record and would show the new key to a sibling key.
  if (!itself && !principal.roles.includes('admin'))
    throw new Problem('forbidden', 'Only an admin, or the key itself, may rotate it.')
  if (itself && grace > parseDuration(LONGEST_OWN_GRACE))
    throw new Problem('invalid', `grace: a key that rotates itself has at most ${LONGEST_OWN_GRACE}.`)
  if (rotation.until_used && !own) throw new Problem('invalid', 'until_used is for a key of your own.')

  const intent = { type: 'key.rotated', principal: holder, key: id, terms: rotation } as const
  const successor = await commitOrHold(session, intent, async (tenant, now) => {
    const old = await keyRow(session, id)
    if (!isActive(old) || old.rotated_at)
      throw new Problem('wrong-status', 'The key has expired, or been revoked or rotated.')
    const waiting = await pendingRotation(db, id)
    if (waiting && isActive(await keyRow(session, waiting.predecessor)))
      throw new Problem('wrong-status', `This key has not been used yet. Rotate ${waiting.predecessor} again instead.`)
    if (itself) await limitRate(db, id, now)

    const minted = mintKey(db, tenant.id, holder, { environment: old.environment, expiresAt: old.expires_at }, now)
    const next = minted.view.id
    const statements = [
      // An earlier successor was never used, so its reply is taken to be lost.
      db
        .prepare('UPDATE keys SET expires_at = ? WHERE id IN (SELECT successor FROM rotations WHERE predecessor = ?)')
        .bind(now, id),
      minted.statement,
      db
        .prepare('INSERT INTO rotations VALUES (?, ?, ?, ?, ?, ?)')
        .bind(tenant.id, next, id, own ? caller.key : null, now, rotation.until_used ? now + grace : null),
    ]
    const change: Change = rotation.until_used
      ? { type: 'key.created', subject: next, detail: { principal: holder, predecessor: id } }
      : retirement(db, old, next, now + grace, now)
    return {
      change: { ...change, statements: [...statements, ...(change.statements ?? [])] },
      reply: minted.view,
      empowers: await checkNewCredential(session, holder),
    }
  })
  return currentKey(session, successor)
}

/** Ends the key that was to work until `successor` had been used. */
export async function completeRotation(author: Author, successor: string): Promise<void> {
  const { db } = author.platform
  await commit(author, async (_, now) => {
    const waiting = await pendingRotation(db, successor)
    if (!waiting || !isActive(await keyRow(author, successor))) return { reply: null }
    const old = await keyRow(author, waiting.predecessor)
    return { change: retirement(db, old, successor, Math.max(waiting.grace_until, now), now), reply: null }
  })
}

const pendingRotation = (
  db: D1Database,
  successor: string,
): Promise<{ predecessor: string; grace_until: number } | null> =>
  db.prepare('SELECT * FROM rotations WHERE successor = ? AND grace_until IS NOT NULL').bind(successor).first()

function retirement(db: D1Database, old: KeyRow, successor: string, graceUntil: number, now: number): Change {
  const expiresAt = Math.min(old.expires_at ?? Infinity, graceUntil)
  return {
    type: 'key.rotated',
    subject: old.id,
    detail: { principal: old.principal, successor, expires_at: isoTime(expiresAt) },
    statements: [
      db.prepare('UPDATE keys SET expires_at = ?, rotated_at = ? WHERE id = ?').bind(expiresAt, now, old.id),
      db.prepare('UPDATE rotations SET grace_until = NULL WHERE successor = ?').bind(successor),
    ],
  }
}

/** Counted along the key's own line, so that a principal's many keys can all rotate at one time. */
async function limitRate(db: D1Database, key: string, now: number): Promise<void> {
  const recent = await db
    .prepare(
      `WITH RECURSIVE line(id) AS (
         SELECT ?1 UNION SELECT predecessor FROM rotations JOIN line ON successor = line.id WHERE made_at > ?2)
       SELECT count(*) AS count, min(made_at) AS first FROM rotations WHERE made_with IN line AND made_with = predecessor AND made_at > ?2`,
    )
    .bind(key, now - HOUR)
    .first<{ count: number; first: number }>()
  if (!recent || recent.count < OWN_ROTATIONS_AN_HOUR) return
  throw new Problem(
    'rate-limited',
    `A key and its successors may rotate themselves ${OWN_ROTATIONS_AN_HOUR} times an hour.`,
    {
      retry_after: Math.ceil((recent.first + HOUR - now) / SECOND),
    },
  )
}
