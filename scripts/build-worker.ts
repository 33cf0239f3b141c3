import { execFile } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { WorkerBuild } from '../src/cli/dev/runtime'
import { QUIET, ROOT, readWranglerConfig, WRANGLER } from './wrangler'

const ENTRY = 'worker.js'

/** Bundles the Worker with a dry run of `wrangler deploy`, so that what runs locally is what would be uploaded. */
export async function buildWorker(): Promise<WorkerBuild> {
  const scratch = mkdtempSync(join(tmpdir(), 'interlock-build-'))
  const bundle = join(scratch, 'bundle')
  try {
    const env = { ...process.env, ...QUIET, WRANGLER_LOG_PATH: join(scratch, 'logs') }
    const [, config] = await Promise.all([
      promisify(execFile)(process.execPath, [WRANGLER, 'deploy', '--dry-run', '--outdir', bundle], { cwd: ROOT, env }),
      readWranglerConfig(),
    ])
    const imported = readdirSync(bundle).filter((path) => ![ENTRY, `${ENTRY}.map`, 'README.md'].includes(path))
    return {
      version: 1,
      modules: [ENTRY, ...imported].map((path) => ({
        type: path === ENTRY ? 'ESModule' : 'Text',
        path,
        // The source map is not kept, so neither is the comment that points to it.
        contents: readFileSync(join(bundle, path), 'utf8').replace(`//# sourceMappingURL=${ENTRY}.map`, ''),
      })),
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      d1Databases: Object.fromEntries(config.d1_databases.map((d1) => [d1.binding, d1.database_name])),
      r2Buckets: Object.fromEntries(config.r2_buckets.map((r2) => [r2.binding, r2.bucket_name])),
      durableObjects: Object.fromEntries(config.durable_objects.bindings.map((each) => [each.name, each.class_name])),
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
