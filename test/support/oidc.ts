import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { exportJWK, generateKeyPair } from 'jose'
import Provider from 'oidc-provider'

/**
 * A real OpenID provider on loopback, with dynamic registration, whose access tokens are JWTs for the resource that
 * the client names. `configuration` goes over that, as for `clients` or `findAccount`.
 */
export async function startProvider(configuration = {}) {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const { privateKey } = await generateKeyPair('RS256', { extractable: true })
  const provider = new Provider(url, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'test' }] },
    cookies: { keys: ['test'] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({ scope: 'tools', audience, accessTokenFormat: 'jwt' }),
      },
    },
    ...configuration,
  })

  // Stands in for the pages on which a user signs in and consents. A header says who they are, or a form asks.
  async function interact(request, response) {
    const { params } = await provider.interactionDetails(request, response)
    const accountId = request.headers['x-user'] ?? new URL(request.url, url).searchParams.get('user')
    if (!accountId)
      return response.setHeader('content-type', 'text/html').end('<form><input name="user" aria-label="User"></form>')
    const grant = new provider.Grant({ accountId, clientId: params.client_id })
    grant.addOIDCScope(params.scope ?? '')
    if (params.resource) grant.addResourceScope(params.resource, 'tools')
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    })
  }
  // A client that is told of no scope asks for none, and providers then apply a default.
  provider.use((context, next) => {
    if (context.path === '/auth' && !context.query.scope) context.query = { ...context.query, scope: 'tools' }
    return next()
  })
  const serve = provider.callback()
  server.on('request', (request, response) =>
    (request.url.startsWith('/interaction/') ? interact : serve)(request, response),
  )

  return {
    url,
    /** What `POST /v1/issuers` needs to trust it, less the audience. */
    entry: { issuer: url, algorithms: ['RS256'], jwks_url: `${url}/jwks` },

    /** Plays the browser from an authorization URL, as `user`. Gives the URL that the provider sends it back to. */
    async signIn(authorizationUrl: string | URL, user: string) {
      const cookies = new Map()
      let next = new URL(authorizationUrl)
      while (next.origin === url) {
        const headers = { 'x-user': user, cookie: [...cookies.values()].join('; ') }
        const reply = await fetch(next, { headers, redirect: 'manual' })
        for (const [pair] of reply.headers.getSetCookie().map((line) => line.split(';')))
          cookies.set(pair.split('=')[0], pair)
        if (!reply.headers.has('location')) throw new Error(`The provider answered: ${await reply.text()}`)
        next = new URL(reply.headers.get('location'), next)
      }
      return next
    },

    async stop() {
      server.close().closeAllConnections()
    },
  }
}
