// What finding one run by tag costs among many. docs/performance.md has the figures.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buildWorker } from '../build-worker'
import { startMetered } from './metered'
import { several } from './workload'

const state = mkdtempSync(join(tmpdir(), 'interlock-bench-'))
const { guard, ask } = await startMetered<{ rowsRead: number; objectsRead: number }>(await buildWorker(), state)
try {
  const { admin, clerk, settle } = await guard.tenant({ tags: { order: 'input.order' } })
  let opened = 0
  for (const runs of [10_000, 100_000]) {
    const fill = async (): Promise<void> => {
      while (opened < runs) await clerk.open({ stream: 'payments', input: { order: opened++ } })
    }
    await Promise.all(several(32, fill))
    await settle()
    await ask('meter')
    const { items } = await admin.call('GET /v1/runs', { query: { tag: 'order:5000' } })
    const { rowsRead, objectsRead } = await ask('meter')
    console.log({ runs, found: items.length, rowsRead, objectsRead })
  }
} finally {
  await guard.runtime.dispose()
  rmSync(state, { recursive: true, force: true, maxRetries: 5 })
}
