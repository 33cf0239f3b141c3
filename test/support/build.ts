import { existsSync, readFileSync } from 'node:fs'
import { inject } from 'vitest'
import { buildWorker } from '../../scripts/build-worker'
import type { WorkerBuild } from '../../src/cli/dev/runtime'
import { writeWhole } from '../../src/cli/write-file'

let build: Promise<WorkerBuild> | undefined

/** The real Worker, built by the first test file that needs it. Without our vitest config, each file builds its own. */
export function workerBuild() {
  build ??= sharedBuild(inject('workerBuildFile'))
  return build
}

async function sharedBuild(file: string | undefined) {
  if (file && existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'))
  const built = await buildWorker()
  if (file) writeWhole(file, JSON.stringify(built))
  return built
}
