import * as oauth from 'oauth4webapi'
import type { OAuthClient } from '../api/directory'
import { SECOND } from '../base/duration'
import { isObject } from '../base/json'
import { jsonIn } from './attempt'
import type { Network } from './request'
import { boundedFetch } from './request'

export interface Tokens {
  readonly access: string
  /** Absent where the provider does not say. The token is then used until it is refused. */
  readonly expiresAt?: number | undefined
  /** Where the provider rotates them, this replaces the one that was presented. */
  readonly refresh?: string | undefined
}

export const TOKEN_TIMEOUT = 10 * SECOND

/** Redeems the refresh token or, without one, the client's own credentials. */
export async function requestTokens(terms: OAuthClient, network: Network): Promise<Tokens> {
  const { token_url, client_id, client_secret, client_auth = 'basic', scope, refresh_token } = terms
  const server = { issuer: token_url, token_endpoint: token_url }
  const client = { client_id }
  // The library's own also escapes - _ and ., which many providers do not undo.
  const basic: oauth.ClientAuth = (_server, _client, _body, headers) =>
    headers.set('authorization', `Basic ${btoa([client_id, client_secret].map(encodeURIComponent).join(':'))}`)
  const auth = client_auth === 'post' ? oauth.ClientSecretPost(client_secret) : basic

  const options: oauth.TokenEndpointRequestOptions = {
    // The exchange decides which URLs may be called.
    [oauth.allowInsecureRequests]: true,
    async [oauth.customFetch](url, { method, headers, body }) {
      const bounds = { ...network, timeout: TOKEN_TIMEOUT, maxBytes: 64 * 1024 }
      const { status, text } = await boundedFetch(url, { method, headers, body }, bounds)
      const reply = jsonIn(text)
      if (!isObject(reply) || typeof reply.access_token !== 'string') {
        // Any other part of the reply may be a token.
        const { error = 'no access_token in JSON', error_description } = isObject(reply) ? reply : {}
        const reason = [error, error_description].filter((part) => typeof part === 'string').join('. ')
        throw new Error(`The token endpoint answered ${status}: ${reason}`)
      }
      // The old refresh token is spent by now, so nothing that the guard has no use for may fail the reply.
      const { access_token, expires_in, refresh_token } = reply
      return Response.json({
        access_token,
        token_type: 'bearer',
        expires_in: Number(expires_in) > 0 ? Number(expires_in) : undefined,
        refresh_token: refresh_token || undefined,
      })
    },
  }
  const scoped = scope === undefined ? {} : { scope }
  const [grant, parameters] = refresh_token
    ? ['refresh_token', { refresh_token, ...scoped }]
    : ['client_credentials', scoped]
  const asked = Date.now()
  const reply = await oauth.genericTokenEndpointRequest(
    server,
    client,
    auth,
    grant,
    parameters as Record<string, string>,
    options,
  )
  const {
    access_token: access,
    expires_in,
    refresh_token: refresh,
  } = await oauth.processGenericTokenEndpointResponse(server, client, reply)
  // Renewed a little early, so that it does not expire on its way.
  const lifetime = expires_in && Math.max(expires_in * 0.9, expires_in - 60) * SECOND
  return { access, expiresAt: lifetime && asked + lifetime, refresh }
}
