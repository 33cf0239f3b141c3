import { setTimeout as sleep } from 'node:timers/promises'
import { DAY } from '../../src/base/duration'
import type { WorkerBuild } from '../../src/cli/dev/runtime'
import type { Run } from '../../src/sdk'
import type { Shape } from './guard'
import { startMetered } from './metered'
import { payment, several } from './workload'

/** Cloudflare's list prices in dollars a million, past the plan's allowances. An object has an eighth of a GB. */
const PRICES = { requests: 0.3, objectCalls: 0.15, rows: 1, objects: 4.5, logs: 0.6, seconds: 12.5 / 8 }

export type Bill = Record<keyof typeof PRICES | 'dollarsPerMillion', number>

interface Traffic extends Shape {
  readonly agents: number
  readonly actions: number
  /** Milliseconds before each action. */
  readonly pause: number
}

/** An action is a proposal and its result, sent by the SDK. The opening and end of its run are shared among them. */
const TRAFFIC: Record<string, Traffic> = {
  '16 runs of 20 actions 0.2 s apart': { agents: 16, actions: 20, pause: 200 },
  'the same, with an outside executor': { agents: 16, actions: 20, pause: 200, outside: true },
  '100 runs of 10 actions 3 s apart': { agents: 100, actions: 10, pause: 3000 },
  'one run of 10 actions 3 s apart': { agents: 1, actions: 10, pause: 3000 },
}

const perform = (): object => ({ status: 'sent' })

/** What one action is billed for under each kind of traffic, until its payloads are purged and its run is retired. */
export async function costs(build: WorkerBuild, state: string): Promise<Record<string, Bill>> {
  const { guard, ask } = await startMetered<Bill>(build, state)
  const bills: Record<string, Bill> = {}

  for (const [name, { agents, actions, pause, ...shape }] of Object.entries(TRAFFIC)) {
    const tenant = await guard.tenant(shape)
    const purge = (): Promise<unknown> => ask(`forward?object=${tenant.id}/payments.0&by=${365 * DAY}`)
    await (await tenant.open()).complete()
    await purge()
    await ask('meter')
    const done = new AbortController()
    const executing = shape.outside && tenant.bank.execute({ pay: perform }, { signal: done.signal })
    const work = async (run: Run): Promise<void> => {
      for (let action = 0; action < actions; action++) {
        await sleep(pause)
        await run.tool('pay', perform)({ ...payment() })
      }
      await run.complete()
    }
    await Promise.all(several(agents, async () => work(await tenant.open())))
    done.abort()
    await executing
    await purge()
    const counts = await ask('meter')
    const each = Object.entries(PRICES).map(([item, price]) => {
      return { item, price, count: counts[item as keyof Bill] / (agents * actions) }
    })
    const dollarsPerMillion = each.reduce((sum, { price, count }) => sum + price * count, 0)
    bills[name] = { ...Object.fromEntries(each.map(({ item, count }) => [item, count])), dollarsPerMillion } as Bill
  }
  await guard.runtime.dispose()
  return bills
}
