import { beforeAll, expect, test } from 'vitest'
import { check } from '../../scripts/chaos/checks'
import { type Outcome, runChaos } from '../../scripts/chaos/run'
import { workerBuild } from '../support/build'

let outcome: Outcome
beforeAll(async () => {
  outcome = await runChaos(await workerBuild(), { seed: 'test', steps: 300, kills: 1, agents: 6 })
}, 240_000)

const broken = (evidence) => Object.entries(check(evidence)).flatMap(([name, found]) => (found.length ? [name] : []))

test('every promise outlives a kill', () => {
  expect([outcome.kills, outcome.steps.length, broken(outcome)]).toEqual([1, 300, []])
})

const lastSegment = ({ segments }) => Object.keys(segments).at(-1)
const allFailed = ({ segments }) => ({
  segments: Object.fromEntries(
    Object.entries<string>(segments).map(([key, text]) => [key, text.replaceAll('"verified"', '"failed"')]),
  ),
})
const withEffect = ({ effects }, change) => ({ effects: [...effects, { ...effects[0], ...change }] })

test.each<[string, (outcome: Outcome) => object]>([
  [
    'every chain verifies from R2 alone',
    (o) => ({
      segments: { ...o.segments, [lastSegment(o)]: o.segments[lastSegment(o)].replace('halted', 'completed') },
    }),
  ],
  ['every answered receipt exists', (o) => ({ receipts: [...o.receipts, 'sha256:lost'] })],
  ['every receipt reached the collector, in order', (o) => ({ exported: o.exported.toReversed() })],
  ['no retry had a second effect', (o) => ({ steps: o.steps.slice(1) })],
  ['every payment has a receipt', (o) => withEffect(o, { step: 'step_unheard_of' })],
  ['no step was performed twice', (o) => withEffect(o, { invoice: 'another' })],
  ['no invoice was paid twice', (o) => withEffect(o, { step: 'step_another' })],
  ['no budget is overspent', (o) => ({ budget: o.budget - 100 })],
  ['no grant is overspent', (o) => ({ grants: new Map([...o.grants.keys()].map((id) => [id, 0])) })],
  ['no payment that was made is recorded as failed', allFailed],
  ['no refresh token was lost', () => ({ spentTokens: ['refresh-0'] })],
  ['a retry, a poll and a refresh were seen', () => ({ quirks: new Set() })],
  ['every limit was reached', () => ({ segments: {} })],
])('the check that %s can fail', (promise, spoil) => {
  expect(broken({ ...outcome, ...spoil(outcome) })).toContain(promise)
})
