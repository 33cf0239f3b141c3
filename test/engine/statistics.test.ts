import { expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { askingRules, total } from '../../src/console/overview/figures'
import { tally } from '../../src/receipts/tally'
import { streamWith } from './stream'
import { VARIED, walk } from './walk'

const rowsOf = ({ entries }) =>
  entries.flatMap(({ receipt }) =>
    tally(receipt).map(([metric, name, value]) => ({
      metric,
      name,
      value,
      stream: 'work',
      hour: receipt.time.slice(0, 13),
    })),
  )

/** Follows each step's statuses, and reads none of the fields that exist for counting. */
function recount({ entries }) {
  const counts = {}
  const count = (key) => (counts[key] = (counts[key] ?? 0) + 1)
  const statuses = new Map()
  const edits = new Set()
  for (const { type, step, status, verdict, replaces, decision } of entries.map(({ receipt }) => receipt)) {
    if (!type.startsWith('step.')) continue
    if (replaces) edits.add(step)
    const before = statuses.get(step) ?? (replaces ? 'pending' : 'queued')
    statuses.set(step, status)
    if (before === 'queued' && type !== 'step.rollback' && !['queued', 'cancelled'].includes(status))
      count(`verdict ${verdict}`)
    if (before !== 'pending' && status === 'pending') count('asked')
    if (before !== 'pending' || status === 'pending' || decision === 'edit') continue
    if (type === 'step.rejected') count('answer reject')
    else count(`answer ${verdict === 'deny' ? status : edits.has(step) ? 'edit' : 'approve'}`)
  }
  return { counts, waiting: [...statuses.values()].filter((status) => status === 'pending').length }
}

test('the statistics agree with a count of what each step went through', () => {
  const seen = new Set()
  for (let seed = 0; seed < 120; seed++) {
    const stream = streamWith(VARIED)
    Array.from(walk(stream, seed, 60))
    const rows = rowsOf(stream.simulator)
    const {
      counts: { asked = 0, ...counts },
      waiting,
    } = recount(stream.simulator)
    const own = rows.filter(({ metric }) => metric === 'verdict' || metric === 'answer')
    expect(Object.fromEntries(own.map(({ metric, name }) => [`${metric} ${name}`, total(rows, metric, name)]))).toEqual(
      counts,
    )
    expect(total(rows, 'answer') + waiting).toBe(asked)
    expect(rows.filter(({ metric, name }) => metric === 'denied_principal' && name !== 'agent')).toEqual([])
    for (const key of Object.keys(counts)) seen.add(key)
  }
  for (const ending of ['approve', 'edit', 'reject', 'expired', 'cancelled']) expect(seen).toContain(`answer ${ending}`)
})

test('a request that one approves and another rejects, hours later, is not approved', () => {
  const pay = { effect: 'irreversible', require: [{ id: 'large', that: 'args.id < 0', else: 'ask' }] }
  const { simulator, open } = streamWith({ approvers: { role: 'boss', quorum: 2, ttl: '1d' }, contracts: { pay } })
  simulator.addPrincipal({ id: 'second', kind: 'human', roles: ['boss'] })
  const run = open()
  const steps = [1, 2, 3, 4, 5, 6].map((id) => run.propose('pay', { id }).id)
  for (const step of steps) run.as('boss', 'approval', { step, decision: 'approve' })
  simulator.advance(3 * HOUR)
  for (const step of steps) run.as('second', 'approval', { step, decision: step === steps[0] ? 'approve' : 'reject' })
  expect(askingRules(rowsOf(simulator))).toMatchObject([{ count: 6, ended: 6, approved: 1, noisy: false }])
})
