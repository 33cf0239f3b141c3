import { describe, expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { LIMITS } from '../../src/base/limits'
import { stateOf, streamWith } from './stream'

const act = { effect: 'reversible' }
const outside = { ...act, executor: { role: 'runner' } }

test('a learn that errors teaches nothing, and the receipt names it', () => {
  const read = { ...act, learn: { good: '[result.a]', bad: '[result.missing]' } }
  const use = { ...act, require: [{ id: 'known', that: "'x' in facts.good && size(facts.bad) == 0" }] }
  const { simulator, open } = streamWith({ contracts: { read, use } })
  const run = open()
  expect(run.perform(run.propose('read'), { a: 'x' }).status).toBe('verified')
  expect(simulator.entries.at(-1).receipt.unlearned).toEqual(['bad'])
  expect([run.propose('use').verdict, open().propose('use').verdict]).toEqual(['allow', 'deny'])
})

describe('a list of blocked payees', () => {
  const scan = { ...outside, learn: { blocked: 'result' } }
  const copy = { ...outside, learn: { copied: 'facts.blocked' } }
  const payUnless = (fact) => ({ ...outside, require: [{ id: 'clear', that: `!(args.to in facts.${fact})` }] })
  const stream = () =>
    streamWith({ contracts: { scan, copy, pay: payUnless('blocked'), pay_by_copy: payUnless('copied') } })

  test('that comes once its run is full stops a claim', () => {
    const { simulator, open } = stream()
    const run = open()
    const [scanning, { id: step }] = [run.propose('scan'), run.propose('pay', { to: 'eve' })]
    const key = `run/${run.id}`
    simulator.state.put(key, { ...simulator.state.get(key), bytes: LIMITS.runBytes })
    run.perform(scanning, ['eve'])
    expect(run.as('runner', 'claim', { step })).toBe('no-longer-allowed')
  })

  test.each([
    ['has too many names', Array.from({ length: 25_000 }, (_, index) => `payee ${index}`)],
    ['is too long', ['x'.repeat(LIMITS.bodyBytes)]],
  ])('that %s to learn lets nothing past, nor does a copy of it', (_, others) => {
    const run = stream().open()
    run.perform(run.propose('scan'), ['eve', ...others])
    run.perform(run.propose('copy'))
    const [direct, copied] = ['pay', 'pay_by_copy'].map((action) => run.propose(action, { to: 'eve' }))
    expect([stateOf(direct), stateOf(copied)]).toEqual(['denied clear', 'denied clear'])
    expect(direct.reasons[0].message).toContain('facts.blocked is incomplete')
  })
})

describe('an older result does not replace a newer one', () => {
  const check = { ...outside, learn: { state: 'result' } }
  const that = "facts.state.open == false && facts.state.older && last('check').result.open == false"
  const use = { ...act, require: [{ id: 'latest', that }] }
  const [older, newer] = [{ open: true, older: true }, { open: false }]

  test('when its verifier answers second', () => {
    const run = streamWith({
      contracts: { check: { ...check, verifier: { role: 'checker', when: 'after' } }, use },
    }).open()
    const steps = [older, newer].map((result) => run.perform(run.propose('check'), result))
    for (const { id: step, contract } of steps.reverse())
      run.as('checker', 'verification', { step, contract, decision: 'agree' })
    expect(run.propose('use').verdict).toBe('allow')
  })

  test('when a supervisor resolves it late', () => {
    const { simulator, open } = streamWith({ ttl: '1d', contracts: { check, use } })
    const run = open()
    const { id: step } = run.propose('check')
    run.as('runner', 'claim', { step })
    simulator.advance(HOUR)
    run.perform(run.propose('check'), newer)
    run.as('boss', 'resolve', { step, outcome: 'verified', result: older })
    expect(run.propose('use').verdict).toBe('allow')
  })
})
