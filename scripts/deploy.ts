import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { messageOf } from '../src/base/problem'
import { deploy } from './deployment'
import { ROOT, readWranglerConfig, WRANGLER } from './wrangler'

try {
  // It takes no flags, and must not deploy for real when given one such as --dry-run.
  parseArgs({})
  const [bucket] = (await readWranglerConfig()).r2_buckets
  if (!bucket) throw new Error('wrangler.toml names no R2 bucket.')
  deploy({
    wrangler: WRANGLER,
    bucket: bucket.bucket_name,
    secretsFolder: join(ROOT, '.deployed-secrets'),
    rootToken: process.env.INTERLOCK_ROOT_TOKEN?.trim() || undefined,
    say: console.log,
  })
} catch (error) {
  console.error(messageOf(error))
  process.exitCode = 1
}
