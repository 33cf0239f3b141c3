// Measures the guard against the platform's floor and against Cerbos. docs/performance.md explains each figure.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { buildWorker } from '../build-worker'
import { CERBOS_VERSION, startCerbos } from './cerbos'
import { type Comparison, compare } from './compare'
import { costs } from './cost'
import { startFloor } from './floor'
import { footprint } from './footprint'
import { fullLedger, largeFact, longRun, manyContracts } from './growth'
import { startGuard } from './guard'
import { drive, type Load } from './load'
import { memoryUse } from './memory'
import { profile } from './profile'

const flag = { type: 'boolean' } as const
const { quick, json } = parseArgs({ options: { quick: flag, json: flag } }).values

const scratch = mkdtempSync(join(tmpdir(), 'interlock-bench-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }))

function folder(name: string): string {
  mkdirSync(join(scratch, name))
  return join(scratch, name)
}

const rounded = (figures: object): object =>
  JSON.parse(JSON.stringify(figures), (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value))

function show(title: string, figures: object): void {
  console.log(`\n${title}`)
  console.table(rounded(figures))
}

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}, Cerbos ${CERBOS_VERSION}`)
const build = await buildWorker()
const guard = await startGuard(build, folder('guard'), quick ? undefined : 0)
const tenant = await guard.tenant()
const servers = {
  guard: tenant,
  socket: tenant.overSockets(),
  floor: await startFloor(build, folder('floor')),
  cerbos: await startCerbos(folder('cerbos')),
}

// The guard has more code for V8 to optimise than the floor has, so it warms up for longer.
for (const server of Object.values(servers))
  await drive(server, { clients: 16, requests: server === servers.guard ? 10_000 : 3000, size: 1 })

async function measure(title: string, load: Load): Promise<Comparison> {
  const comparison = await compare(servers, load, quick ? 3 : 11)
  show(`${title} (latency in ms)`, comparison.figures)
  return comparison
}

const batches = await measure('16 clients, batches of 32', { clients: 16, requests: 160, size: 32 })
const crowd = await measure('16 clients', { clients: 16, requests: 1500, size: 1 })
const alone = await measure('1 client', { clients: 1, requests: 500, size: 1 })
const ratios = {
  latency_vs_floor: alone.ratio('guard', 'floor', 'median'),
  throughput_vs_floor: crowd.ratio('guard', 'floor', 'decisionsPerSecond'),
  batch_vs_cerbos: batches.ratio('guard', 'cerbos', 'decisionsPerSecond'),
  latency_vs_cerbos: alone.ratio('guard', 'cerbos', 'median'),
  throughput_vs_cerbos: crowd.ratio('guard', 'cerbos', 'decisionsPerSecond'),
  socket_latency_vs_cerbos: alone.ratio('socket', 'cerbos', 'median'),
  socket_throughput_vs_cerbos: crowd.ratio('socket', 'cerbos', 'decisionsPerSecond'),
}

if (!quick) {
  const lone = await measure('1 client, batches of 32', { clients: 1, requests: 80, size: 32 })
  show('Batches against Cerbos, with little for a second core to do', {
    'decisions a second, 1 client': lone.ratio('guard', 'cerbos', 'decisionsPerSecond'),
  })
  show('Latency of the large case over the small', {
    'step 5,000 and step 50': await longRun(guard),
    'the same in a tainted run': await longRun(guard, { flow: true }),
    "step 5,000 and step 50, reading a fact's size": await largeFact(guard),
    '1,000 contracts and 10': await manyContracts(guard),
    '100,000 ledger entries and 100': await fullLedger(guard),
  })
  show("Where a frame's time goes, in per cent", await profile(guard, servers.socket))
}
for (const server of [servers.guard, servers.floor, servers.cerbos]) await server.stop()

if (!quick) {
  const crowded = await startGuard(build, folder('memory'), 0)
  show('Heap in MiB', await memoryUse(crowded, 1000))
  await crowded.runtime.dispose()
  show('Billed for each action', await costs(build, folder('cost')))
}
show('Bundle', await footprint(build, folder('footprint')))

if (json) console.log(JSON.stringify(rounded(ratios)))
else show('Ratios to the floor and to Cerbos, which is called over HTTP', ratios)
