import type { StepView } from '../../src/api/steps'
import type { Guard, Shape, Tenant } from './guard'
import { drive, median, type Session, time } from './load'
import { several } from './workload'

// Whether a proposal slows as things grow. Each figure is the large case's median latency over the small case's.

const PAIRS = 400
const BATCH = 50

/** Request by request in turn, so that both see the same machine. */
async function slowdown(small: () => Session, large: Session): Promise<number> {
  const latencies = { small: [] as number[], large: [] as number[] }
  for (let pair = 0; pair < PAIRS; pair++) {
    latencies.small.push(await time(small()))
    latencies.large.push(await time(large))
  }
  return median(latencies.large) / median(latencies.small)
}

/** A session for single proposals, in a run that already has this many steps. */
async function runAt(tenant: Tenant, steps: number): Promise<Session> {
  const single = await tenant.session(1)
  const filling = await tenant.session(BATCH, single.run)
  for (let step = 0; step < steps; step += BATCH) await time(filling, BATCH)
  return single
}

export async function longRun(guard: Guard, shape?: Shape): Promise<number> {
  const tenant = await guard.tenant(shape)
  const young: Session[] = []
  for (let count = 0; count < PAIRS / 20; count++) young.push(await runAt(tenant, 50))
  const old = await runAt(tenant, 5000)
  await tenant.settle()
  let turn = 0
  return slowdown(() => young[turn++ % young.length] as Session, old)
}

/** Each step adds a key to the fact whose size the next one's rule reads. */
export async function largeFact(guard: Guard): Promise<number> {
  const tenant = await guard.tenant({ notes: true })
  async function notingAt(steps: number): Promise<Session> {
    const run = await tenant.open()
    for (let step = 0; step < steps; step += BATCH) {
      const started = (await run.batch(several(BATCH, () => ({ action: 'note', args: {} })))) as StepView[]
      await run.batch(started.map(({ id }) => ({ step: id, result: id })))
    }
    return { ...(await tenant.session(1, run.id)), body: () => ({ action: 'note', args: {} }) }
  }
  const [young, old] = [await notingAt(50), await notingAt(5000)]
  await tenant.settle()
  return slowdown(() => young, old)
}

async function between(small: Tenant, large: Tenant): Promise<number> {
  const session = await small.session(1)
  return slowdown(() => session, await large.session(1))
}

export const manyContracts = async (guard: Guard): Promise<number> =>
  between(await guard.tenant({ contracts: 10 }), await guard.tenant({ contracts: 1000 }))

/** With a budget for each invoice, every proposal leaves an account of its own in the ledger. */
export async function fullLedger(guard: Guard): Promise<number> {
  const filled = async (entries: number): Promise<Tenant> => {
    const tenant = await guard.tenant({ budgetKey: 'args.invoice' })
    for (let left = entries; left > 0; left -= 5000)
      await drive({ ...tenant, settle: undefined }, { clients: 1, requests: Math.min(left, 5000) / BATCH, size: BATCH })
    await tenant.settle()
    return tenant
  }
  return between(await filled(100), await filled(100_000))
}
