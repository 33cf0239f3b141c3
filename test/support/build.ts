import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { buildWorker } from '../../scripts/build-worker'
import { ROOT } from '../../scripts/wrangler'
import type { WorkerBuild } from '../../src/cli/dev/runtime'
import { writeWhole } from '../../src/cli/write-file'

const SAVED = join(ROOT, '.cache/worker.json')
const SETTINGS = ['wrangler.toml', 'tsconfig.json', 'package-lock.json', 'scripts/build-worker.ts']

let build: Promise<WorkerBuild> | undefined

/** The real Worker. Wrangler builds it again only when a file that goes into it has changed. */
export function workerBuild() {
  build ??= savedOrBuilt()
  return build
}

async function savedOrBuilt(): Promise<WorkerBuild> {
  const inputs = hashOfInputs()
  const saved = existsSync(SAVED) && JSON.parse(readFileSync(SAVED, 'utf8'))
  if (saved.inputs === inputs) return saved.built
  const built = await buildWorker()
  if (hashOfInputs() === inputs) writeWhole(SAVED, JSON.stringify({ inputs, built }))
  return built
}

function hashOfInputs() {
  const sources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).map((name) => `src/${name}`)
  const hash = createHash('sha256')
  for (const name of [...SETTINGS, ...sources.sort()]) {
    if (statSync(join(ROOT, name)).isFile()) hash.update(`\0${name}\0`).update(readFileSync(join(ROOT, name)))
  }
  return hash.digest('hex')
}
