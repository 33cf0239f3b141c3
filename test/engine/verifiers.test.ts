import { expect, test } from 'vitest'
import { MINUTE } from '../../src/base/duration'
import { tally } from '../../src/receipts/tally'
import { stateOf, streamWith } from './stream'

function verified(when?: string) {
  const contracts = {
    post: { effect: 'read', verifier: { role: 'checker', when }, learn: { posted: '[result.id]' } },
    other: { effect: 'read', verifier: { role: 'second' } },
    follow: { effect: 'read', require: [{ id: 'posted', that: '7 in facts.posted' }] },
  }
  const { simulator, open } = streamWith({ contracts })
  const run = open()
  const step = run.propose('post')
  const answer = (decision: string, { who = 'checker', contract = step.contract } = {}) =>
    run.as(who, 'verification', {
      step: step.id,
      decision,
      contract,
      when: run.now(step).verdict === 'allow' ? 'after' : 'before',
    })
  return { simulator, run, step, answer }
}

test('a second answer about the args does not vouch for the result', () => {
  const { run, step } = verified()
  const agree = (when) =>
    run.as('checker', 'verification', { step: step.id, decision: 'agree', contract: step.contract, when })
  expect([agree('after'), agree('before').status]).toEqual(['wrong-status', 'allowed'])
  run.perform(run.as('agent', 'claim', { step: step.id }), { id: 7 })
  expect([agree(undefined), agree('before'), agree('after').status]).toEqual(['invalid', 'wrong-status', 'verified'])
})

test('by default one agrees before and after, and only then is the result shown, learned from and hard', () => {
  const { run, step, answer } = verified()
  expect([step.verdict, step.status]).toEqual(['ask', 'verifying'])
  expect(answer('agree').status).toBe('allowed')
  const reported = run.perform(run.as('agent', 'claim', { step: step.id }), { id: 7 })
  expect(reported).toMatchObject({ status: 'verifying', result: null, evidence: 'soft' })
  expect(run.propose('follow').verdict).toBe('deny')
  expect(answer('agree')).toMatchObject({ status: 'verified', evidence: 'hard' })
  expect(run.propose('follow').verdict).toBe('allow')
})

test('agreeing only beforehand leaves the result soft', () => {
  const { run, step, answer } = verified('before')
  answer('agree')
  const reported = run.perform(run.as('agent', 'claim', { step: step.id }))
  expect(reported).toMatchObject({ status: 'verified', evidence: 'soft' })
})

test.each([
  ['before', 'refusal', 'denied verifier', 'open', 'verifier_refused checker 1'],
  ['before', 'silence', 'denied verifier', 'open', 'verifier_silent post 1'],
  ['after', 'refusal', 'violated verifier', 'paused', 'verifier_refused checker 1'],
  ['after', 'silence', 'violated verifier', 'paused', 'verifier_silent post 1'],
])('%s a step, %s leaves it %s and the run %s, and is counted', (when, kind, state, status, count) => {
  const { simulator, run, step, answer } = verified(when)
  if (when === 'after') run.perform(step)
  if (kind === 'refusal') answer('refuse')
  else simulator.advance(15 * MINUTE)
  expect([stateOf(run.now(step)), run.status()]).toEqual([state, status])
  expect(simulator.entries.flatMap(({ receipt }) => tally(receipt)).map((each) => each.join(' '))).toContain(count)
})

test('an answer about another contract counts for nothing, and pauses the run', () => {
  const { run, answer } = verified()
  expect(stateOf(answer('agree', { contract: run.contracts.other }))).toBe('verifying contract-mismatch')
  expect(run.status()).toBe('paused')
})

test('nobody verifies who serves two contracts, proposes in the run, or lacks the role', () => {
  const { simulator, run, step, answer } = verified()
  simulator.addPrincipal({ id: 'both', kind: 'service', roles: ['checker', 'second'] })
  simulator.addPrincipal({ id: 'agent', kind: 'agent', roles: ['checker'] })
  const refusals = ['both', 'agent', 'admin'].map((who) => answer('agree', { who }))
  expect(refusals).toEqual(['separation', 'separation', 'forbidden'])
  expect(run.now(step).status).toBe('verifying')
})

test('a suspended verifier cannot pause the run by naming another contract', () => {
  const { simulator, run, answer } = verified()
  simulator.addPrincipal({ id: 'checker', kind: 'service', roles: ['checker'], status: 'suspended' })
  expect([answer('agree', { contract: 'other' }), run.status()]).toEqual(['suspended', 'open'])
})
