// What finding one run costs among many. docs/performance.md has the figures.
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
  const searches = {
    tag: () => admin.call('GET /v1/runs', { query: { tag: 'order:5000' } }),
    receipt: () => admin.call('GET /v1/receipts', { query: { stream: 'payments', type: 'run.ended' } }),
  }
  let opened = 0
  for (const runs of [10_000, 100_000]) {
    const fill = async (): Promise<void> => {
      while (opened < runs) await clerk.open({ stream: 'payments', input: { order: opened++ } })
    }
    await Promise.all(several(32, fill))
    await settle()
    for (const [by, search] of Object.entries(searches)) {
      await ask('meter')
      const { items } = await search()
      const { rowsRead, objectsRead } = await ask('meter')
      console.log({ runs, by, found: items.length, rowsRead, objectsRead })
    }
  }
} finally {
  await guard.runtime.dispose()
  rmSync(state, { recursive: true, force: true, maxRetries: 5 })
}
