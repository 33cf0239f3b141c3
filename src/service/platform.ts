import { migrate } from '../directory/schema'
import { publishSigningKey } from '../directory/signing-keys'
import { configure, type Env, type Platform } from '../platform'

// A finished value and never a promise: a promise whose request is cancelled would hang the whole isolate.
const prepared = new WeakMap<Env, Platform>()

/** On an isolate's first use this also migrates D1, which `wrangler deploy` does not, and publishes the signing key. */
export async function platformOf(env: Env): Promise<Platform> {
  const known = prepared.get(env)
  if (known) return known
  const platform = configure(env)
  await migrate(platform.db)
  await publishSigningKey(platform)
  prepared.set(env, platform)
  return platform
}
