import { createLocalJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify } from 'jose'
import type { IssuerView } from '../api/directory'
import { SECOND } from '../base/duration'
import { messageOf, Problem } from '../base/problem'
import { type IssuerRow, toIssuer } from '../directory/issuers'
import { admitMember, tokenRefused as refused, type Sighting } from '../directory/members'
import { readTenant, TENANT_COLUMNS, type TenantRecord, type TenantRow, toTenant } from '../directory/records/tenant'
import type { Platform } from '../platform'
import { GUARD } from '../receipts/format'
import { KEYS_LIFETIME, keysAt } from './key-sets'
import { isMcpUrl, issuersOf, type McpResource } from './mcp-resource'
import { announcer } from './streams'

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

export const UNTRUSTED = 'no tenant trusts its issuer and audience'

/** OpenID Connect's limit. */
const LONGEST_SUBJECT = 255

/** A token for the API, which signs in as the principal that its subject is mapped to, or as a member. */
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
  if (!row) throw refused(UNTRUSTED)
  const entry = toIssuer(row)
  const { audience } = entry
  // By trusting a token's other audience, a tenant must be able neither to block it nor to take it over.
  if (other && audience !== [aud].flat()[0]) throw refused('its audiences match more than one trusted issuer')
  // An MCP client holds this token, and with it must not get the rights of the person who signed in.
  if ([aud].flat().some((each) => isMcpUrl(String(each)))) throw refused('it is for an MCP URL')

  const { sighting, ...verified } = await verifyWith(platform, token, entry, audience)
  const principal = await principalFor(platform, row.tenant, entry, sighting)
  // Admitting a member may have moved the tenant's epoch.
  const tenant = (entry.groups && (await readTenant(platform.db, row.tenant))) ?? toTenant(row)
  return { ...verified, tenant, principal }
}

/** An ID token that the issuer has just handed to the guard. Gives its subject, who can then sign in. */
export async function verifyIdToken(
  platform: Platform,
  token: string,
  tenant: string,
  entry: IssuerView,
): Promise<string> {
  const { sighting } = await verifyWith(platform, token, entry, entry.client?.id ?? entry.audience)
  await principalFor(platform, tenant, entry, { ...sighting, issuedAt: Date.now() })
  return sighting.sub
}

export const mappedTo = ({ subjects = {} }: IssuerView, sub: string): string | undefined =>
  Object.hasOwn(subjects, sub) ? subjects[sub] : undefined

async function principalFor(platform: Platform, tenant: string, entry: IssuerView, token: Sighting): Promise<string> {
  const [{ sub, claims }, { groups }] = [token, entry]
  const mapped = mappedTo(entry, sub)
  if (mapped) return mapped
  if (!groups) throw refused('its subject is mapped to no principal')
  requireStorable(sub)
  if (claims.iat === undefined) throw refused('it has no "iat" to say when its groups were read')
  // How RFC 9068, Auth0 and Entra mark a token that a program got for itself. Members are humans, who can approve.
  if (sub === claims.client_id || claims.gty === 'client-credentials' || claims.idtyp === 'app')
    throw refused("it is a program's, and groups admit only people")
  const principal = { id: GUARD.principal, kind: GUARD.principal_kind }
  const guard = { platform, tenant: { id: tenant }, announce: announcer(platform), principal }
  return admitMember(guard, { ...entry, groups }, token)
}

function requireStorable(sub: string): void {
  if (sub.length > LONGEST_SUBJECT || !sub.isWellFormed())
    throw refused(`its subject is not text of up to ${LONGEST_SUBJECT} characters`)
}

/** A token for a fixed MCP URL, which acts as its issuer's agent. */
export async function verifyMcpToken(platform: Platform, token: string, resource: McpResource): Promise<VerifiedToken> {
  const { iss } = peek(token)
  const trusted = (await issuersOf(platform.db, resource)).find(({ entry }) => entry.issuer === iss)
  if (!trusted?.entry.mcp) throw refused('this URL does not trust its issuer')
  const { sighting, ...verified } = await verifyWith(platform, token, trusted.entry, resource.url)
  requireStorable(sighting.sub)
  return { ...verified, tenant: trusted.tenant, principal: trusted.entry.mcp.agent, user: sighting.sub }
}

async function verifyWith(
  { network }: Platform,
  token: string,
  { id, issuer, algorithms, jwks, jwks_url = '', environment }: IssuerView,
  audience: string,
): Promise<Pick<VerifiedToken, 'issuer' | 'environment' | 'expiresAt'> & { sighting: Sighting }> {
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
  const { sub, exp = 0, iat = 0 } = payload
  if (typeof sub !== 'string' || !sub.trim()) throw refused('its subject is empty, or is not text')
  const expiresAt = Math.min(exp * SECOND, Date.now() + KEYS_LIFETIME)
  const sighting = { sub, claims: payload, issuedAt: Math.min(iat * SECOND, Date.now()) }
  return { sighting, issuer: id, environment: environment ?? null, expiresAt }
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
