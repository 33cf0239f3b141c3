import { createLocalJWKSet, type JSONWebKeySet } from 'jose'
import { Cache } from '../base/cache'
import { MINUTE, SECOND } from '../base/duration'
import { Problem } from '../base/problem'
import { boundedFetch, type Network } from '../connectors/request'

export const KEYS_LIFETIME = 5 * MINUTE
/** A made-up token costs its sender nothing, so it must not cost the issuer a request each time. */
const REFETCH_AFTER = 2 * SECOND
const MAX_BYTES = 64 * 1024

interface Fetched {
  /** The last usable set, if there has been one. */
  readonly set: JSONWebKeySet | undefined
  readonly usableUntil: number
  readonly triedAt: number
}

// Plain values: jose's own remote set shares a pending fetch between requests, and bypasses the URL guard.
const fetched = new Cache<Fetched>(32 * MAX_BYTES)

/** An issuer's published keys. They are fetched again early for a `kid` that they lack, since it may have rotated. */
export async function keysAt(url: string, kid: unknown, network: Network): Promise<JSONWebKeySet> {
  let known = fetched.get(url)
  const hasKey = usable(known)?.keys.some((key) => kid === undefined || key.kid === kid)
  if (!hasKey && Date.now() >= (known?.triedAt ?? 0) + REFETCH_AFTER) {
    const set = await fetchKeys(url, network).catch(() => undefined)
    const now = Date.now()
    known = set
      ? { set, usableUntil: now + KEYS_LIFETIME, triedAt: now }
      : { set: known?.set, usableUntil: known?.usableUntil ?? 0, triedAt: now }
    fetched.set(url, known, url.length + JSON.stringify(known).length)
  }
  const set = usable(known)
  if (set) return set
  throw new Problem('unavailable', "The token's issuer did not give a usable key set.", {
    retry_after: REFETCH_AFTER / SECOND,
  })
}

const usable = (known: Fetched | undefined): JSONWebKeySet | undefined =>
  known && Date.now() < known.usableUntil ? known.set : undefined

async function fetchKeys(url: string, network: Network): Promise<JSONWebKeySet> {
  const { status, text } = await boundedFetch(url, {}, { ...network, timeout: 5 * SECOND, maxBytes: MAX_BYTES })
  if (status !== 200) throw new Error(`the issuer answered ${status}`)
  const set: JSONWebKeySet = JSON.parse(text)
  // Throws unless it has the shape of a key set.
  createLocalJWKSet(set)
  return set
}
