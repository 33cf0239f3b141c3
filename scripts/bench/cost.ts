import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { WorkerBuild } from '../../src/cli/dev/runtime'
import type { Run } from '../../src/sdk'
import { startGuard } from './guard'
import { payment, several } from './workload'

/** Cloudflare's list prices in dollars a million, past the plan's allowances. */
const PRICES = { requests: 0.3, objectCalls: 0.15, rows: 1, objects: 4.5 }

export type Bill = Record<keyof typeof PRICES | 'dollarsPerMillion', number>

interface Traffic {
  readonly agents: number
  readonly actions: number
  /** Milliseconds before each action. */
  readonly pause: number
}

/** An action is a proposal and its result, sent by the SDK. The opening and end of its run are shared among them. */
const TRAFFIC: Record<string, Traffic> = {
  'busy stream, runs of 20 actions 0.2 s apart': { agents: 16, actions: 20, pause: 200 },
  'busy stream, runs of 10 actions 3 s apart': { agents: 100, actions: 10, pause: 3000 },
  'one run alone, actions 3 s apart': { agents: 1, actions: 10, pause: 3000 },
}

/** What one action is billed for under each kind of traffic. */
export async function costs(build: WorkerBuild, state: string): Promise<Record<string, Bill>> {
  const contents = readFileSync(new URL('metering-worker.js', import.meta.url), 'utf8')
  const metered: WorkerBuild = {
    ...build,
    modules: [{ type: 'ESModule', path: 'meter.js', contents }, ...build.modules],
  }
  const guard = await startGuard(metered, state)
  const meter = async (): Promise<Bill> => (await guard.runtime.dispatchFetch('http://guard/meter')).json() as never
  const bills: Record<string, Bill> = {}

  for (const [name, { agents, actions, pause }] of Object.entries(TRAFFIC)) {
    const tenant = await guard.tenant()
    await (await tenant.open()).complete()
    await meter()
    const work = async (run: Run): Promise<void> => {
      for (let action = 0; action < actions; action++) {
        await sleep(pause)
        await run.act('pay', { ...payment() }, { perform: () => ({ status: 'sent' }) })
      }
      await run.complete()
    }
    await Promise.all(several(agents, async () => work(await tenant.open())))
    const counts = await meter()
    const each = Object.entries(PRICES).map(([item, price]) => {
      return { item, price, count: counts[item as keyof Bill] / (agents * actions) }
    })
    const dollarsPerMillion = each.reduce((sum, { price, count }) => sum + price * count, 0)
    bills[name] = { ...Object.fromEntries(each.map(({ item, count }) => [item, count])), dollarsPerMillion } as Bill
  }
  await guard.runtime.dispose()
  return bills
}
