import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'

/** Makes the place where test files share one build of the Worker. Runs of pure tests never fill it. */
export default function setup(project: TestProject) {
  const folder = mkdtempSync(join(tmpdir(), 'interlock-tests-'))
  const file = join(folder, 'worker.json')
  project.provide('workerBuildFile', file)
  project.onTestsRerun(() => rmSync(file, { force: true }))
  return () => rmSync(folder, { recursive: true, force: true })
}
