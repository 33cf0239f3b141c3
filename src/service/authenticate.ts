import { Cache } from '../base/cache'
import { sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { KEY_PREFIX } from '../directory/keys'
import { PRINCIPAL_COLUMNS, type PrincipalRow, readPrincipal, toPrincipal } from '../directory/records/principal'
import { readTenant, TENANT_COLUMNS, type TenantRow, toTenant } from '../directory/records/tenant'
import { completeRotation } from '../directory/rotation'
import { type Caller, isRevoked } from '../engine/directory'
import type { Platform } from '../platform'
import { verifyMcpToken, verifyToken } from './jwt'
import type { McpResource } from './mcp-resource'
import type { Session } from './session'
import { announcer } from './streams'

export type Authenticated = Pick<Session, 'tenant' | 'principal' | 'caller' | 'expiresAt' | 'fresh'>

type Credential = Omit<Authenticated, 'fresh'>

/** Someone whom the guard has identified by other means than a bearer token. Nothing that a caller sends is one. */
export interface Vouched {
  readonly tenant: string
  readonly caller: Caller
}

/** Each entry carries the epoch it was read under. A stream's object refuses an old one, so none can outlive a change. */
const credentials = new Cache<Credential>(4_000_000)

/** With `cached`, the result is only a claim, good for a call that a stream's object will check. */
export async function authenticate(
  platform: Platform,
  token: string | Vouched,
  cached: boolean,
  resource?: McpResource,
): Promise<Authenticated> {
  if (typeof token !== 'string') return readVouched(platform, token)
  const hash = sha256(token)
  // What a token is good for depends on where it is shown.
  const id = hash + (resource?.url ?? '')
  const known = cached ? credentials.get(id) : undefined
  if (known && Math.min(known.expiresAt, known.principal.rolesUntil ?? Infinity) > Date.now())
    return { ...known, fresh: false }
  credentials.delete(id)
  const credential = token.startsWith(KEY_PREFIX)
    ? await readKey(platform, hash)
    : await readToken(platform, token, resource)
  if (resource && credential.tenant.id !== resource.tenant)
    throw new Problem('unauthenticated', 'This key belongs to another tenant.')
  if (credential.principal.status === 'revoked')
    throw new Problem('unauthenticated', 'This principal has been revoked.')
  return { ...credentials.set(id, credential, JSON.stringify(credential).length), fresh: true }
}

async function readVouched({ db }: Platform, { tenant: id, caller }: Vouched): Promise<Authenticated> {
  // In this order, so that the principal is no older than the epoch.
  const tenant = await readTenant(db, id)
  const principal = await readPrincipal(db, id, caller.id)
  if (!tenant || !principal || isRevoked(principal, caller.key))
    throw new Problem('unauthenticated', 'This principal, or its credential, has been revoked.')
  return { tenant, principal, caller, fresh: true, expiresAt: Date.now() }
}

interface KeyColumns {
  readonly key: string
  readonly environment: string | null
  readonly expires_at: number | null
  readonly grace_until: number | null
}

async function readKey(platform: Platform, hash: string): Promise<Credential> {
  const row = await platform.db
    .prepare(
      `SELECT keys.id AS key, environment, expires_at, grace_until, ${TENANT_COLUMNS}, ${PRINCIPAL_COLUMNS} FROM keys
       JOIN principals ON principals.tenant = keys.tenant AND principals.id = keys.principal
       LEFT JOIN rotations ON successor = keys.id
       JOIN tenants ON tenants.id = keys.tenant WHERE hash = ? AND revoked_at IS NULL`,
    )
    .bind(hash)
    .first<KeyColumns & TenantRow & PrincipalRow>()
  if (!row) throw new Problem('unauthenticated', 'This key is unknown, or has been revoked.')
  const { id, key, environment, expires_at } = row
  const expiresAt = expires_at ?? Number.MAX_SAFE_INTEGER
  if (expiresAt <= Date.now()) throw new Problem('unauthenticated', 'This key has expired.')
  const credential = { tenant: toTenant(row), principal: toPrincipal(row), caller: { id, key, environment }, expiresAt }
  if (row.grace_until === null || row.status === 'revoked') return credential
  await completeRotation({ platform, ...credential, announce: announcer(platform) }, key)
  return readKey(platform, hash)
}

async function readToken(platform: Platform, token: string, resource?: McpResource): Promise<Credential> {
  const verified = await (resource ? verifyMcpToken(platform, token, resource) : verifyToken(platform, token))
  const { tenant, issuer, principal: id, environment, user, expiresAt } = verified
  const principal = await readPrincipal(platform.db, tenant.id, id)
  if (!principal) throw new Problem('unauthenticated', "The token's subject is mapped to no principal.")
  return { tenant, principal, caller: { id, key: issuer, environment, ...(user !== undefined && { user }) }, expiresAt }
}
