import { type Groups, regrouping } from './groups'

// A credential is a key or an issuer. Whoever stole one may have rotated a key with it, before or after using it, so a
// revocation follows rotations both ways.

const idsOf = async (query: D1PreparedStatement): Promise<string[]> =>
  (await query.all<{ id: string }>()).results.map(({ id }) => id)

/** The keys that rotations with `credential` gave its own principal, those that they gave in turn, and so on. */
export function successorsOf(db: D1Database, credential: string): Promise<string[]> {
  const query = `WITH RECURSIVE line(id) AS (
    SELECT ?1 UNION SELECT successor FROM rotations JOIN line ON made_with = line.id) SELECT id FROM line WHERE id != ?1`
  return idsOf(db.prepare(query).bind(credential))
}

/** The key that `key` replaced, the one before that, and so on. */
function predecessorsOf(db: D1Database, key: string): Promise<string[]> {
  const query = `WITH RECURSIVE line(id) AS (
    SELECT ?1 UNION SELECT predecessor FROM rotations JOIN line ON successor = line.id WHERE grace_until IS NULL)
    SELECT id FROM line WHERE id != ?1`
  return idsOf(db.prepare(query).bind(key))
}

const linksMadeWith = (db: D1Database, credential: string): Promise<string[]> =>
  idsOf(
    db
      .prepare('SELECT successor AS id FROM rotations WHERE made_with = ? AND successor = predecessor')
      .bind(credential),
  )

/** The live keys to revoke with `credential`. If `asker` is one of its successors, those are spared, but not its links to Slack. */
export async function keysEndingWith(db: D1Database, credential: string, asker?: string | null): Promise<string[]> {
  const [successors, predecessors] = await Promise.all([successorsOf(db, credential), predecessorsOf(db, credential)])
  const spares = asker && successors.includes(asker)
  const line = [credential, ...predecessors, ...(spares ? await linksMadeWith(db, credential) : successors)]
  const query = 'SELECT id FROM keys WHERE id IN (SELECT value FROM json_each(?)) AND revoked_at IS NULL'
  return idsOf(db.prepare(query).bind(JSON.stringify(line)))
}

/** Revokes keys, and the grants given with them. A grant that names no key could have been given with any of its issuer's. */
export const revocationOf = (
  db: D1Database,
  tenant: string,
  keys: readonly string[],
  now: number,
): D1PreparedStatement[] =>
  [
    'UPDATE keys SET revoked_at = ?1 WHERE id IN (SELECT value FROM json_each(?3)) AND +tenant = ?2',
    `UPDATE grants SET revoked_at = ?1 WHERE tenant = ?2 AND revoked_at IS NULL AND expires_at > ?1 AND EXISTS (
       SELECT 1 FROM keys WHERE keys.id IN (SELECT value FROM json_each(?3))
         AND keys.principal = terms ->> 'issuer' AND keys.id = coalesce(terms ->> 'key', keys.id))`,
  ].map((sql) => db.prepare(sql).bind(now, tenant, JSON.stringify(keys)))

/** Ends what an issuer's tokens did, for each principal that it maps now and that neither `kept` nor `groups` keeps. */
export const withdrawalOf = (
  db: D1Database,
  tenant: string,
  issuer: string,
  kept: readonly string[],
  now: number,
  groups?: Groups,
): D1PreparedStatement[] => [
  ...regrouping(db, tenant, issuer, groups, now),
  db
    .prepare(
      `INSERT OR REPLACE INTO withdrawn_issuers SELECT tenant, subject.value, issuers.id, ?1
       FROM issuers, json_tree(settings) AS subject WHERE tenant = ?2 AND issuers.id = ?3
         AND (subject.path = '$.subjects' OR subject.fullkey = '$.mcp.agent')`,
    )
    .bind(now, tenant, issuer),
  db
    .prepare(
      'DELETE FROM withdrawn_issuers WHERE tenant = ? AND id = ? AND principal IN (SELECT value FROM json_each(?))',
    )
    .bind(tenant, issuer, JSON.stringify(kept)),
  db
    .prepare(
      `UPDATE grants SET revoked_at = ?1 WHERE tenant = ?2 AND revoked_at IS NULL AND expires_at > ?1
       AND coalesce(terms ->> 'key', ?3) = ?3
       AND terms ->> 'issuer' IN (SELECT principal FROM withdrawn_issuers WHERE tenant = ?2 AND id = ?3)`,
    )
    .bind(now, tenant, issuer),
]
