import { once } from 'node:events'
import { createServer } from 'node:http'
import Provider from 'oidc-provider'
import { onTestFinished } from 'vitest'

export const CLIENT = { client_id: 'guard', client_secret: 'a-secret/with:odd+characters' }

/** A real OAuth provider on loopback. It rotates refresh tokens, and revokes the grant when one is used twice. */
export async function oauthProvider({ lifetime = 600, method = 'client_secret_basic' } = {}) {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}`
  const grant_types = ['authorization_code', 'refresh_token', 'client_credentials']
  const provider = new Provider(url, {
    clients: [{ ...CLIENT, grant_types, redirect_uris: [`${url}/back`], token_endpoint_auth_method: method }],
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    rotateRefreshToken: true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: lifetime, ClientCredentials: lifetime, RefreshToken: 3600, Grant: 3600, IdToken: 600 },
  })
  const grants = []
  provider.on('grant.success', ({ oidc, body }) => grants.push({ type: oidc.params.grant_type, ...body }))
  server.on('request', provider.callback())

  return {
    token_url: `${url}/token`,
    /** What the token endpoint has given out. */
    grants,
    /** As a user's consent would give it. */
    async refreshToken() {
      const scope = 'openid offline_access'
      const grant = new provider.Grant({ accountId: 'ann', clientId: CLIENT.client_id })
      grant.addOIDCScope(scope)
      const client = await provider.Client.find(CLIENT.client_id)
      const terms = { accountId: 'ann', client, scope, grantId: await grant.save(), gty: 'authorization_code' }
      return new provider.RefreshToken(terms).save()
    },
    find: async (token) => (await provider.AccessToken.find(token)) ?? provider.ClientCredentials.find(token),
  }
}
