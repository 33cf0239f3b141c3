import type { Guard } from './guard'
import { inspect } from './inspector'
import { drive } from './load'

const MiB = 1024 * 1024
/** Ten times the usual request. */
const LONG_MEMO = 1500

/** MiB that the isolate holds after a collection. Locally it runs the Worker and every object, which is the worst case. */
export async function memoryUse(guard: Guard, tenants: number): Promise<Record<string, number>> {
  const inspector = await inspect(guard.runtime)
  async function held(): Promise<number> {
    // The runtime has no command to collect garbage, but a snapshot does it first.
    await inspector('HeapProfiler.takeHeapSnapshot')
    return (await inspector<{ usedSize: number }>('Runtime.getHeapUsage')).usedSize / MiB
  }

  await drive(await guard.tenant(), { clients: 1, requests: 10, size: 1 })
  const idle = await held()
  for (let count = 0; count < tenants; count++) {
    await drive({ ...(await guard.tenant()), settle: undefined }, { clients: 1, requests: 2, size: 10 })
  }
  const crowded = await held()
  const heavy = { ...(await guard.tenant({ memoLength: LONG_MEMO })), settle: undefined }
  await drive(heavy, { clients: 16, requests: 1000, size: 32 })
  return { 'one tenant': idle, [`${tenants} tenants`]: crowded, 'then 32,000 long proposals': await held() }
}
