import { create } from '../log/archive'

/** A row of D1's `policies`. R2 keeps it too, because runs still name the policy after D1 has been restored. */
export interface PolicyCopy {
  readonly v: 1
  readonly version: number
  readonly author: string
  readonly submitted_at: number
  readonly findings: string
  readonly document: string
  readonly source: string
}

const keyOf = (tenant: string, hash: string): string => `policies/${tenant}/${hash}.json`

export async function copyPolicy(db: D1Database, bucket: R2Bucket, tenant: string, hash: string): Promise<void> {
  const row = await db.prepare('SELECT * FROM policies WHERE tenant = ? AND hash = ?').bind(tenant, hash).first()
  const key = keyOf(tenant, hash)
  if (!(await create(bucket, key, JSON.stringify({ v: 1, ...row }))) && !(await bucket.head(key)))
    throw new Error(`R2 did not take a copy of the policy ${hash}`)
}

export async function readPolicyCopy(bucket: R2Bucket, tenant: string, hash: string): Promise<PolicyCopy | undefined> {
  return (await bucket.get(keyOf(tenant, hash)))?.json<PolicyCopy>()
}
