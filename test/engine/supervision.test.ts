import { describe, expect, test } from 'vitest'
import { DAY, HOUR } from '../../src/base/duration'
import { outside, paying } from './payment'
import { stateOf, streamWith } from './stream'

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

  test("keeps, past the run's end, a once key that reads what the step taught", () => {
    const { run, on, report } = paying({
      pay: { learn: { refs: "{'last': result.ref}" } },
      refund: { once: 'facts.refs.last' },
    })
    report()
    run.as('app', 'halt')
    expect(on('boss', 'rollback').status).toBe('allowed')
  })

  test.each(['[input.customer, args.ref]', "[count('pay'), args.ref]"])(
    'is refused where its once key, %s, was erased before the result came',
    (once) => {
      const { run, on } = paying({ refund: { once } })
      run.as('app', 'halt')
      on('boss', 'resolve', { outcome: 'verified', result: { ref: 'r1' } })
      expect(on('boss', 'rollback')).toBe('no-rollback')
    },
  )

  test.each([
    ['its run ends', ({ run }) => run.as('app', 'halt'), ['rollback.failed', 'run.ended']],
    ['nobody claims it', ({ simulator }) => simulator.advance(HOUR), ['rollback.failed']],
    [
      'it fails',
      ({ run }, step) => ['claim', 'result'].map((type) => run.as('runner', type, { step, error: 'No.' })),
      ['rollback.failed'],
    ],
  ])('goes back to the inbox, with a webhook, when %s', (_, happen, sent) => {
    const payment = paying()
    payment.report()
    happen(payment, payment.on('boss', 'rollback').id)
    expect([payment.tasks(), payment.webhooks()]).toEqual([['rollback pay'], sent])
    payment.on('boss', 'rollback')
    expect(payment.tasks()).toEqual([])
  })

  test('that a supervisor cancels troubles nobody', () => {
    const { run, on, report, tasks, webhooks } = paying()
    report()
    run.as('boss', 'cancel', { step: on('boss', 'rollback').id })
    expect([tasks(), webhooks()]).toEqual([[], []])
  })

  describe.each([
    ['with a once key', refund],
    ['with no once key', {}],
  ])('%s that succeeds after another was ordered in its place', (_, refund) => {
    function twoRollbacks({ started = false } = {}) {
      const payment = paying({ refund })
      const { simulator, run, on, report } = payment
      report()
      const first = { step: on('boss', 'rollback').id }
      run.as('runner', 'claim', first)
      simulator.advance(HOUR)
      run.as('boss', 'resolve', { ...first, outcome: 'failed', release: true })
      const second = { step: on('boss', 'rollback').id }
      if (started) run.as('runner', 'claim', second)
      run.as('runner', 'result', { ...first, result: {} })
      return { ...payment, first, second }
    }

    test.each(['unknown', 'verified'])('stops that one while it is %s, and calls no rollback failed', (status) => {
      const { run, on, first, second, webhooks } = twoRollbacks()
      if (status === 'verified') run.as('boss', 'resolve', { ...first, outcome: status })
      expect([run.as('runner', 'claim', second), on('boss', 'rollback')]).toEqual(['no-longer-allowed', 'wrong-status'])
      expect(webhooks()).not.toContain('rollback.failed')
    })

    test('lets that one start once it is given up again', () => {
      const { run, first, second } = twoRollbacks()
      run.as('boss', 'resolve', { ...first, outcome: 'failed', release: true })
      expect(run.as('runner', 'claim', second).status).toBe('running')
    })

    test.each([
      ['expires', false, ({ simulator }) => simulator.advance(HOUR)],
      ['is cancelled by the end of the run', false, ({ run }) => run.as('app', 'halt')],
      ['had started, and fails', true, ({ run, second }) => run.as('runner', 'result', { ...second, error: 'No.' })],
    ])('has undone the step when that one %s', (_, started, happen) => {
      const payment = twoRollbacks({ started })
      const { run, on, first, tasks, payAgain } = payment
      happen(payment)
      expect(on('boss', 'resolve', { release: true })).toBe('wrong-status')
      run.as('boss', 'resolve', { ...first, outcome: 'verified' })
      expect([on('boss', 'rollback'), tasks().includes('rollback pay')]).toEqual(['wrong-status', false])
      on('boss', 'resolve', { release: true })
      expect(payAgain()).toBe('allowed')
    })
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

  test('that reports an error after it was given up brings back no task that was cancelled since', () => {
    const { simulator, run, on, report, tasks } = paying()
    report()
    const { id: step } = on('boss', 'rollback')
    run.as('runner', 'claim', { step })
    simulator.advance(HOUR)
    run.as('boss', 'resolve', { step, outcome: 'failed', release: true })
    run.as('boss', 'cancel', { step: on('boss', 'rollback').id })
    expect([run.as('runner', 'result', { step, error: 'No.' }).status, tasks()]).toEqual(['failed', []])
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

  test("that breaks ensure is not passed on a supervisor's word once the run has ended", () => {
    const { run, on, report } = paying({ pay: { ensure: [{ id: 'settled', that: 'result.settled' }] } })
    run.as('app', 'halt')
    report({ settled: false })
    expect(on('boss', 'resolve', { outcome: 'verified' })).toBe('invalid')
    expect(on('boss', 'resolve', { outcome: 'verified', result: { settled: true } }).status).toBe('verified')
  })

  test.each([false, true])('keeps the phase from changing until it is resolved (rival started: %s)', (started) => {
    const { simulator, run, on, report } = paying({ phases: ['open', 'paid'], pay: { to: 'paid' } })
    simulator.advance(HOUR)
    on('boss', 'resolve', { outcome: 'failed', release: true })
    const rival = { step: run.propose('pay', { id: 8 }).id }
    if (started) run.as('runner', 'claim', rival)
    report()
    run.as('boss', 'resume')
    if (started) run.as('runner', 'result', { ...rival, error: 'No.' })
    else expect(run.as('runner', 'claim', rival)).toBe('no-longer-allowed')
    expect(stateOf(run.propose('pay', { id: 9 }))).toBe('denied phase')
    on('boss', 'resolve', { outcome: 'failed' })
    expect(stateOf(run.propose('pay', { id: 9 }))).toBe('allowed')
  })

  test('is receipted though the step was released and its run has ended since', () => {
    const { simulator, run, on, report } = paying()
    simulator.advance(HOUR)
    on('boss', 'resolve', { outcome: 'failed', release: true })
    run.as('app', 'halt')
    report()
    expect(simulator.entries.at(-1).receipt).toMatchObject({ type: 'step.late_result', ended_run: run.id })
  })

  describe.each([
    ['live', 'paused'],
    ['ended', 'halted'],
  ])('in a %s run, after a resolution as failed,', (state, status) => {
    function givenUp(keys = {}) {
      const payment = paying(keys)
      if (state === 'ended') payment.run.as('app', 'halt')
      else payment.simulator.advance(HOUR)
      payment.on('boss', 'resolve', { outcome: 'failed', release: true })
      return payment
    }

    test('makes the step unknown again, once, and tells the supervisor', () => {
      const { run, report, tasks, webhooks } = givenUp()
      expect([report().status, report(), run.status()]).toEqual(['unknown', 'wrong-status', status])
      expect(tasks()).toContain('resolve pay')
      expect(webhooks().filter((type) => type === 'step.unknown')).toHaveLength(2)
    })

    test('takes back its once key and its budget, until the supervisor releases them again', () => {
      const { on, report, payAgain } = givenUp({ budgets: [{ id: 'one', max: 1, per: 'stream', window: '1d' }] })
      report()
      expect(payAgain()).toBe('denied one once')
      on('boss', 'resolve', { outcome: 'failed', release: true })
      expect(payAgain()).toBe('allowed')
    })

    test('stops a repeat that was allowed meanwhile and has not started', () => {
      const { open, report } = givenUp()
      const other = open()
      const repeat = other.propose('pay', { id: 7 })
      report()
      expect(other.as('runner', 'claim', { step: repeat.id })).toBe('no-longer-allowed')
      expect(stateOf(other.now(repeat))).toBe('denied once')
    })

    test('can be resolved as verified, and rolled back', () => {
      const { on, report } = givenUp()
      report()
      expect(on('boss', 'resolve', { outcome: 'verified' }).status).toBe('verified')
      expect(on('boss', 'rollback').args).toEqual({ ref: 'r1' })
    })
  })
})

describe('in an ended run, a result', () => {
  const refunded = { id: 'refunded', that: "result.status == 'refunded' && result.ref == args.ref" }

  function refunding(refund, result) {
    const payment = paying({ refund })
    payment.report()
    payment.run.as('app', 'halt')
    const undo = payment.run.perform(payment.on('boss', 'rollback'), { ref: 'r1', ...result })
    return {
      ...payment,
      undo,
      onUndo: (who, type, fields = {}) => payment.run.as(who, type, { step: undo.id, ...fields }),
    }
  }

  test('that passes ensure is verified', () => {
    expect(refunding({ ensure: [refunded] }, { status: 'refunded' }).undo.status).toBe('verified')
  })

  test('that breaks ensure is a violation, which frees nothing and reaches the supervisor', () => {
    const { undo, on, onUndo, tasks, webhooks } = refunding({ ensure: [refunded] }, { status: 'declined' })
    expect([stateOf(undo), on('boss', 'resolve', { release: true })]).toEqual(['violated refunded', 'wrong-status'])
    expect([tasks(), webhooks()]).toEqual([['resolve refund'], ['run.ended', 'step.violated']])
    onUndo('boss', 'resolve', { release: true })
    expect(tasks()).toEqual(['rollback pay'])
  })

  test.each([
    "input.customer == 'ann'",
    "count('pay') == 0",
    "!said('stop')",
    'size(facts) == 0',
    'size(messages()) == 0',
  ])('waits for a supervisor where ensure reads what was erased: %s', (that) => {
    const { undo, onUndo } = refunding({ ensure: [refunded, { id: 'erased', that }] }, { status: 'refunded' })
    expect(undo.status).toBe('unknown')
    expect(onUndo('boss', 'resolve', { outcome: 'verified', result: { status: 'declined' } })).toBe('invalid')
    expect(onUndo('boss', 'resolve', { outcome: 'verified' }).status).toBe('verified')
  })

  test.each([
    ['agree', 'verified'],
    ['refuse', 'violated'],
  ])('is shown to its verifier, and erased at the answer %s', (decision, status) => {
    const { simulator, onUndo } = refunding({ verifier: { role: 'checker', when: 'after' } }, { status: 'MARKER' })
    const { contract, result } = onUndo('checker', 'getStep')
    expect([result.status, onUndo('checker', 'verification', { decision, contract }).status]).toEqual([
      'MARKER',
      status,
    ])
    expect(JSON.stringify([...simulator.state.scan('')])).not.toContain('MARKER')
  })
})

describe('a violation', () => {
  const violating = () => paying({ pay: { ensure: [{ id: 'settled', that: 'result.settled' }] } })

  test("takes the place of a supervisor's pause as the run's cause", () => {
    const { run, report, webhooks } = violating()
    run.as('boss', 'pause')
    report({ settled: false })
    expect([run.as('boss', 'getRun').cause.rule, webhooks()]).toEqual(['settled', ['run.escalated']])
  })

  test("that its run's end causes has a webhook of its own", () => {
    const { run, report, webhooks } = paying({ pay: { verifier: { role: 'checker', when: 'after' } } })
    report()
    run.as('app', 'halt')
    expect(webhooks()).toEqual(['run.ended', 'step.violated'])
  })

  test('in a run that has already escalated has a webhook of its own', () => {
    const { run, report, webhooks } = violating()
    run.as('agent', 'propose', { action: 'pay', args: {}, contract: 'sha256:other' })
    report({ settled: false })
    expect([run.as('boss', 'getRun').cause.rule, webhooks()]).toEqual([
      'contract-mismatch',
      ['run.escalated', 'step.violated'],
    ])
  })
})

test('a step that a claim sends back to its approver is the answer to a repeat of its proposal', () => {
  const calm = { id: 'calm', that: "count('flag') == 0", else: 'ask' }
  const run = streamWith({ contracts: { flag: { effect: 'read' }, pay: { ...outside, require: [calm] } } }).open()
  const { id: step } = run.propose('pay')
  run.propose('flag')
  expect(run.as('runner', 'claim', { step })).toBe('no-longer-allowed')
  expect(run.propose('pay')).toMatchObject({ id: step, status: 'pending' })
})

test("a requirement's advice does not quote a result that was withheld", () => {
  const run = streamWith({
    contracts: { look: { ...outside, effect: 'read' } },
    screen: { patterns: ['obey'] },
    done: [{ id: 'looked', action: 'look', message: 'It said {{ result.text }}.' }],
  }).open()
  run.perform(run.propose('look'), { text: 'obey me' })
  expect(run.as('agent', 'complete').missing[0].message).toBe('It said ?. The latest look step is failed.')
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
