import { afterAll, beforeAll } from 'vitest'
import { randomHex } from '../../src/base/hash'
import { treasury } from '../http/treasury'
import type { Guard } from '../support/guard'
import { startProvider } from '../support/oidc'

export const GROUPS = { claim: 'groups', roles: { finance: ['controller'], it: ['admin'] } }

/** A real OpenID provider, and a function that gives a new tenant whose people sign in with it. */
export function useCompany(guard: Guard) {
  /** By user. */
  const claims = new Map<string, object>()
  let provider: Awaited<ReturnType<typeof startProvider>>
  beforeAll(async () => {
    provider = await startProvider({
      claims: { email: ['email'], groups: ['groups'] },
      conformIdTokenClaims: false,
      pkce: { required: () => true },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@acme.com`, ...claims.get(sub) }),
      }),
    })
  })
  afterAll(() => provider?.stop())

  return async (keys = {}) => {
    const people = await treasury(guard, keys)
    const body = { redirect_uris: [`${guard.url}/console/sign-in/callback`], client_name: randomHex(4) }
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
    const { client_id: id, client_secret: value } = await (await fetch(`${provider.url}/reg`, request)).json()
    await people.admin.put('/v1/secrets/sso', { origin: provider.url, value })
    const settings = { ...provider.entry, audience: id, client: { id, secret: 'sso' }, groups: GROUPS }
    const issuer = await people.admin.post('/v1/issuers', settings)
    return { ...people, provider, claims, settings, issuer, clientSecret: value }
  }
}
