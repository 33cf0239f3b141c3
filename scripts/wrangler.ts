import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('..', import.meta.url))

export const WRANGLER = join(ROOT, 'node_modules/wrangler/bin/wrangler.js')

/** Turns off wrangler's telemetry, and the banner that asks npm for updates. */
export const QUIET = {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
}

export async function readWranglerConfig(): Promise<WranglerConfig> {
  // Loaded on use, since it takes a second.
  const { unstable_readConfig } = await import('wrangler')
  return unstable_readConfig({ config: join(ROOT, 'wrangler.toml') }, { hideWarnings: true })
}

interface WranglerConfig {
  readonly compatibility_date: string | undefined
  readonly compatibility_flags: string[]
  readonly d1_databases: { binding: string; database_name: string }[]
  readonly r2_buckets: { binding: string; bucket_name: string }[]
  readonly durable_objects: { bindings: { name: string; class_name: string }[] }
}
