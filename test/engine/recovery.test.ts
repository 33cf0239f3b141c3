import { describe, expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { OUTBOX } from '../../src/engine/state/tables'
import { saltedHash } from '../../src/receipts/format'
import { outside, paying } from './payment'
import { recover, stateOf, streamWith } from './stream'

// Each test plays two streams alike up to a point, goes on in the whole one, and recovers the other from it.

const twice = (make) => [make(), make()]
const GIVE_UP = { outcome: 'failed', release: true }

/** A step that was running, in a run that the recovered stream had never seen. */
function lostStep(keys, { payloads = true, ...opening } = {}) {
  const [whole, rewound] = twice(() => streamWith(keys))
  const run = whole.open(opening)
  const { id: step } = run.propose('pay', { id: 7 })
  run.as('runner', 'claim', { step })
  recover(rewound, whole, { payloads })
  const on = (who, type, fields = {}) => rewound.send(who, { type, run: run.id, step, ...fields })
  return { ...rewound, on }
}

describe('a step that was lost while it ran', () => {
  test('shows its supervisor its args, and links to the guard', () => {
    const notify = { url: 'https://hooks.example', secret: 'hooks' }
    const { on, simulator } = lostStep({ contracts: { pay: outside }, notify }, { origin: 'https://guard.example' })
    expect(on('boss', 'getStep')).toMatchObject({ status: 'unknown', args: { id: 7 }, expires_at: null })
    const links = Array.from(simulator.state.scan(OUTBOX), ([, { body }]) => new URL(JSON.parse(body).data.link))
    expect(links.map(({ host }) => host)).toEqual(['guard.example', 'guard.example'])
  })

  test.each([true, false])("is not refunded twice in its customer's partition (payloads: %s)", (payloads) => {
    const pay = { ...outside, rollback: { action: 'refund', args: "{'ref': result.ref}" } }
    const contracts = { pay, refund: { ...outside, once: 'args.ref' } }
    const input = { customer: 'ann' }
    const { on, open } = lostStep({ partition: { by: 'input.customer', shards: 1 }, contracts }, { input, payloads })
    on('boss', 'resolve', { outcome: 'verified', result: { ref: 'r1' } })
    const other = open({ input })
    const refund = other.propose('refund', { ref: 'r1' })
    expect(on('boss', 'rollback')).toBe('no-rollback')
    other.as('boss', 'cancel', { step: refund.id })
    expect(on('boss', 'rollback').status).toBe(payloads ? 'allowed' : undefined)
  })

  test.each(["'agent' in principal.roles", "phase == 'open'"])('can be verified though ensure reads %s', (that) => {
    const { on } = lostStep({ phases: ['open'], contracts: { pay: { ...outside, ensure: [{ id: 'rule', that }] } } })
    on('runner', 'result', { result: {} })
    expect(on('boss', 'resolve', { outcome: 'verified' }).status).toBe('verified')
  })

  test('gets a salt that a payload gives, where its own is gone', () => {
    const { on, simulator } = lostStep({ contracts: { pay: outside } }, { payloads: false })
    on('boss', 'resolve', { outcome: 'verified', result: 1 })
    const { receipt, payload } = simulator.entries.at(-1)
    expect([receipt.result_hash, payload.value.step_salt.length]).toEqual([saltedHash(payload.value.step_salt, 1), 32])
  })

  test('comes back from a run whose input was null', () => {
    const partition = { by: "input == null ? 'nobody' : input.customer", shards: 1 }
    const { on } = lostStep({ partition, contracts: { pay: outside } }, { input: null })
    expect(on('boss', 'getStep').status).toBe('unknown')
  })

  test('shows a service that proposed it no redacted path, though an approver had edited it', () => {
    const [whole, rewound] = twice(() =>
      streamWith({ contracts: { pay: { ...outside, ask: true, redact: ['card'], readers: ['agent'] } } }),
    )
    for (const { simulator } of [whole, rewound])
      simulator.addPrincipal({ id: 'agent', kind: 'service', roles: ['agent'] })
    const run = whole.open()
    const { id: step } = run.as('boss', 'approval', { step: run.propose('pay').id, decision: 'edit', args: { id: 1 } })
    run.as('runner', 'claim', { step })
    for (const report of [{ unknown: '?' }, { result: { card: '4111' } }])
      run.as('runner', 'result', { step, ...report })
    recover(rewound, whole)
    const lateFor = (who) => rewound.send(who, { type: 'getStep', run: run.id, step }).late
    expect([lateFor('boss'), lateFor('agent')]).toEqual([{ result: { card: '4111' } }, undefined])
  })

  test('takes the report of the agent whose args an approver had edited', () => {
    const [whole, rewound] = twice(() => streamWith({ contracts: { pay: { effect: 'irreversible', ask: true } } }))
    const run = whole.open()
    const { id } = run.as('boss', 'approval', { step: run.propose('pay').id, decision: 'edit', args: { id: 1 } })
    run.as('agent', 'claim', { step: id })
    recover(rewound, whole)
    expect(rewound.send('agent', { type: 'result', run: run.id, step: id, result: {} }).status).toBe('unknown')
  })
})

test.each([
  ['before the lost part', true],
  ['in it', false],
])('a step proposed %s, and edited twice, is rolled back for its proposer and not its editor', (_, kept) => {
  const rollback = { action: 'refund', args: "{'card': result.card}" }
  const approvers = { role: 'boss', quorum: 2 }
  const pay = { ...outside, ask: true, approvers, redact: ['card'], rollback }
  const [whole, rewound] = twice(() => streamWith({ contracts: { pay, refund: outside } }))
  for (const { simulator } of [whole, rewound]) {
    simulator.addPrincipal({ id: 'agent', kind: 'service', roles: ['agent'] })
    simulator.addPrincipal({ id: 'second', kind: 'human', roles: ['boss'] })
  }
  if (kept) rewound.open().propose('pay')
  const run = whole.open()
  let step = run.propose('pay').id
  for (const id of [1, 2]) step = run.as('boss', 'approval', { step, decision: 'edit', args: { id } }).id
  run.as('second', 'approval', { step, decision: 'approve' })
  run.as('runner', 'claim', { step })
  recover(rewound, whole)
  const on = (who, type, fields = {}) => rewound.send(who, { type, run: run.id, step, ...fields })
  expect(on('boss', 'resolve', { outcome: 'verified', result: { card: '4111' } }).proposer).toBe('agent')
  const undo = on('boss', 'rollback')
  expect(undo.args).toEqual({ card: '4111' })
  expect(on('agent', 'getStep', { step: undo.id })).toMatchObject({ id: undo.id, args: undefined })
})

describe('a late success', () => {
  function lateSuccess(payloads, result) {
    const [whole, rewound] = twice(() => paying({ pay: { ensure: [{ id: 'ok', that: 'result.ok' }] } }))
    for (const { run, on } of [whole, rewound]) {
      run.as('app', 'halt')
      on('boss', 'resolve', GIVE_UP)
    }
    // Or the two would draw the same salt.
    whole.open()
    whole.report(result)
    recover(rewound, whole, { payloads })
    return { ...rewound, whole }
  }

  test('is shown to the supervisor, and must pass ensure', () => {
    const { on } = lateSuccess(true, { ok: false })
    expect(on('boss', 'getStep').late).toEqual({ result: { ok: false } })
    expect(on('boss', 'resolve', { outcome: 'verified' })).toBe('invalid')
  })

  test('with no payloads still takes back its key, and says that it came', () => {
    const { on, payAgain } = lateSuccess(false, { ok: true })
    expect([payAgain(), on('boss', 'getStep').reasons[0].message]).toEqual([
      'denied once',
      expect.stringContaining('has reported'),
    ])
  })

  test('is hashed with a salt that its payload gives, also when it is resolved', () => {
    const { on, simulator, whole } = lateSuccess(true, { ok: true })
    const { receipt, payload } = whole.simulator.entries.at(-1)
    expect(receipt.result_hash).toBe(saltedHash(payload.value.step_salt, { ok: true }))
    expect(on('boss', 'resolve', { outcome: 'verified' }).status).toBe('verified')
    expect(simulator.entries.at(-1).receipt.result_hash).toBe(receipt.result_hash)
  })
})

describe.each(['live', 'ended'])('a rollback in a %s run', (state) => {
  function ordered(refund, goOn) {
    const [whole, rewound] = twice(() => paying({ refund }))
    for (const { run, report } of [whole, rewound]) {
      report()
      if (state === 'ended') run.as('app', 'halt')
    }
    const undo = whole.on('boss', 'rollback')
    goOn(whole.run, undo)
    recover(rewound, whole)
    return { ...rewound, step: undo.id }
  }

  test('that had not started cannot be claimed, and goes back to the inbox with a webhook', () => {
    const { simulator, run, step, tasks, on, webhooks } = ordered({}, () => {})
    simulator.now -= 1
    expect(run.as('runner', 'claim', { step })).toBe(state === 'ended' ? 'wrong-status' : 'run-ended')
    expect(webhooks()).toContain('rollback.failed')
    expect([tasks(), on('boss', 'rollback').status]).toEqual([['rollback pay'], 'allowed'])
  })

  test('that was verified is not offered again, and lets the step be released', () => {
    const { on, payAgain } = ordered({}, (run, undo) => run.perform(undo))
    expect(on('boss', 'rollback')).toBe('wrong-status')
    on('boss', 'resolve', { release: true })
    expect(payAgain()).toBe('allowed')
  })

  test('that the agent had claimed frees nothing, and takes its report', () => {
    const { simulator, run, on, step } = ordered({ executor: 'self' }, (run, { id }) =>
      run.as('agent', 'claim', { step: id }),
    )
    simulator.advance(HOUR)
    expect([on('boss', 'rollback'), on('boss', 'resolve', { release: true })]).toEqual(['wrong-status', 'wrong-status'])
    expect(run.as('agent', 'result', { step, result: {} }).status).toBe('unknown')
  })

  test('whose verifier had not answered goes to a supervisor', () => {
    const { tasks } = ordered({ verifier: { role: 'checker', when: 'after' } }, (run, undo) => run.perform(undo))
    expect(tasks()).toEqual(['resolve refund'])
  })
})

test.each([
  ['agree', 'verified'],
  ['refuse', 'violated verifier'],
])('a step whose verifier chose to %s in the lost part is %s, and offered for rollback', (decision, state) => {
  const [whole, rewound] = twice(() => paying({ pay: { verifier: { role: 'checker', when: 'after' } } }))
  const [{ contract }] = [whole.report(), rewound.report()]
  whole.on('checker', 'verification', { decision, contract })
  recover(rewound, whole)
  expect(stateOf(rewound.on('boss', 'getStep'))).toBe(state)
  expect(rewound.on('boss', 'rollback').status).toBe('allowed')
})

test('a rollback that waits is denied once an earlier one was verified, though the step was released since', () => {
  const rollback = { action: 'refund', args: "{'ref': result.ref}", within: '1h' }
  const [whole, rewound] = twice(() => paying({ pay: { rollback }, refund: { timeout: '1d' } }))
  const [[first, second]] = [whole, rewound].map(({ simulator, run, on, report }) => {
    report()
    run.as('app', 'halt')
    const first = { step: on('boss', 'rollback').id }
    run.as('runner', 'claim', first)
    run.as('runner', 'result', { ...first, unknown: '?' })
    run.as('boss', 'resolve', { ...first, ...GIVE_UP })
    const second = { step: on('boss', 'rollback').id }
    simulator.advance(2 * HOUR)
    return [first, second]
  })
  whole.run.as('runner', 'result', { ...first, result: {} })
  whole.run.as('boss', 'resolve', { ...first, outcome: 'verified' })
  expect(whole.on('boss', 'resolve', { release: true }).status).toBe('verified')
  recover(rewound, whole)
  expect(rewound.run.as('runner', 'claim', second)).toBe('no-longer-allowed')
})

test('a lost lesson brings back none that it had pushed out, and pushes out no more', () => {
  const memory = { schema: { type: 'string' }, keep: 2, review: false }
  const [whole, rewound] = twice(() =>
    streamWith({ contracts: { pay: outside }, done: [{ id: 'paid', action: 'pay' }], memory }),
  )
  function teach({ open }, lesson) {
    const run = open()
    run.perform(run.propose('pay'))
    run.as('agent', 'complete', { plan: ['pay'], lesson })
  }
  for (const lesson of ['first', 'second']) for (const each of [whole, rewound]) teach(each, lesson)
  teach(whole, 'lost')
  recover(rewound, whole)
  expect(rewound.open().memory.lessons.map(({ lesson }) => lesson)).toEqual(['second'])
})

test('a run that ended in the lost part says why, and has nothing queued', () => {
  const [whole, rewound] = twice(() => paying())
  for (const { run } of [whole, rewound]) {
    run.as('boss', 'pause')
    expect(stateOf(run.propose('pay', { id: 8 }))).toBe('queued queue')
  }
  const { cause } = whole.run.as('app', 'halt')
  recover(rewound, whole)
  expect(rewound.run.as('boss', 'getRun')).toMatchObject({ status: 'halted', queued: 0, cause: { rule: cause.rule } })
})
