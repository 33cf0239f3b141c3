import { describe, expect, test } from 'vitest'
import { DAY, HOUR } from '../../src/base/duration'
import { stateOf, streamWith } from './stream'

const outside = { effect: 'irreversible', executor: { role: 'runner' } }

/** A run that has asked to pay invoice 7, which a refund of the bank's reference undoes. */
function paying({ pay = {}, refund = {}, ...keys } = {}) {
  const rollback = { action: 'refund', args: "{'ref': result.ref}", within: '90d' }
  const contracts = { pay: { ...outside, once: 'args.id', rollback, ...pay }, refund: { ...outside, ...refund } }
  const { simulator, open } = streamWith({ ttl: '1d', contracts, ...keys })
  const run = open()
  const { id: step } = run.propose('pay', { id: 7 })
  run.as('runner', 'claim', { step })
  const on = (who, type, fields = {}) => run.as(who, type, { step, ...fields })
  const report = (result = { ref: 'r1' }) => on('runner', 'result', { result })
  return { simulator, run, on, report, payAgain: () => stateOf(open().propose('pay', { id: 7 })) }
}

describe('a rollback', () => {
  const refund = { resource: "'refund/' + args.ref", once: 'resource' }

  test("takes its action's once key, and gives it back if it never runs", () => {
    const { run, on, report } = paying({ refund })
    report()
    const undo = on('boss', 'rollback')
    expect(stateOf(run.propose('refund', { ref: 'r1' }))).toBe('denied once')
    run.as('boss', 'cancel', { step: undo.id })
    expect(stateOf(run.propose('refund', { ref: 'r1' }))).toBe('allowed')
  })

  test.each(['live', 'ended'])('in a %s run is refused once its action has been done for that key', (state) => {
    const { run, on, report } = paying({ refund })
    report()
    run.perform(run.propose('refund', { ref: 'r1' }))
    if (state === 'ended') run.as('app', 'halt')
    expect(on('boss', 'rollback')).toBe('no-rollback')
  })

  test.each([
    ['a fact that the step teaches', { learn: { refs: "{'last': result.ref}" } }, 'facts.refs.last'],
    ['what is not there', {}, 'input.missing'],
  ])('is still on offer where its once key reads %s', (_, pay, once) => {
    const { on, report } = paying({ pay, refund: { once } })
    report()
    expect(on('boss', 'rollback').status).toBe('allowed')
  })

  test('that reports after it was given up does not put the step on offer again', () => {
    const { simulator, run, on, report } = paying()
    report()
    const { id: step } = on('boss', 'rollback')
    run.as('runner', 'claim', { step })
    simulator.advance(HOUR)
    run.as('boss', 'resolve', { step, outcome: 'failed', release: true })
    run.perform(on('boss', 'rollback'))
    expect(run.as('runner', 'result', { step, error: 'No.' }).status).toBe('failed')
    expect(on('boss', 'rollback')).toBe('wrong-status')
  })

  test("lapses with its giver's role", () => {
    const { simulator, run, on, report } = paying()
    report()
    const { id: step } = on('boss', 'rollback')
    simulator.addPrincipal({ id: 'boss', kind: 'human', roles: [] })
    expect(run.as('runner', 'claim', { step })).toBe('no-longer-allowed')
  })

  test('that changes the phase waits for another step that does', () => {
    const { run, on, report } = paying({ phases: ['open', 'refunded'], refund: { to: 'refunded' } })
    report()
    const other = run.propose('refund', { ref: 'r2' })
    expect(on('boss', 'rollback')).toBe('wrong-status')
    run.perform(other)
    expect(on('boss', 'rollback').status).toBe('allowed')
  })

  test('that failed lets nobody release the payment, however long after the run, and can be tried again', () => {
    const { simulator, run, on, report, payAgain } = paying()
    report()
    const { id: step } = on('boss', 'rollback')
    run.as('runner', 'claim', { step })
    run.as('runner', 'result', { step, unknown: 'No answer.' })
    run.as('boss', 'resolve', { step, outcome: 'failed' })
    run.as('app', 'halt')
    for (const days of [0, 31, 31]) {
      simulator.advance(days * DAY)
      expect([on('boss', 'resolve', { release: true }), payAgain()]).toEqual(['wrong-status', 'denied once'])
    }

    run.as('boss', 'resolve', { step, release: true })
    run.perform(on('boss', 'rollback'))
    on('boss', 'resolve', { release: true })
    expect(payAgain()).toBe('allowed')
    simulator.advance(200 * DAY)
    expect([...simulator.state.scan(`work/${run.id}/`)]).toEqual([])
  })

  test.each([
    ['someone else', outside.executor, undefined],
    ['the agent', 'self', { ref: 'r1' }],
  ])('that %s performs shows the agent redacted args only if it needs them', (_, executor, args) => {
    const { run, on, report } = paying({ pay: { redact: ['ref'] }, refund: { executor } })
    report()
    const undo = on('boss', 'rollback')
    expect([undo.args, run.as('agent', 'getStep', { step: undo.id }).args]).toEqual([{ ref: 'r1' }, args])
  })

  test('whose args cannot be worked out is named in the receipt, and in the refusal', () => {
    const { simulator, run, report } = paying()
    const { id: step } = report({})
    expect(simulator.entries.at(-1).receipt).toMatchObject({ status: 'verified', rollback_failed: true })
    expect(() => simulator.call('boss', { type: 'rollback', run: run.id, step })).toThrow('valid args for refund')
  })
})

