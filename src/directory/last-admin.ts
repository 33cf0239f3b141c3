import { Problem } from '../base/problem'
import { SLACK_PREFIX } from '../engine/directory'

/** What a change is about to take away. */
export type Loss = { readonly principal: string } | { readonly keys: readonly string[] }

/** A tenant must keep a human admin whose key and role do not expire, since nobody else could let one back in. */
export async function requireAnotherAdmin(db: D1Database, tenant: string, loss: Loss): Promise<void> {
  const { results } = await db
    .prepare(
      `SELECT keys.principal, keys.id AS key FROM principals JOIN keys ON keys.tenant = principals.tenant AND keys.principal = principals.id
       WHERE principals.tenant = ? AND kind = 'human' AND status = 'active' AND revoked_at IS NULL AND expires_at IS NULL
         AND EXISTS (SELECT 1 FROM json_each(roles) WHERE value = 'admin')
         AND keys.id NOT GLOB '${SLACK_PREFIX}*' AND principals.id NOT IN (SELECT principal FROM members WHERE tenant = principals.tenant)`,
    )
    .bind(tenant)
    .all<{ principal: string; key: string }>()
  if (results.some(({ principal, key }) => ('keys' in loss ? !loss.keys.includes(key) : principal !== loss.principal)))
    return
  const remedy =
    'keys' in loss ? 'Add another first, or ask with the key that replaced this one.' : 'Add another first.'
  throw new Problem('last-admin', `This would leave no human admin with a key that does not expire. ${remedy}`)
}
