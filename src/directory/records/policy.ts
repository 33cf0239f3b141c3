import { Cache } from '../../base/cache'
import { Policy } from '../../policy/compile'
import { policyFormat } from '../../policy/format'

/** A version never changes, so no epoch applies. Weighed in characters of JSON; compiled, it is some tens of times that. */
const policies = new Cache<Policy>(1_000_000)

export const cachedPolicy = (tenant: string, version: number): Policy | undefined =>
  policies.get(`${tenant}/${version}`)

export async function readPolicy(db: D1Database, tenant: string, version: number | null): Promise<Policy | undefined> {
  if (version === null) return undefined
  const cached = cachedPolicy(tenant, version)
  if (cached) return cached
  const row = await db
    .prepare('SELECT hash, document FROM policies WHERE tenant = ? AND version = ?')
    .bind(tenant, version)
    .first<{ hash: string; document: string }>()
  if (!row) return undefined
  const document = JSON.parse(row.document)
  // After a deploy an object can run older code for minutes, and must not skip a key that it does not know.
  if (!policyFormat.safeParse(document).success) throw new Error(`this release cannot enforce the policy ${row.hash}`)
  return policies.set(`${tenant}/${version}`, new Policy(document, row.hash), row.document.length)
}
