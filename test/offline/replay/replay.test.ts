import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { MINUTE } from '../../../src/base/duration'
import { hashOf } from '../../../src/base/hash'
import { Problem } from '../../../src/base/problem'
import { replayRuns } from '../../../src/offline/replay'
import { Simulator } from '../../../src/offline/simulator'
import { Policy } from '../../../src/policy/compile'

const source = readFileSync(new URL('./payments.yaml', import.meta.url), 'utf8')
const original = new Policy(parse(source))
const edited = (from, to) => new Policy(parse(source.replace(from, to)))

function stage(policy = original) {
  const guard = new Simulator(policy, { stream: 'payments', shard: 0 }, Date.UTC(2026, 0, 1))
  const kinds = { app: 'service', clerk: 'agent', controller: 'human', bank: 'service', screener: 'service' }
  for (const [id, kind] of Object.entries(kinds)) guard.addPrincipal({ id, kind, roles: [id] })
  const opening = { stream: 'payments', message: 'Pay acme or abroad.', participants: ['clerk'], origin: '' }
  const open = () => guard.call('app', { type: 'open', ...opening }).id
  const propose = (run, id, amount, more = {}) =>
    guard.call('clerk', { type: 'propose', run, action: 'pay', args: { id, payee: 'acme', amount }, ...more }).id

  function pay(run, id, amount, more = {}) {
    const step = propose(run, id, amount, more)
    guard.call('bank', { type: 'claim', run, step })
    guard.call('bank', { type: 'result', run, step, result: { settled: true } })
    return step
  }

  function proofs() {
    const entries = JSON.parse(JSON.stringify(guard.entries))
    const runs = new Set(entries.flatMap(({ receipt }) => receipt.run ?? []))
    return Array.from(runs, (run) => {
      const own = entries.filter(({ receipt }) => receipt.run === run)
      const receipts = own.map(({ receipt }) => receipt)
      return {
        v: 1,
        type: 'proof',
        receipts,
        payloads: own.map(({ payload }) => payload.value),
        policy: policy.document,
      }
    })
  }
  return { guard, open, propose, pay, proofs }
}

const changesUnder = (candidate, proofs) => replayRuns(proofs, { candidate }).map(({ changes }) => changes)

/** Plays a few hundred calls, mostly ones that fit the state of some step, from several runs at once. */
function playAtRandom(seed, policy) {
  const { guard, open, proofs } = stage(policy)
  const dice = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 8000 })
  const pick = (...options) => options[dice.pop() % options.length]
  const args = () => ({
    id: dice.pop() % 25,
    payee: pick('acme', 'acme', 'abroad', 'found'),
    amount: pick(0.1, 60, 150),
  })
  const contract = policy.stream('payments').contract('publish').hash
  const grant = { stream: 'payments', actions: ['pay'], resource: '*', purpose: '', ticket: null, issuer: 'controller' }
  const runs = [open()]

  function move(run) {
    const latest = new Map(guard.entries.map(({ receipt }) => [receipt.step, receipt]))
    const on = (who, status, command) => () => {
      const fitting = [...latest.values()].filter((receipt) => receipt.status === status && receipt.step)
      const { run: own, ended_run, step, action } = fitting.at(pick(-1, -1, -2)) ?? {}
      const performer = ['pay', 'refund'].includes(action) ? 'bank' : 'clerk'
      if (step) guard.call(who ?? performer, { ...command, run: own ?? ended_run, step })
    }
    const send = (who, command) => () => guard.call(who, { ...command, run })
    const outcome = pick(
      ...Array(4).fill({ result: { settled: true, payee: 'found' } }),
      { result: {} },
      { error: 'no' },
    )
    const answer = pick({ decision: 'approve' }, { decision: 'reject' }, { decision: 'edit', args: args() })
    const often = [
      send('clerk', { type: 'propose', action: 'pay', args: args() }),
      send('clerk', { type: 'propose', action: pick('pay', 'look_up', 'publish', 'unheard_of'), args: args() }),
      send('controller', { type: 'resume' }),
      on('controller', 'pending', { type: 'approval', ...answer }),
      on('screener', 'verifying', { type: 'verification', decision: pick('agree', 'agree', 'refuse'), contract }),
      on(null, 'allowed', { type: 'claim' }),
      on(null, 'running', { type: 'result', ...outcome }),
    ]
    const rarely = pick(
      () => runs.push(open()),
      () => runs.push(open()),
      () => guard.advance(pick(1, 5, 16, 40) * MINUTE),
      () => Object.assign(guard, { now: guard.now + 11 * MINUTE }),
      () => guard.grants.set('clerk', [{ ...grant, id: `g${guard.now}`, uses: 2, expiresAt: guard.now + 30 * MINUTE }]),
      () => Object.assign(guard, { tenant: { ...guard.tenant, stopped: pick(true, false, false, false) } }),
      () =>
        guard.addPrincipal({
          id: 'clerk',
          kind: 'agent',
          roles: ['clerk'],
          status: pick('active', 'active', 'active', 'suspended'),
        }),
      send('controller', { type: pick('pause', 'pause', 'halt') }),
      send('clerk', { type: 'complete', plan: pick(undefined, undefined, []) }),
      send('app', { type: 'event', event: { type: 'user_message', payload: { text: 'found' } } }),
      on('clerk', 'allowed', { type: 'cancel' }),
      on('controller', 'unknown', { type: 'resolve', outcome: 'failed', release: true }),
      on('controller', 'verified', { type: 'rollback' }),
      on(null, 'unknown', { type: 'result', ...outcome }),
    )
    pick(...often, rarely, rarely, rarely)()
  }

  for (let turn = 0; turn < 250; turn++) {
    try {
      move(pick(runs.at(-1), ...runs.slice(-3)))
    } catch (error) {
      if (!(error instanceof Problem)) throw error
    }
  }
  return proofs()
}

