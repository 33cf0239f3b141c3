import fc from 'fast-check'
import { expect, test } from 'vitest'
import { HOUR, MINUTE } from '../../src/base/duration'
import { LIMITS } from '../../src/base/limits'
import { stateOf, streamWith } from './stream'

const pay = { effect: 'read', executor: { role: 'runner' }, timeout: '30d' }
const BUDGET = { id: 'cap', sum: 'args.amount', max: 10, per: 'stream', window: '1h' }
const withBudget = (keys = {}) => streamWith({ ttl: '30d', contracts: { pay }, budgets: [{ ...BUDGET, ...keys }] })

test('a sliding budget is never overspent, and frees an amount at most a slice of its window late', () => {
  const payment = fc.record({ cents: fc.integer({ min: 1, max: 60 }), after: fc.nat(3 * MINUTE) })
  const verdicts = new Set()

  function play(payments) {
    const { simulator, open } = withBudget()
    const [run, paid] = [open(), []]
    const within = (span: number) => paid.reduce((sum, { cents, at }) => sum + (at > simulator.now - span) * cents, 0)
    for (const { cents, after } of payments) {
      simulator.advance(after)
      const step = run.propose('pay', { amount: cents / 100 })
      verdicts.add(step.verdict)
      if (step.verdict === 'deny') expect(within(HOUR + HOUR / 32) + cents).toBeGreaterThan(1000)
      else {
        expect(within(HOUR) + cents).toBeLessThanOrEqual(1000)
        run.perform(step)
        paid.push({ cents, at: simulator.now })
      }
    }
    for (const [, { spent }] of simulator.state.scan('ledger/budget/')) expect(spent.length).toBeLessThanOrEqual(50)
  }

  fc.assert(fc.property(fc.noBias(fc.array(payment, { minLength: 200, maxLength: 200 })), play), {
    seed: 1,
    numRuns: 15,
  })
  expect(verdicts).toEqual(new Set(['allow', 'deny']))
})

test('amounts add as decimals', () => {
  const run = withBudget({ max: 0.3 }).open()
  expect([0.1, 0.2, 1e-9].map((amount) => run.propose('pay', { amount }).verdict)).toEqual(['allow', 'allow', 'deny'])
})

test.each([-1, '5', null])('an amount of %j denies, even where the budget would only ask', (amount) => {
  expect(stateOf(withBudget({ else: 'ask' }).open().propose('pay', { amount }))).toBe('denied cap')
})

test('a reservation does not lapse, and its window starts when the step finishes', () => {
  const { simulator, open } = withBudget()
  const run = open()
  const verdictAfter = (time: number) => {
    simulator.advance(time)
    return run.propose('pay', { amount: 1 }).verdict
  }
  const slow = run.propose('pay', { amount: 10 })
  expect(verdictAfter(5 * HOUR)).toBe('deny')
  run.perform(slow)
  expect([verdictAfter(HOUR - 1), verdictAfter(1)]).toEqual(['deny', 'allow'])
})

test.each([
  ['an outside executor', pay, 'runner', 'allow'],
  ['the agent itself', { effect: 'read' }, 'agent', 'deny'],
])('a failure reported by %s frees the budget and the key only if it is hard evidence', (_, contract, who, verdict) => {
  const run = streamWith({ contracts: { pay: { ...contract, once: "'k'" } }, budgets: [BUDGET] }).open()
  const { id: step } = run.propose('pay', { amount: 10 })
  run.as(who, 'claim', { step })
  run.as(who, 'result', { step, error: 'Declined.' })
  const again = run.propose('pay', { amount: 10 })
  expect([again.verdict, again.reasons.length]).toEqual([verdict, verdict === 'deny' ? 2 : 0])
})

test.each([
  [{ per: 'run' }, 'deny allow allow'],
  [{ per: 'principal' }, 'deny deny allow'],
  [{ per: 'stream' }, 'deny deny deny'],
  [{ key: 'args.to' }, 'allow deny deny'],
])('a budget with %j, once spent, gives another key, run and principal: %s', (keys, verdicts) => {
  const { simulator, open } = withBudget(keys)
  simulator.addPrincipal({ id: 'other', kind: 'agent', roles: ['agent'] })
  const pays = (run, who: string, to: string) =>
    run.as(who, 'propose', { action: 'pay', args: { amount: 10, to } }).verdict
  const run = open()
  pays(run, 'agent', 'ann')
  const others = open({ participants: ['other'] })
  expect([pays(run, 'agent', 'bo'), pays(open(), 'agent', 'ann'), pays(others, 'other', 'ann')].join(' ')).toBe(
    verdicts,
  )
})

test('a rate counts a call for its window, and no longer', () => {
  const { simulator, open } = streamWith({ contracts: { pay }, rate: { max: 1, window: '2m' } })
  const run = open()
  run.propose('pay')
  simulator.advance(2 * MINUTE - 1)
  expect(run.propose('pay')).toBe('rate-limited')
  simulator.advance(1)
  expect(run.propose('pay').verdict).toBe('allow')
})

test.each([
  [2 * MINUTE - 1, 'paused'],
  [2 * MINUTE, 'open'],
])("two denials %i ms apart leave a run %s, where a monitor's window is two minutes", (apart, status) => {
  // biome-ignore lint/suspicious/noThenProperty: the policy format names this key
  const monitors = [{ id: 'probing', denials: 2, window: '2m', then: 'pause' }]
  const { simulator, open } = streamWith({ contracts: {}, monitors })
  const run = open()
  run.propose('guess')
  simulator.advance(apart)
  run.propose('guess')
  expect(run.status()).toBe(status)
})

test('an account that has lapsed is dropped, and none holds its business key', () => {
  const { simulator, open } = withBudget({ key: 'args.to' })
  const run = open()
  run.perform(run.propose('pay', { amount: 1, to: 'customer-7' }))
  const accounts = () => [...simulator.state.scan('ledger/budget/')]
  expect(accounts()).toHaveLength(1)
  expect(JSON.stringify(accounts())).not.toContain('customer-7')
  simulator.advance(HOUR)
  expect(accounts()).toEqual([])
})

test('a status says when a budget has more keys than it read', () => {
  const budgets = [{ id: 'each', key: 'args.id', max: 5, per: 'stream' }]
  const { send, open } = streamWith({ budgets, contracts: { look: { effect: 'read' } } })
  const run = open()
  const partial = () => send('admin', { type: 'activity' }).budgets[0].partial
  for (let id = 1; id < LIMITS.accountsShown; id++) run.propose('look', { id })
  expect(partial()).toBeUndefined()
  for (const id of ['one more', 'and another']) run.propose('look', { id })
  expect(partial()).toBe(true)
})
