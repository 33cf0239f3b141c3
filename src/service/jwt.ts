import { createLocalJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify } from 'jose'
import { SECOND } from '../base/duration'
import { messageOf, Problem } from '../base/problem'
import { type IssuerRow, toIssuer } from '../directory/issuers'
import { TENANT_COLUMNS, type TenantRecord, type TenantRow, toTenant } from '../directory/records/tenant'
import type { Platform } from '../platform'
import { KEYS_LIFETIME, keysAt } from './key-sets'

export interface VerifiedToken {
  readonly tenant: TenantRecord
  /** The id of the trusted issuer. */
  readonly issuer: string
  readonly principal: string
  readonly environment: string | null
  /** When it must be verified again. */
  readonly expiresAt: number
}

/** How many seconds an issuer's clock may be ahead or behind. */
const CLOCK_TOLERANCE = 60

const refused = (cause: string): Problem => new Problem('unauthenticated', `The token was refused: ${cause}.`)

export async function verifyToken(platform: Platform, token: string): Promise<VerifiedToken> {
  const { iss, aud, kid } = peek(token)
  const { results } = await platform.db
    .prepare(
      `SELECT issuers.id, settings, ${TENANT_COLUMNS} FROM issuers JOIN tenants ON tenants.id = issuers.tenant
       WHERE issuer = ? AND audience IN (SELECT value FROM json_each(?)) ORDER BY issuers.rowid LIMIT 2`,
    )
    .bind(String(iss), JSON.stringify([aud].flat()))
    .all<IssuerRow & TenantRow>()
  const [row, other] = results
  if (!row) throw refused('no tenant trusts its issuer and audience')
  const { issuer, audience, algorithms, jwks, jwks_url = '', subjects, environment = null } = toIssuer(row)
  // By trusting a token's other audience, a tenant must be able neither to block it nor to take it over.
  if (other && audience !== [aud].flat()[0]) throw refused('its audiences match more than one trusted issuer')

  const keys = createLocalJWKSet(jwks ?? (await keysAt(jwks_url, kid, platform.network)))
  const { payload } = await jwtVerify(token, keys, {
    issuer,
    audience,
    algorithms,
    clockTolerance: CLOCK_TOLERANCE,
    requiredClaims: ['exp', 'sub'],
  }).catch((error: unknown) => {
    throw refused(messageOf(error))
  })
  const { sub, exp = 0 } = payload
  if (typeof sub !== 'string' || !sub.trim()) throw refused('its subject is empty, or is not text')
  const principal = Object.hasOwn(subjects, sub) ? subjects[sub] : undefined
  if (!principal) throw refused('its subject is mapped to no principal')
  return {
    tenant: toTenant(row),
    issuer: row.id,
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