test('runs played at random reproduce under their own policy, together and each alone', () => {
  const seen = new Set()
  for (let seed = 1; seed <= 12; seed++) {
    const policy = edited('then: pause', `then: ${['pause', 'halt', 'suspend'][seed % 3]}`)
    const proofs = playAtRandom(seed, policy)
    for (const set of [proofs, proofs.filter((_, index) => index % 2), ...proofs.map((proof) => [proof])]) {
      const wrong = replayRuns(set, { candidate: policy }).filter(({ fault, changes }) => fault || changes.length > 0)
      expect(wrong, `seed ${seed}`).toEqual([])
    }
    for (const { type, rules = [], grant } of proofs.flatMap(({ receipts }) => receipts)) {
      for (const name of [type, ...rules, grant && 'grant']) seen.add(name)
    }
  }
  const steps = ['decided', 'approved', 'verification', 'timed_out', 'abandoned', 'resolved', 'rollback', 'late_result']
  const others = ['hourly', 'once', 'grant', 'probing', 'queue', 'suspended', 'stopped', 'completion.refused']
  expect([...seen]).toEqual(expect.arrayContaining([...steps.map((name) => `step.${name}`), ...others]))
})

describe('under a candidate', () => {
  test('a lower threshold changes the step, and the completion follows', () => {
    const { guard, open, pay, proofs } = stage()
    const run = open()
    pay(run, 1, 10)
    const step = pay(run, 2, 90)
    guard.call('clerk', { type: 'complete', run })
    expect(changesUnder(edited('<= 100', '<= 50'), proofs())).toMatchObject([
      [
        { at: 4, step, action: 'pay', recorded: { verdict: 'allow' }, replayed: { verdict: 'ask', rules: ['small'] } },
        { step: null, recorded: { status: 'completed' }, replayed: { status: 'completion.refused' } },
      ],
    ])
  })

  test('a new budget is spent across runs, in the order of the log', () => {
    const { open, pay, proofs } = stage()
    const [first, second] = [open(), open()]
    pay(second, 1, 90)
    pay(first, 2, 90)
    const candidate = edited('budgets:', 'budgets:\n      - { id: new, sum: args.amount, max: 100, per: stream }')
    expect(changesUnder(candidate, proofs())).toMatchObject([[{ replayed: { rules: ['new'] } }], []])
  })

  test('what other runs spent counts, though they are not replayed', () => {
    const { open, pay, proofs } = stage()
    pay(open(), 1, 90)
    pay(open(), 2, 90)
    const [[change]] = changesUnder(edited('max: 400', 'max: 100'), proofs().slice(1))
    expect(change.reasons).toEqual([{ rule: 'hourly', message: expect.stringContaining('has 10 of 100 left') }])
  })

  test('what a denied step no longer spends is there for a later run', () => {
    const { open, pay, propose, proofs } = stage(edited('max: 400', 'max: 100'))
    pay(open(), 13, 90)
    propose(open(), 2, 90)
    const stricter = source
      .replace('max: 400', 'max: 100')
      .replace("args.payee != 'abroad', else: grant", 'args.id != 13')
    const verdicts = changesUnder(new Policy(parse(stricter)), proofs()).map(([change]) => change.replayed.verdict)
    expect(verdicts).toEqual(['deny', 'allow'])
  })

  test('a contract hash that was right stays right, and one that was wrong stays wrong', () => {
    const { open, pay, propose, proofs } = stage()
    const run = open()
    pay(run, 1, 10, { contract: original.stream('payments').contract('pay').hash })
    propose(run, 2, 10, { contract: 'sha256:other' })
    expect(changesUnder(edited('<= 100', '<= 99'), proofs())).toEqual([[]])
  })

  test('steps keep their ids where a repeat becomes a twin', () => {
    const { guard, open, pay, propose, proofs } = stage()
    const run = open()
    const first = propose(run, 1, 90)
    guard.call('bank', { type: 'claim', run, step: first })
    const repeat = propose(run, 1, 90)
    pay(run, 2, 10)
    const [changes] = changesUnder(edited('<= 100', '<= 50'), proofs())
    expect(changes.map(({ step, replayed }) => [step, replayed.status])).toEqual([
      [first, 'pending'],
      [repeat, 'pending'],
    ])
  })

  test.each([
    ['its stream is gone', '  payments:', '  other:', { status: 'refused', rules: ['not-found'] }],
    ['it would have expired', 'queue: 2', 'ttl: 1m', { status: 'expired' }],
  ])('a run has one change where %s', (_, from, to, replayed) => {
    const { guard, open, pay, proofs } = stage()
    const run = open()
    guard.advance(2 * MINUTE)
    guard.call('clerk', { type: 'event', run, event: { type: 'model_message', payload: {} } })
    pay(run, 1, 10)
    expect(changesUnder(edited(from, to), proofs())).toMatchObject([[{ step: null, replayed }]])
  })
})

