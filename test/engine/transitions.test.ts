import { expect, test } from 'vitest'
import { TRANSITIONS } from '../../src/engine/state/step'
import { recover, streamWith } from './stream'
import { VARIED, walk } from './walk'

/** Read from the receipts, so that it does not rest on the engine's own check. */
function movesIn({ entries }): string[] {
  const stages = new Map()
  return entries
    .filter(({ receipt }) => receipt.type.startsWith('step.'))
    .map(({ receipt: { step, status, verdict } }) => {
      const from = stages.get(step) ?? 'new'
      stages.set(step, status === 'verifying' && verdict === 'allow' ? 'verifying result' : status)
      return `${from} > ${stages.get(step)}`
    })
}

test('the table lists every move that a step makes, and no other', () => {
  const listed = Object.entries(TRANSITIONS).flatMap(([from, stages]) => stages.map((to) => `${from} > ${to}`))
  const made = new Set()
  // Some moves are rare, so it goes on until it has seen them all.
  for (let seed = 0; seed < (made.size < listed.length ? 1000 : 100); seed++) {
    const stream = streamWith(VARIED)
    Array.from(walk(stream, seed, 60))
    for (const move of movesIn(stream.simulator)) made.add(move)
  }
  expect([...made].sort()).toEqual(listed.sort())
})

test('a move that the table lacks is an error, and nothing of it is kept', ({ onTestFinished }) => {
  const { simulator, open } = streamWith(VARIED)
  const run = open()
  const step = run.propose('look')
  const { running } = TRANSITIONS
  onTestFinished(() => void Object.assign(TRANSITIONS, { running }))
  Object.assign(TRANSITIONS, { running: [] })
  expect(() => run.perform(step, { ok: true })).toThrow('a step cannot go from running to verified')
  expect([run.now(step).status, simulator.entries.length]).toEqual(['running', 2])
})

test('a recovery from any point has spent all that the whole stream has, and knows its unknown steps', () => {
  for (let seed = 0; seed < 40; seed++) {
    const [whole, rewound] = [streamWith(VARIED), streamWith(VARIED)]
    Array.from(walk(whole, seed, 60))
    Array.from(walk(rewound, seed, seed))
    recover(rewound, whole)
    whole.simulator.call('admin', { type: 'haltRecovered' })
    for (const [key, { total }] of whole.simulator.state.scan('ledger/once/'))
      expect(Number(rewound.simulator.state.get(key)?.total), `seed ${seed}`).toBeGreaterThanOrEqual(Number(total))
    const unknown = ({ send }) =>
      send('boss', { type: 'inbox', limit: 100 }).items.flatMap(({ step }) =>
        step?.status === 'unknown' ? [step.id] : [],
      )
    expect(unknown(rewound), `seed ${seed}`).toEqual(expect.arrayContaining(unknown(whole)))
  }
})
