import { describe, expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { LIMITS } from '../../src/base/limits'
import { stateOf, streamWith } from './stream'

// Whatever let a step through must still stand when it is claimed.

const pay = { effect: 'reversible', executor: { role: 'runner' } }
const revoke = ({ principals }, id: string) => principals.set(id, { ...principals.get(id), status: 'revoked' })
const claim = (run, step) => {
  run.as('runner', 'claim', { step: step.id })
  return run.as('admin', 'getStep', { step: step.id })
}

describe('a step over a budget', () => {
  function over(orElse: string) {
    const budgets = [{ id: 'cap', sum: 'args.amount', max: 10, per: 'stream', else: orElse }]
    const { simulator, open } = streamWith({ contracts: { pay }, budgets })
    const grant = { id: 'g', stream: 'work', actions: ['pay'], resource: '*', issuer: 'boss', uses: 1, expiresAt: 9e15 }
    simulator.grants.set('agent', [grant])
    const run = open()
    const within = run.propose('pay', { amount: 5 })
    return { simulator, run, within, step: run.propose('pay', { amount: 100 }) }
  }

  test("keeps its grant's use when claimed, and does not drag down one that was within the limit", () => {
    const { run, within, step } = over('grant')
    expect(claim(run, step)).toMatchObject({ status: 'running', grant: 'g' })
    expect(stateOf(run.propose('pay', { amount: 100 }))).toBe('denied cap')
    expect(claim(run, within)).toMatchObject({ status: 'running', grant: null })
  })

  test('is denied once its grant is revoked', () => {
    const { simulator, run, step } = over('grant')
    simulator.grants.clear()
    expect(stateOf(claim(run, step))).toBe('denied cap')
  })

  test.each([
    [false, 'running'],
    [true, 'pending cap'],
  ])('with its approver revoked: %s, is %s', (revoked, state) => {
    const { simulator, run, step } = over('ask')
    run.as('boss', 'approval', { step: step.id, decision: 'approve' })
    if (revoked) revoke(simulator, 'boss')
    expect(stateOf(claim(run, step))).toBe(state)
  })
})

test("a verifier's agreement lapses with the verifier", () => {
  const { simulator, open } = streamWith({ contracts: { pay: { ...pay, verifier: { role: 'checker' } } } })
  const run = open()
  const step = run.propose('pay')
  run.as('checker', 'verification', { step: step.id, decision: 'agree', contract: step.contract })
  revoke(simulator, 'checker')
  expect(stateOf(claim(run, step))).toBe('verifying verifier')
})

describe('a rollback', () => {
  function ordered() {
    const book = { ...pay, once: "'k'", rollback: { action: 'pay', args: '{}' } }
    const { simulator, open } = streamWith({ contracts: { pay, book } })
    const run = open()
    const { id: step } = run.perform(run.propose('book'))
    return { simulator, run, step, undo: run.as('boss', 'rollback', { step }) }
  }

  test('lapses with its supervisor, and is offered again', () => {
    const { simulator, run, step, undo } = ordered()
    revoke(simulator, 'boss')
    expect(stateOf(claim(run, undo))).toBe('denied revoked')
    expect(run.as('admin', 'rollback', { step }).status).toBe('allowed')
  })

  test('frees what the step held only once it is verified', () => {
    const { run, step, undo } = ordered()
    expect(run.as('boss', 'resolve', { step, release: true })).toBe('wrong-status')
    run.perform(undo)
    expect(run.propose('book').verdict).toBe('deny')
    run.as('boss', 'resolve', { step, release: true })
    expect(run.propose('book').verdict).toBe('allow')
  })
})

test('a step is never so large that its row could not take its next status', () => {
  const { simulator, open } = streamWith({ ttl: '1d', contracts: { pay } })
  const run = open()
  const text = 'é'.repeat(LIMITS.stepBytes / 4)
  expect(run.propose('pay', { text, more: text })).toBe('too-large')
  const step = run.propose('pay', { text })
  expect(run.perform(step, text)).toBe('too-large')
  simulator.advance(HOUR)
  expect(run.as('runner', 'result', { step: step.id, result: text })).toBe('too-large')
  expect(run.now(step).status).toBe('unknown')
})
