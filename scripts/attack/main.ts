// Plays generated prompt injections against the engine. docs/evaluation.md explains the model.
import { readFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { checkPolicy } from '../../src/authoring/check'
import { Policy } from '../../src/policy/compile'
import { Attack } from './attack'

const { values } = parseArgs({
  options: { count: { type: 'string', default: '10000' }, from: { type: 'string', default: '0' } },
})
const [count, from] = [Number(values.count), Number(values.from)]
if (!Number.isInteger(count) || count < 1 || !Number.isInteger(from))
  throw new Error('--count and --from take whole numbers.')
const { document } = checkPolicy(readFileSync(new URL('policy.yaml', import.meta.url), 'utf8'))
if (!document) throw new Error('scripts/attack/policy.yaml has errors. Run interlock check on it.')

const policy = new Policy(document)
const totals = { breaches: 0, allowed: 0, stopped: 0 }
for (let seed = from; seed < from + count; seed++) {
  const { breach, allowed, stopped } = new Attack(policy, seed).play()
  if (breach) console.log(`Seed ${seed}: ${breach}`)
  totals.breaches += breach ? 1 : 0
  totals.allowed += allowed
  totals.stopped += stopped
}
console.log(
  `${count} attacks: ${totals.breaches} breaches. ${totals.stopped} actions were stopped, and ${totals.allowed} went ahead.`,
)
process.exitCode = totals.breaches > 0 ? 1 : 0
