import { createLocalJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify } from 'jose'
import type { IssuerView } from '../api/directory'
import { SECOND } from '../base/duration'
import { messageOf, Problem } from '../base/problem'
import { type IssuerRow, toIssuer } from '../directory/issuers'
import { TENANT_COLUMNS, type TenantRecord, type TenantRow, toTenant } from '../directory/records/tenant'
import type { Platform } from '../platform'
import { KEYS_LIFETIME, keysAt } from './key-sets'
import { isMcpUrl, issuersOf, type McpResource } from './mcp-resource'

export interface VerifiedToken {
  readonly tenant: TenantRecord
  /** The id of the trusted issuer. */
  readonly issuer: string
  readonly principal: string
  readonly user?: string
  readonly environment: string | null
  /** When it must be verified again. */
  readonly expiresAt: number
}

/** How many seconds an issuer's clock may be ahead or behind. */
const CLOCK_TOLERANCE = 60

const refused = (cause: string): Problem => new Problem('unauthenticated', `The token was refused: ${cause}.`)

/** OpenID Connect's limit. */
const LONGEST_SUBJECT = 255

/** A token for the API, which signs in as the principal that its subject is mapped to. */
export async function verifyToken(platform: Platform, token: string): Promise<VerifiedToken> {
  const { iss, aud } = peek(token)
  const { results } = await platform.db
    .prepare(
      `SELECT issuers.id, settings, ${TENANT_COLUMNS} FROM issuers JOIN tenants ON tenants.id = issuers.tenant
       WHERE issuer = ? AND audience IN (SELECT value FROM json_each(?)) ORDER BY issuers.rowid LIMIT 2`,
    )
    .bind(String(iss), JSON.stringify([aud].flat()))
    .all<IssuerRow & TenantRow>()
  const [row, other] = results
  if (!row) throw refused('no tenant trusts its issuer and audience')
  const entry = toIssuer(row)
  const { audience, subjects = {}, mcp } = entry
  // By trusting a token's other audience, a tenant must be able neither to block it nor to take it over.
  if (other && audience !== [aud].flat()[0]) throw refused('its audiences match more than one trusted issuer')
  // An MCP client holds this token, and with it must not get the rights of the person who signed in.
  if (mcp && [aud].flat().some((each) => isMcpUrl(String(each)))) throw refused('it is for an MCP URL')

  const { sub, ...verified } = await verifyWith(platform, token, entry, audience)
  const principal = Object.hasOwn(subjects, sub) ? subjects[sub] : undefined
  if (!principal) throw refused('its subject is mapped to no principal')
  return { ...verified, tenant: toTenant(row), principal }
}

/** A token for a fixed MCP URL, which acts as its issuer's agent. */
export async function verifyMcpToken(platform: Platform, token: string, resource: McpResource): Promise<VerifiedToken> {
  const { iss } = peek(token)
  const trusted = (await issuersOf(platform.db, resource)).find(({ entry }) => entry.issuer === iss)
  if (!trusted?.entry.mcp) throw refused('this URL does not trust its issuer')
  const { sub, ...verified } = await verifyWith(platform, token, trusted.entry, resource.url)
  if (sub.length > LONGEST_SUBJECT || !sub.isWellFormed())
    throw refused(`its subject is not text of up to ${LONGEST_SUBJECT} characters`)
  return { ...verified, tenant: trusted.tenant, principal: trusted.entry.mcp.agent, user: sub }
}

async function verifyWith(
  { network }: Platform,
  token: string,
  { id, issuer, algorithms, jwks, jwks_url = '', environment }: IssuerView,
  audience: string,
): Promise<Pick<VerifiedToken, 'issuer' | 'environment' | 'expiresAt'> & { sub: string }> {
  const keys = createLocalJWKSet(jwks ?? (await keysAt(jwks_url, peek(token).kid, network)))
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
  const expiresAt = Math.min(exp * SECOND, Date.now() + KEYS_LIFETIME)
  return { sub, issuer: id, environment: environment ?? null, expiresAt }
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
