import { describe, expect, test } from 'vitest'
import { useGuard } from '../support/guard'
import {
  approve,
  at,
  LARGE,
  LOOK,
  listAll,
  NOTE,
  outcome,
  PAY,
  perform,
  propose,
  SMALL,
  stateOf,
  streamWith,
  treasury,
} from './treasury'

const guard = useGuard({ secondInstance: true })

const inboxOf = async (client) => (await listAll(client, '/v1/inbox')).map(({ kind }) => kind).sort()

describe('a paused run', () => {
  test('queues proposals up to its bound, counts the rest, and decides the queue in order', async () => {
    const budgets = [{ id: 'one', actions: ['pay'], max: 1, per: 'run' }]
    const { clerk, dana, run } = await treasury(guard, { queue: 2, budgets })
    expect(await dana.post(at(run, 'pause'))).toMatchObject({ status: 'paused' })
    const steps = []
    for (const id of 'abcd') steps.push(await propose(clerk, run, 'pay', { ...SMALL, id }))
    expect(steps.map(stateOf)).toEqual(['queued queue', 'queued queue', 'denied queue', 'denied queue'])
    expect(steps[0].verdict).toBe('ask')
    expect((await dana.get('/v1/status')).logs).toMatchObject([{ paused: 1, queued: 2, dropped: 2 }])

    expect(await dana.post(at(run, 'resume'))).toMatchObject({ status: 'open', queued: 0, dropped: 2 })
    const decided = await listAll(clerk, at(run, 'steps'))
    expect(decided.map(stateOf)).toEqual(['allowed', 'denied one', 'denied queue', 'denied queue'])
  })

  test('starts nothing, and still takes results', async () => {
    const { clerk, dana, bank, run } = await treasury(guard)
    const running = await propose(clerk, run, 'look')
    const allowed = await propose(clerk, run, 'pay', SMALL)
    await dana.post(at(run, 'pause'))
    expect(await outcome(bank, 'POST', at(allowed, 'claim'))).toBe('409 wrong-status')
    expect(await outcome(clerk, 'POST', at(run, 'complete'))).toBe('409 wrong-status')
    expect(stateOf(await perform(clerk, running))).toBe('verified')
    await dana.post(at(run, 'resume'))
    expect(stateOf(await perform(bank, allowed))).toBe('verified')
  })

  test('is resumed only by a supervisor who cannot propose in it', async () => {
    const { admin, app, clerk, hire, open } = await treasury(guard)
    const insider = await hire('both', 'human', 'controller', 'clerk')
    const run = await open({ participants: ['clerk', 'both'] })
    expect(await outcome(clerk, 'POST', at(run, 'pause'))).toBe('403 forbidden')
    await insider.post(at(run, 'pause'))
    for (const other of [app, clerk]) expect(await outcome(other, 'POST', at(run, 'resume'))).toBe('403 forbidden')
    expect(await outcome(insider, 'POST', at(run, 'resume'))).toBe('403 separation')
    expect(await admin.post(at(run, 'resume'))).toMatchObject({ status: 'open' })
  })
})

test('a halt returns what waiting steps held, and leaves running ones unknown', async () => {
  const { clerk, dana, bank, open, run } = await treasury(guard, { contracts: { pay: { ...PAY, once: 'args.id' } } })
  await propose(clerk, run, 'pay', { ...SMALL, id: 'waiting' })
  const running = await bank.post(at(await propose(clerk, run, 'pay', SMALL), 'claim'))
  expect(await outcome(clerk, 'POST', at(run, 'halt'))).toBe('403 forbidden')
  await dana.post(at(run, 'halt'))

  const next = await open()
  expect(stateOf(await propose(clerk, next, 'pay', { ...SMALL, id: 'waiting' }))).toBe('allowed')
  expect(stateOf(await propose(clerk, next, 'pay', SMALL))).toBe('denied once')
  expect(await bank.post(at(running, 'result'), { error: 'Declined.' })).toMatchObject({ status: 'unknown' })
  await dana.post(at(running, 'resolve'), { outcome: 'failed', release: true })
  expect(stateOf(await propose(clerk, next, 'pay', SMALL))).toBe('allowed')
  expect((await listAll(dana, at(run, 'receipts'))).at(-1).type).toBe('run.ended')
})

