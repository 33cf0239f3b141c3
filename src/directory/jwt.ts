import { createLocalJWKSet, decodeJwt, decodeProtectedHeader, type JSONWebKeySet, jwtVerify } from 'jose'
import type { IssuerView } from '../api/directory'
import { Cache } from '../base/cache'
import { MINUTE, SECOND } from '../base/duration'
import { messageOf, Problem } from '../base/problem'
import { boundedFetch } from '../connectors/request'
import type { Platform } from '../platform'
import { type IssuerRow, toIssuer } from './issuers'
import { TENANT_COLUMNS, type TenantRecord, type TenantRow, toTenant } from './records'

export interface VerifiedToken {
  readonly tenant: TenantRecord
  readonly principal: string
  readonly environment: string | null
  /** When it must be verified again. */
  readonly expiresAt: number
}

const KEYS_LIFETIME = 5 * MINUTE
/** A token with an unknown `kid` costs its sender nothing, so it must not cost the issuer a request each time. */
const REFETCH_AFTER = 10 * SECOND
const MAX_JWKS_BYTES = 64 * 1024

const refused = (cause: string): Problem => new Problem('unauthenticated', `The token was refused: ${cause}.`)

export async function verifyToken(platform: Platform, token: string): Promise<VerifiedToken> {
  const { iss, aud, kid } = peek(token)
  const { results } = await platform.db
    .prepare(
      `SELECT issuers.id, settings, ${TENANT_COLUMNS} FROM issuers JOIN tenants ON tenants.id = issuers.tenant
       WHERE issuer = ? AND audience IN (SELECT value FROM json_each(?)) LIMIT 2`,
    )
    .bind(String(iss), JSON.stringify([aud].flat()))
    .all<IssuerRow & TenantRow>()
  const [row, other] = results
  if (!row) throw refused('no tenant trusts its issuer and audience')
  if (other) throw refused('its audiences match more than one trusted issuer')

  const trusted = toIssuer(row)
  const { issuer, audience, algorithms, subjects, environment = null } = trusted
  const keys = createLocalJWKSet(await keysOf(platform, trusted, kid))
  const { payload } = await jwtVerify(token, keys, {
    issuer,
    audience,
    algorithms,
    requiredClaims: ['exp', 'sub'],
  }).catch((error: unknown) => {
    throw refused(messageOf(error))
  })
  const { sub = '', exp = 0 } = payload
  const principal = Object.hasOwn(subjects, sub) ? subjects[sub] : undefined
  if (!principal) throw refused('its subject is mapped to no principal')
  return {
    tenant: toTenant(row),
    principal,
    environment,
    expiresAt: Math.min(exp * SECOND, Date.now() + KEYS_LIFETIME),
  }
}

/** Unverified claims, used only to find the keys that must verify them. */
function peek(token: string): { iss: unknown; aud: unknown; kid: unknown } {
  try {
    const { iss, aud } = decodeJwt(token)
    return { iss: typeof iss === 'string' ? iss : '', aud, kid: decodeProtectedHeader(token).kid }
  } catch {
    throw new Problem('unauthenticated', 'The credential is neither an API key nor a JWT.')
  }
}

// Plain values: jose's own remote set shares a pending fetch between requests, and bypasses the URL guard.
const fetched = new Cache<{ readonly set: JSONWebKeySet; readonly at: number }>(32 * MAX_JWKS_BYTES)

async function keysOf(
  { network }: Platform,
  { jwks, jwks_url: url = '' }: IssuerView,
  kid: unknown,
): Promise<JSONWebKeySet> {
  if (jwks) return jwks
  const cached = fetched.get(url)
  const lifetime = cached?.set.keys.some((key) => key.kid === kid) ? KEYS_LIFETIME : REFETCH_AFTER
  if (cached && Date.now() < cached.at + lifetime) return cached.set
  try {
    const { status, text } = await boundedFetch(url, {}, { ...network, timeout: 5 * SECOND, maxBytes: MAX_JWKS_BYTES })
    if (status !== 200) throw new Error(`it answered ${status}`)
    const set: JSONWebKeySet = JSON.parse(text)
    createLocalJWKSet(set)
    return fetched.set(url, { set, at: Date.now() }, text.length).set
  } catch {
    throw new Problem('unavailable', "The token's issuer did not give a usable key set.")
  }
}
