import fc from 'fast-check'
import { expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { paying } from './payment'
import { recover } from './stream'

// Random histories of payments and refunds that time out, are given up, report late and outlive their run.

const SUCCEED = ['runner', 'result', { result: { ref: 'r1', ok: true } }]
const GIVE_UP = ['boss', 'resolve', { outcome: 'failed', release: true }]
const COMMON = [SUCCEED, GIVE_UP, ['runner', 'claim'], ['runner', 'result', { unknown: '?' }], ['boss', 'rollback']]
const RARE = [
  ['runner', 'result', { result: { ref: 'r1', ok: false } }],
  ['runner', 'result', { error: 'No.' }],
  ['boss', 'resolve', { outcome: 'failed' }],
  ['boss', 'resolve', { outcome: 'verified' }],
  ['boss', 'resume'],
  ['agent', 'propose', { action: 'pay', args: { id: 7 } }],
  ['clock'],
]
const move = fc.tuple(fc.constantFrom(...COMMON, ...COMMON, ...COMMON, ...RARE), fc.nat(2))
const moves = (length: number) => fc.noBias(fc.array(move, { minLength: length, maxLength: length }))

function history(refund = {}) {
  const ensure = [{ id: 'ok', that: 'result.ok' }]
  const budgets = [{ id: 'two', actions: ['pay'], max: 2, per: 'stream' }]
  const payment = paying({ pay: { ensure }, refund: { ensure, ...refund }, budgets })
  const { simulator, run } = payment
  const ids = () => [...new Set(simulator.entries.flatMap(({ receipt }) => receipt.step ?? []))]
  const rows = (prefix: string) => [...simulator.state.scan(prefix)]
  const accounts = () => [...rows('ledger/budget/'), ...rows('ledger/once/')].filter(([, { total }]) => total !== '0')
  return {
    ...payment,
    halt: () => run.as('app', 'halt'),
    steps: () => rows(`work/${run.id}/`).flatMap(([, row]) => (row.argsHash ? [row] : [])),
    totals: () => Object.fromEntries(accounts().map(([key, { total }]) => [key, Number(total)])),
    /** `back` counts from the newest step. */
    play([[who, type, fields], back]) {
      if (who === 'clock') return simulator.advance(HOUR)
      return run.as(who, type, { step: ids().at(-1 - back) ?? ids()[0], ...fields })
    },
  }
}

const refunds = fc.constantFrom({}, { once: 'args.ref' })
const check = (property) => fc.assert(property, { seed: 1, numRuns: 200 })

test('the ledger holds what steps hold, and no rollback starts while another stands', () => {
  const seen = new Set()
  function holds(refund, played, haltAt) {
    const { simulator, halt, steps, totals, play } = history(refund)
    const verified = new Map()
    for (const [index, move] of played.entries()) {
      if (index === haltAt) halt()
      const reply = play(move)
      // A verified step may be erased with its run, and what it holds stays spent.
      for (const step of steps()) if (step.status === 'verified') verified.set(step.id, step)
      const all = [...verified.values(), ...steps().filter(({ id }) => !verified.has(id))]
      const held = {}
      for (const { account } of all.flatMap(({ reservations = [] }) => reservations))
        held[account] = (held[account] ?? 0) + 1
      expect(totals()).toEqual(held)

      const rollbacksOf = (id) => all.filter(({ reservations, undoes }) => reservations && undoes?.step === id).length
      if (move[0][1] === 'claim' && reply.undoes) expect(rollbacksOf(reply.undoes)).toBe(1)
      expect(steps().filter(({ id, rollback }) => rollback?.steps.length > 0 !== rollbacksOf(id) > 0)).toEqual([])
      if (steps().some(({ id }) => rollbacksOf(id) > 1)) seen.add('two rollbacks')
      seen.add(simulator.entries.at(-1).receipt.decision)
    }
  }
  check(fc.property(refunds, moves(80), fc.noBias(fc.nat(120)), holds))
  expect([...seen]).toEqual(expect.arrayContaining(['release', 'retake', 'two rollbacks']))
})

test('a recovery holds what the whole history does, also after late reports and their release', () => {
  function holds(refund, kept, played, haltAt) {
    const both = [history(refund), history(refund)]
    const [whole, rewound] = both
    for (const move of kept) for (const each of both) each.play(move)
    for (const [index, move] of played.entries()) {
      if (index === haltAt) whole.halt()
      whole.play(move)
    }
    const lost = recover(rewound, whole)
    whole.halt()
    // A recovery expires a rollback that has not started.
    for (const each of both) each.simulator.advance(HOUR)

    function compare() {
      const [totals, recovered] = [whole.totals(), rewound.totals()]
      for (const account in totals) expect(recovered[account]).toBeGreaterThanOrEqual(totals[account])
      // A verified step is not kept, so its release after a rollback finds nothing to return.
      if (!lost.some(({ receipt }) => receipt.decision === 'release' && receipt.status === 'verified'))
        expect(recovered).toEqual(totals)
    }
    compare()
    for (const { id, outcome, args } of whole.steps().filter(({ status }) => status === 'unknown'))
      expect(rewound.run.now({ id })).toMatchObject({ status: 'unknown', late: outcome.late, ...(args && { args }) })
    for (const [who, type, fields] of [SUCCEED, GIVE_UP]) {
      for (const { id: step } of whole.steps().filter(({ status, outcome }) => status === 'unknown' || !outcome?.hash))
        for (const { run } of both) run.as(who, type, { ...fields, step })
      compare()
    }
    for (const { id: step } of rewound.steps()) {
      const [allowed, ordered] = both.map(({ run }) => run.as('boss', 'rollback', { step }).status === 'allowed')
      expect(allowed || !ordered).toBe(true)
    }
  }
  check(fc.property(refunds, moves(10), moves(25), fc.noBias(fc.nat(50)), holds))
})
