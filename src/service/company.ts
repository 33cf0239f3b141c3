import type { IssuerView } from '../api/directory'
import { messageOf, Problem } from '../base/problem'
import { type Attempt, authorizationUrl, type OidcClient, redeem } from '../connectors/oidc'
import { type IssuerRow, readIssuer, toIssuer } from '../directory/issuers'
import { readMember } from '../directory/members'
import type { Platform } from '../platform'
import type { Vouched } from './authenticate'
import { sendableSecret } from './credentials'
import { mappedTo, verifyIdToken } from './jwt'

// Signing in with a company: a trusted issuer that has a `client`.

/** A person whom an issuer has signed in. `issuer` is the id of its entry. */
export interface Employee {
  readonly issuer: string
  readonly sub: string
}

export interface CompanyAttempt extends Attempt {
  readonly issuer: string
  readonly redirectUri: string
}

/** A tenant's companies. With no tenant named, those of the only tenant that has any, or else `ambiguous`. */
export async function companiesOf({ db }: Platform, tenant: string | undefined): Promise<IssuerView[] | 'ambiguous'> {
  const { results } = await db
    .prepare(
      `SELECT * FROM issuers WHERE settings ->> 'client' IS NOT NULL AND tenant = coalesce(?, tenant)
       ORDER BY rowid LIMIT 20`,
    )
    .bind(tenant ?? null)
    .all<IssuerRow>()
  return new Set(results.map((row) => row.tenant)).size > 1 ? 'ambiguous' : results.map(toIssuer)
}

async function company(
  { db }: Platform,
  id: string,
): Promise<{ tenant: string; entry: IssuerView; client: NonNullable<IssuerView['client']> }> {
  const found = await readIssuer(db, id)
  if (!found?.entry.client) throw new Problem('unauthenticated', 'This way of signing in has been removed.')
  return { ...found, client: found.entry.client }
}

function providerFailed(error: unknown): never {
  // OAuth's code for it, such as access_denied. Its description is left out, since it could repeat a secret.
  const { error: code, status } = Object(error)
  const said = /^\w{1,64}$/.test(code ?? '') ? `it answered ${code}` : status === 401 && "it refused the guard's client"
  throw new Problem(
    'unauthenticated',
    `Your company did not sign you in: ${said || messageOf(error).replace(/\.$/, '')}.`,
  )
}

export async function startSignIn(platform: Platform, attempt: CompanyAttempt): Promise<string> {
  const { entry, client } = await company(platform, attempt.issuer)
  const us: OidcClient = { ...client, issuer: entry.issuer, redirectUri: attempt.redirectUri }
  return authorizationUrl(us, attempt, platform.network).catch(providerFailed)
}

export async function finishSignIn(
  platform: Platform,
  attempt: CompanyAttempt,
  answer: URLSearchParams,
): Promise<Employee> {
  const { tenant, entry, client } = await company(platform, attempt.issuer)
  const secret = client.secret ? await sendableSecret(platform, tenant, client.secret) : undefined
  if (client.secret && (!secret || secret.kind))
    throw new Problem('unauthenticated', `An admin must store the secret ${client.secret} again, as a value.`)
  const us = { ...client, secret, issuer: entry.issuer, redirectUri: attempt.redirectUri }
  const token = await redeem(us, attempt, answer, platform.network).catch(providerFailed)
  return { issuer: entry.id, sub: await verifyIdToken(platform, token, tenant, entry) }
}

/** Who an employee is as the issuer's entry stands now. */
export async function vouchFor(platform: Platform, { issuer, sub }: Employee): Promise<Vouched> {
  const { tenant, entry } = await company(platform, issuer)
  let id = mappedTo(entry, sub)
  if (!id && entry.groups) {
    const member = await readMember(platform.db, tenant, entry.issuer, sub)
    if (member && member.roles !== '[]' && member.roles_until > Date.now()) id = member.principal
  }
  if (!id) throw new Problem('unauthenticated', 'Sign in again.')
  return { tenant, caller: { id, key: issuer, environment: entry.environment ?? null } }
}