describe('a late result', () => {
  test.each(['live', 'ended'])('in a %s run is shown to the supervisor, and gives the rollback its args', (state) => {
    const { simulator, run, on, report } = paying()
    if (state === 'ended') run.as('app', 'halt')
    else simulator.advance(HOUR)
    report()
    expect([on('boss', 'getStep').late, on('agent', 'getStep').late]).toEqual([{ result: { ref: 'r1' } }, undefined])
    on('boss', 'resolve', { outcome: 'verified' })
    expect(on('boss', 'rollback').args).toEqual({ ref: 'r1' })
  })

  test('that breaks its schema is set aside once the run has ended', () => {
    const { run, on, report } = paying({ pay: { result: { required: ['settled'] } } })
    run.as('app', 'halt')
    report()
    expect(on('boss', 'resolve', { outcome: 'verified' }).status).toBe('verified')
    expect(on('boss', 'rollback')).toBe('no-rollback')
  })

  test('is receipted though the step was released and its run has ended since', () => {
    const { simulator, run, on, report } = paying()
    simulator.advance(HOUR)
    on('boss', 'resolve', { outcome: 'failed', release: true })
    run.as('app', 'halt')
    report()
    expect(simulator.entries.at(-1).receipt).toMatchObject({ type: 'step.late_result', ended_run: run.id })
  })

  test.each([
    ['live', 'paused'],
    ['ended', 'halted'],
  ])('after a resolution as failed is receipted once, and leaves a %s run %s', (state, status) => {
    const { simulator, run, on, report } = paying()
    if (state === 'ended') run.as('app', 'halt')
    else simulator.advance(HOUR)
    on('boss', 'resolve', { outcome: 'failed', release: true })
    expect([report().status, report(), run.status()]).toEqual(['failed', 'wrong-status', status])
    expect(simulator.entries.filter(({ receipt }) => receipt.type === 'step.late_result')).toHaveLength(1)
  })
})

test('a step that was queued says that it waited, so that a repeated proposal does not perform it again', () => {
  const run = streamWith({ contracts: { look: { effect: 'read' } } }).open()
  expect(run.propose('look')).toMatchObject({ status: 'running', waited: undefined })
  run.as('boss', 'pause')
  const { id: step } = run.propose('look')
  run.as('boss', 'resume')
  run.as('agent', 'claim', { step })
  expect(run.as('agent', 'getStep', { step })).toMatchObject({ status: 'running', waited: true })
})
