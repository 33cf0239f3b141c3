import { parseArgs } from 'node:util'
import { z } from 'zod'
import { buildWorker } from '../build-worker'
import { groupBy } from './archive'
import { check } from './checks'
import { runChaos } from './run'

const count = z.coerce.number().int().min(1)
const planFormat = z.object({
  seed: z.string().default('1'),
  steps: count.min(200).default(10_000),
  kills: count.max(100).default(25),
  agents: count.max(256).default(32),
})

const text = { type: 'string' } as const
const given = planFormat.safeParse(
  parseArgs({ options: { seed: text, steps: text, kills: text, agents: text } }).values,
)
if (!given.success) {
  console.error(z.prettifyError(given.error))
  process.exit(2)
}

const { seed, agents } = given.data
const outcome = await runChaos(await buildWorker(), given.data)
const { steps, runs, effects, receipts, segments, kills } = outcome
const statuses = [...groupBy(steps, ({ status }) => status)].map(([status, same]) => `${same.length} ${status}`)
console.log(`Seed ${seed}: ${agents} agents, ${runs.length} runs, ${steps.length} steps, ${kills} kills.`)
console.log(`Proposals were answered: ${statuses.join(', ')}.`)
console.log(
  `${effects.length} payments, ${receipts.length} answered receipts, ${Object.keys(segments).length} segments.`,
)

for (const [promise, breaches] of Object.entries(check(outcome))) {
  console.log(`${breaches.length === 0 ? 'ok    ' : 'FAILED'} ${promise}`)
  for (const breach of breaches.slice(0, 10)) console.log(`       ${breach}`)
  if (breaches.length > 0) process.exitCode = 1
}
