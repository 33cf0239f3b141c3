import * as oauth from 'oauth4webapi'
import { SECOND } from '../base/duration'
import { withExchange } from './exchange'
import type { Network } from './request'
import { mayGoTo, type Secret } from './secret'

// OpenID Connect's code flow, with PKCE.

export interface OidcClient {
  readonly issuer: string
  readonly id: string
  readonly scope?: string | undefined
  readonly redirectUri: string
}

/** The random values that tie a provider's answer to the browser that asked. */
export interface Attempt {
  readonly state: string
  readonly nonce: string
  readonly verifier: string
}

function withProvider<Value>(
  { issuer }: OidcClient,
  network: Network,
  use: (server: oauth.AuthorizationServer, options: oauth.TokenEndpointRequestOptions) => Promise<Value>,
): Promise<Value> {
  return withExchange({ ...network, timeout: 10 * SECOND, maxBytes: 256 * 1024 }, async ({ fetch }) => {
    // The exchange's own guard decides whether plain HTTP will do.
    const options = { [oauth.customFetch]: fetch, [oauth.allowInsecureRequests]: true }
    const url = new URL(issuer)
    return use(await oauth.processDiscoveryResponse(url, await oauth.discoveryRequest(url, options)), options)
  })
}

export const authorizationUrl = (client: OidcClient, attempt: Attempt, network: Network): Promise<string> =>
  withProvider(client, network, async ({ authorization_endpoint = '', scopes_supported = [] }) => {
    const offered = ['email', 'profile', 'groups'].filter((scope) => scopes_supported.includes(scope))
    const url = new URL(authorization_endpoint)
    for (const [name, value] of Object.entries({
      client_id: client.id,
      redirect_uri: client.redirectUri,
      response_type: 'code',
      scope: client.scope ?? ['openid', ...offered].join(' '),
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    }))
      url.searchParams.set(name, value)
    return url.href
  })

/** Gives the ID token for a provider's answer. Its claims have been checked, and its signature has not. */
export const redeem = (
  client: OidcClient & { readonly secret: Secret | undefined },
  { state, nonce, verifier }: Attempt,
  answer: URLSearchParams,
  network: Network,
): Promise<string> =>
  withProvider(client, network, async (server, options) => {
    const us = { client_id: client.id }
    const code = oauth.validateAuthResponse(server, us, answer, state)
    const proof = proofFor(server, client.secret)
    const reply = await oauth.authorizationCodeGrantRequest(
      server,
      us,
      proof,
      code,
      client.redirectUri,
      verifier,
      options,
    )
    const expected = { expectedNonce: nonce, requireIdToken: true }
    return (await oauth.processAuthorizationCodeResponse(server, us, reply, expected)).id_token ?? ''
  })

function proofFor(server: oauth.AuthorizationServer, secret: Secret | undefined): oauth.ClientAuth {
  if (!secret) return oauth.None()
  if (!mayGoTo(secret, server.token_endpoint ?? ''))
    throw new Error(`the client's secret is bound to another origin than ${server.token_endpoint}`)
  // Providers disagree on how Basic escapes a secret, so it is the second choice.
  const posts = server.token_endpoint_auth_methods_supported?.includes('client_secret_post')
  return (posts ? oauth.ClientSecretPost : oauth.ClientSecretBasic)(secret.value)
}