test('a call that was over the rate is left out', () => {
  const policy = edited('queue: 2', 'rate: { max: 2, window: 1m }')
  const { guard, open, propose, pay, proofs } = stage(policy)
  const run = open()
  propose(run, 1, 500)
  propose(run, 1, 500)
  expect(() => propose(run, 2, 10)).toThrow('rate')
  guard.advance(2 * MINUTE)
  pay(run, 2, 10)
  expect(replayRuns(proofs(), { candidate: policy })).toEqual([{ run, fault: undefined, changes: [] }])
})

test('a run that a recovery halted reproduces up to there', () => {
  const { guard, open, propose, proofs } = stage()
  propose(open(), 1, 10)
  propose(open(), 2, 10)
  for (const type of ['recover', 'haltRecovered']) guard.call('controller', { type })
  expect(proofs().map(({ receipts }) => receipts.at(-1).rules)).toEqual([['recovered'], ['recovered']])
  expect(replayRuns(proofs(), { candidate: original })).toMatchObject(Array(2).fill({ fault: undefined, changes: [] }))
})

test('a record that does not follow from its payloads is named', () => {
  const { open, pay, proofs } = stage()
  pay(open(), 1, 10)
  const [proof] = proofs()
  proof.payloads[3].call.command.result.settled = false
  expect(() => replayRuns([proof])).toThrow('damaged')
  proof.receipts[3].payload_hash = hashOf(proof.payloads[3])
  const [{ fault }] = replayRuns([proof])
  expect(fault).toMatchObject({ code: 'not-reproduced', at: 3 })
  expect(fault.message).toContain('its status is "violated", not "verified"')
})

test('a record of an earlier revision reproduces, and names that revision where it does not', () => {
  const { open, pay, proofs } = stage()
  pay(open(), 1, 10)
  const [proof] = proofs()
  const sign = () =>
    proof.payloads.map((payload, at) => Object.assign(proof.receipts[at], { payload_hash: hashOf(payload) }))
  for (const { call } of proof.payloads) if (call) call.revision = 3
  sign()
  expect(replayRuns([proof])[0].fault).toBeUndefined()
  proof.payloads[3].call.command.result.settled = false
  sign()
  expect(replayRuns([proof])[0].fault.message).toContain('decided by revision 3')
})
