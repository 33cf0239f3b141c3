import { migrate } from '../directory/schema'
import { publishSigningKey } from '../directory/signing-keys'
import { configure, type Env, type Platform } from '../platform'

// A finished value and never a promise: a promise whose request is cancelled would hang the whole isolate.
const prepared = new WeakMap<Env, Platform>()

/** On an isolate's first use this also migrates D1, which `wrangler deploy` does not, and publishes the signing key. */
export async function platformOf(env: Env): Promise<Platform> {
  const known = prepared.get(env)
  if (known) return known
  const configured = configure(env)
  await migrate(configured.db)
  const tagKey = await configured.db.prepare('SELECT key FROM tag_key').first<string>('key')
  if (!tagKey) throw new Error('D1 has no key for tags')
  const platform = { ...configured, tagKey }
  await publishSigningKey(platform)
  prepared.set(env, platform)
  return platform
}
