import { SECOND } from '../base/duration'
import { messageOf, Problem } from '../base/problem'
import { requestTokens, TOKEN_TIMEOUT } from '../connectors/oauth'
import { type Secret, withoutSecret } from '../connectors/secret'
import { endLease, leaseSecret, type OAuthSecret, readSecret } from '../directory/secrets'
import type { Platform } from '../platform'

// Stored secrets, as the connectors send them.

const KEY_LENGTH = 16

export async function sendableSecret(platform: Platform, tenant: string, name: string): Promise<Secret | undefined> {
  const stored = await readSecret(platform, tenant, name)
  if (!stored) return undefined
  const { origin, value = '', basic, oauth } = stored
  if (!basic) return { origin, value, kind: oauth && 'oauth' }
  const { username, password } = basic
  // Many APIs take their key as the user name, beside no password or a fixed word such as X.
  const isKey = !password || (password.length < KEY_LENGTH && username.length >= KEY_LENGTH && !username.includes('@'))
  const encoded = Buffer.from(`${username}:${password}`).toString('base64')
  return { origin, value: encoded, kind: 'basic', sources: [isKey ? username : password] }
}

/** Long enough to ask the provider, and to store its answer through a short outage of D1. */
const LEASE = TOKEN_TIMEOUT + 10 * SECOND
const STORE_DELAYS = [100, 400, 1500, 3000, 5000]

/** Renewals that D1 has not taken yet, by tenant and name. A refresh token in one may be the only good one. */
const unstored = new Map<string, () => Promise<void>>()

/** Renews the token if it must be. A refresh token may be used only once, so one caller does, and the rest wait for it. */
export async function currentToken(
  platform: Platform,
  tenant: string,
  name: string,
  rejected?: string,
): Promise<Secret | undefined> {
  const key = `${tenant}/${name}`
  for (const giveUp = Date.now() + 2 * LEASE; Date.now() < giveUp; await scheduler.wait(100 + 200 * Math.random())) {
    await unstored.get(key)?.()
    const stored = await readSecret(platform, tenant, name)
    if (!stored?.oauth) return sendableSecret(platform, tenant, name)
    const { origin, oauth, ciphertext, leasedUntil } = stored
    const { token, expiresAt = Infinity } = oauth
    if (token && token !== rejected && expiresAt > Date.now()) return withToken(origin, oauth)
    const lease =
      leasedUntil <= Date.now() && (await leaseSecret(platform.db, tenant, name, ciphertext, Date.now() + LEASE))
    if (!lease) continue

    const tokens = await requestTokens(oauth, platform.network).catch(async (error: unknown) => {
      await endLease(platform, tenant, name, lease)
      const cause = sourcesOf(oauth).reduce(withoutSecret, messageOf(error))
      throw new Problem('unavailable', `The secret "${name}" got no token. ${cause}`)
    })
    const renewed = {
      ...oauth,
      token: tokens.access,
      expiresAt: tokens.expiresAt,
      refresh_token: oauth.refresh_token && (tokens.refresh ?? oauth.refresh_token),
    }
    const store = async (): Promise<void> => {
      await endLease(platform, tenant, name, lease, { from: ciphertext, to: { origin, oauth: renewed } })
      unstored.delete(key)
    }
    unstored.set(key, store)
    await persistently(store)
    return withToken(origin, renewed)
  }
  throw new Problem('unavailable', `The secret "${name}" is still being renewed elsewhere.`)
}

const sourcesOf = ({ client_secret, refresh_token, token }: OAuthSecret): string[] =>
  [client_secret, refresh_token, token].filter((source) => source !== undefined)

const withToken = (origin: string, oauth: OAuthSecret): Secret => ({
  origin,
  value: oauth.token ?? '',
  kind: 'oauth',
  sources: sourcesOf(oauth),
})

async function persistently(work: () => Promise<void>, [delay, ...rest] = STORE_DELAYS): Promise<void> {
  await work().catch(async (error: unknown) => {
    if (delay === undefined) throw error
    await scheduler.wait(delay)
    await persistently(work, rest)
  })
}