describe('suspension', () => {
  test('stops an agent in every stream and Worker, until an admin restores it', async () => {
    const { admin, clerk, helper, dana, bank, open, run } = await treasury(guard, {}, { payroll: streamWith() })
    const far = clerk.at(guard.secondUrl)
    const other = await open({ stream: 'payroll' })
    const running = await propose(far, run, 'look')
    const allowed = await propose(far, other, 'pay', SMALL)

    expect(await dana.post('/v1/principals/clerk/suspend')).toMatchObject({ status: 'suspended' })
    for (const each of [run, other]) expect(stateOf(await propose(far, each, 'look'))).toBe('denied suspended')
    expect(await outcome(bank, 'POST', at(allowed, 'claim'))).toBe('409 no-longer-allowed')
    expect(await outcome(far, 'POST', at(run, 'complete'))).toBe('403 suspended')
    expect(stateOf(await perform(far, running))).toBe('verified')
    expect(stateOf(await propose(helper, run, 'look'))).toBe('running')
    expect(await dana.get('/v1/status')).toMatchObject({ suspended: ['clerk'] })

    for (const each of [clerk, dana])
      expect(await outcome(each, 'POST', '/v1/principals/clerk/restore')).toBe('403 forbidden')
    await admin.post('/v1/principals/clerk/restore')
    expect(stateOf(await propose(far, other, 'look'))).toBe('running')
  })

  test('of a human takes an admin, and stops their approvals and grants', async () => {
    const { admin, clerk, dana, eli, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', LARGE)
    expect(await outcome(clerk, 'POST', '/v1/principals/helper/suspend')).toBe('403 forbidden')
    expect(await outcome(eli, 'POST', '/v1/principals/dana/suspend')).toBe('403 forbidden')
    await admin.post('/v1/principals/dana/suspend')
    expect(await outcome(dana, 'POST', at(step, 'approval'), { decision: 'approve' })).toBe('403 suspended')
    expect(await outcome(dana, 'POST', '/v1/grants', {})).toBe('403 suspended')
  })
})

test('one switch stops a whole tenant, and no other', async () => {
  const { admin, app, clerk, dana, bank, run } = await treasury(guard)
  const neighbour = await treasury(guard)
  const far = clerk.at(guard.secondUrl)
  const [allowed, pending] = [await propose(far, run, 'pay', SMALL), await propose(far, run, 'pay', LARGE)]
  expect(await outcome(dana, 'POST', '/v1/tenant/stop')).toBe('403 forbidden')
  expect(await admin.post('/v1/tenant/stop', { comment: 'A drill.' })).toMatchObject({ stopped: true })

  expect(stateOf(await propose(far, run, 'look'))).toBe('denied stopped')
  expect([
    await outcome(app, 'POST', '/v1/runs', { stream: 'treasury' }),
    await outcome(bank, 'POST', at(allowed, 'claim')),
    await outcome(dana, 'POST', at(pending, 'approval'), { decision: 'approve' }),
    await outcome(far, 'POST', at(run, 'complete')),
  ]).toEqual(Array(4).fill('409 tenant-stopped'))
  expect(await dana.get('/v1/status')).toMatchObject({ stopped: true, logs: [{ open: 1, pending: 1 }] })
  expect(stateOf(await propose(neighbour.clerk, neighbour.run, 'look'))).toBe('running')

  await admin.post('/v1/tenant/start')
  expect(stateOf(await perform(bank, allowed))).toBe('verified')
  expect(stateOf(await approve(dana, pending))).toBe('allowed')
})

test("another stream's action, another contract hash, a bad result and a false plan each escalate", async () => {
  const look = { ...LOOK, ensure: [{ id: 'sane', that: 'result.balance >= 0' }] }
  const payroll = streamWith({ contracts: { hire: LOOK } })
  const { clerk, dana, open } = await treasury(guard, { contracts: { look } }, { payroll })
  const causes = {
    'unknown-action': (run) => propose(clerk, run, 'hire'),
    'contract-mismatch': (run) => propose(clerk, run, 'look', {}, { contract: run.contracts.pay }),
    sane: async (run) => perform(clerk, await propose(clerk, run, 'look'), { result: { balance: -1 } }),
    plan: (run) => clerk.post(at(run, 'complete'), { plan: ['pay'] }),
  }
  for (const [rule, cause] of Object.entries(causes)) {
    const run = await open()
    await cause(run)
    expect(await clerk.get(at(run))).toMatchObject({ status: 'paused', cause: { rule } })
  }
  expect(await inboxOf(dana)).toEqual(Array(4).fill('escalation'))
})

test('a silent executor leaves a step unknown, until a supervisor resolves it', async () => {
  const done = [{ id: 'paid', action: 'pay' }]
  // Its proposer performs it, so it is running at once and has no time limit for a claim.
  const note = { ...NOTE, timeout: '1s' }
  const { clerk, dana, bank, run } = await treasury(guard, { contracts: { note }, done })
  await perform(bank, await propose(clerk, run, 'pay', SMALL))
  const step = await propose(clerk, run, 'note')
  expect(stateOf(await clerk.get(`${at(step)}?wait=60&status=running`))).toBe('unknown timeout')
  expect(await clerk.post(at(run, 'complete'))).toMatchObject({ accepted: false, missing: [{ rule: 'unfinished' }] })

  await clerk.post(at(step, 'result'), { result: 'late' })
  expect(await listAll(dana, '/v1/inbox')).toMatchObject([{ kind: 'resolve', step: { late: { result: 'late' } } }])
  expect(await outcome(clerk, 'POST', at(step, 'resolve'), { outcome: 'verified' })).toBe('403 forbidden')
  expect(await dana.post(at(step, 'resolve'), { outcome: 'verified' })).toMatchObject({
    status: 'verified',
    result: 'late',
  })
  expect(await clerk.post(at(run, 'complete'))).toMatchObject({ accepted: true, verified: true })
})

describe('rollback', () => {
  const byBank = { effect: 'reversible', executor: { role: 'bank' } }
  const contracts = {
    hold: {
      ...byBank,
      rollback: { action: 'lift', args: "{'hold': result.id}" },
      ensure: [{ id: 'as-asked', that: 'result.amount == args.amount' }],
    },
    lift: { ...byBank, actors: [], rollback: { plan: 'Place the hold again.' } },
  }

  test('is offered after a violation, and runs once in the paused run', async () => {
    const { clerk, dana, bank, run } = await treasury(guard, { contracts })
    const step = await perform(bank, await propose(clerk, run, 'hold', SMALL), { result: { id: 'h1', amount: 99 } })
    expect(stateOf(step)).toBe('violated as-asked')
    expect(await inboxOf(dana)).toEqual(['escalation', 'rollback'])
    expect(await outcome(clerk, 'POST', at(step, 'rollback'))).toBe('403 forbidden')

    const undo = await dana.post(at(step, 'rollback'))
    expect(undo).toMatchObject({ action: 'lift', args: { hold: 'h1' }, status: 'allowed', undoes: step.id })
    expect(await outcome(dana, 'POST', at(step, 'rollback'))).toBe('409 wrong-status')
    expect(await inboxOf(bank)).toEqual(['claim'])
    expect(stateOf(await perform(bank, undo))).toBe('verified')
    expect(await outcome(dana, 'POST', at(undo, 'rollback'))).toBe('409 no-rollback')
  })

  test('still works once the run has ended', async () => {
    const { clerk, dana, bank, run } = await treasury(guard, { contracts })
    const step = await perform(bank, await propose(clerk, run, 'hold', SMALL), { result: { id: 'h1', amount: 10 } })
    await clerk.post(at(run, 'complete'))
    const undo = await dana.post(at(step, 'rollback'))
    expect((await bank.post(at(undo, 'claim'))).args).toEqual({ hold: 'h1' })
    expect(await bank.post(at(undo, 'result'), { result: {} })).toMatchObject({ status: 'verified' })
  })
})

describe('a monitor', () => {
  const watching = (response: string, per: string) => ({
    // biome-ignore lint/suspicious/noThenProperty: the policy format names this key
    monitors: [{ id: 'probing', denials: 2, window: '1h', per, then: response }],
  })

  test.each([
    ['pause', 'paused'],
    ['halt', 'halted'],
  ])('can %s a run, and does not count denials for want of a grant', async (response, status) => {
    const { clerk, run } = await treasury(guard, watching(response, 'run'))
    for (const action of ['refund', 'refund', 'guess']) await propose(clerk, run, action, SMALL)
    expect(await clerk.get(at(run))).toMatchObject({ status: 'open' })
    await propose(clerk, run, 'guess')
    expect(await clerk.get(at(run))).toMatchObject({ status, cause: { rule: 'probing' } })
  })

  test('can suspend an agent everywhere, counting across its runs', async () => {
    const { admin, clerk, open, run } = await treasury(guard, watching('suspend', 'principal'), {
      payroll: streamWith(),
    })
    const other = await open({ stream: 'payroll' })
    await propose(clerk, run, 'guess')
    await propose(clerk, await open(), 'guess')
    expect(stateOf(await propose(clerk, other, 'look'))).toBe('denied suspended')
    expect(await listAll(admin, '/v1/receipts?type=principal.suspended')).toMatchObject([
      { principal: '@guard', subject: 'clerk' },
    ])
    await admin.post('/v1/principals/clerk/restore')
    expect(stateOf(await propose(clerk, run, 'look'))).toBe('running')
  })
})
