import { describe, expect, test } from 'vitest'
import { eventually, useGuard } from '../support/guard'
import {
  at,
  expectOneChain,
  LARGE,
  LOOK,
  listAll,
  outcome,
  PAY,
  perform,
  propose,
  race,
  SMALL,
  stateOf,
  tally,
  treasury,
} from './treasury'

const guard = useGuard({ secondInstance: true })

describe('racing calls, through two Workers', () => {
  const either = (client, index: number) => (index % 2 ? client.at(guard.secondUrl) : client)

  test('never overspend a budget, or fork the chain', async () => {
    const budgets = [{ id: 'daily', actions: ['pay'], sum: 'args.amount', max: 1, per: 'stream', window: '24h' }]
    const { admin, clerk, open } = await treasury(guard, { budgets })
    const runs = await race(5, () => open())
    const steps = await race(40, (n) => propose(either(clerk, n), runs[n % 5], 'pay', { id: `${n}`, amount: 0.1 }))
    expect(tally(steps.map(stateOf))).toEqual({ allowed: 10, 'denied daily': 30 })

    const log = await listAll(admin, '/v1/logs/treasury.0/receipts')
    expectOneChain(log)
    expect(log.map(({ hash }) => hash)).toEqual(expect.arrayContaining(steps.map(({ receipt }) => receipt)))
    for (const { id } of runs) {
      const own = log.filter(({ run }) => run === id)
      expectOneChain(own.map(({ run_seq, run_prev, hash }) => ({ seq: run_seq, prev: run_prev, hash })))
    }
  })

  test('never repeat a once key', async () => {
    const { clerk, open } = await treasury(guard, { contracts: { pay: { ...PAY, once: 'args.id' } } })
    const runs = await race(5, () => open())
    const steps = await race(20, (n) => propose(either(clerk, n), runs[n % 5], 'pay', { id: '7', amount: n }))
    expect(tally(steps.map(stateOf))).toEqual({ allowed: 1, 'denied once': 19 })
  })

  test('let one claim win', async () => {
    const { clerk, bank, hire, run } = await treasury(guard)
    const banks = [bank, await hire('other-bank', 'service', 'bank')]
    const step = await propose(clerk, run, 'pay', SMALL)
    const claims = await race(20, (n) => outcome(either(banks[Number(n < 10)], n), 'POST', at(step, 'claim')))
    expect(tally(claims)).toEqual({ 200: 1, '409 wrong-status': 19 })
  })

  test('end a run once', async () => {
    const { app, clerk, run } = await treasury(guard)
    const endings = await race(10, (n) =>
      outcome(either(n < 5 ? clerk : app, n), 'POST', at(run, n < 5 ? 'complete' : 'halt')),
    )
    expect(tally(endings)).toEqual({ 200: 1, '409 run-ended': 9 })
  })
})

describe('rules', () => {
  test.each(['deny', 'ask', 'grant'])('one that errors denies, though its else is %s', async (orElse) => {
    const look = { ...LOOK, require: [{ id: 'small', that: 'args.amount <= 10', else: orElse }] }
    const { clerk, run } = await treasury(guard, { contracts: { look } })
    expect(stateOf(await propose(clerk, run, 'look', {}))).toBe('denied small')
    expect(stateOf(await propose(clerk, run, 'look', { amount: 'ten' }))).toBe('denied small')
    expect(stateOf(await propose(clerk, run, 'look', { amount: 10 }))).toBe('running')
  })

  test('a regular expression cannot stall the isolate, in CEL, a schema or the screen', async () => {
    const pattern = '^(a+)+$'
    const { clerk, run } = await treasury(guard, {
      screen: { patterns: [pattern] },
      contracts: {
        by_rule: { ...LOOK, require: [{ id: 'shape', that: `args.text.matches('${pattern}')` }] },
        by_schema: { ...LOOK, args: { type: 'object', properties: { text: { type: 'string', pattern } } } },
        by_key: { ...LOOK, args: { type: 'object', propertyNames: { pattern } } },
      },
    })
    const text = `${'a'.repeat(200)}!`
    expect(stateOf(await propose(clerk, run, 'by_rule', { text }))).toBe('denied shape')
    expect(stateOf(await propose(clerk, run, 'by_schema', { text }))).toBe('denied args-schema')
    expect(stateOf(await propose(clerk, run, 'by_key', { [text]: 1 }))).toBe('denied args-schema')
    expect(stateOf(await propose(clerk, run, 'look', { text }))).toBe('running')
  })

  test("a delegated agent shares its parent's budgets and facts", async () => {
    const { clerk, helper, bank, hire, run } = await treasury(guard, {
      budgets: [{ id: 'per-run', actions: ['pay'], max: 1, per: 'run' }],
      contracts: {
        look: { ...LOOK, executor: { role: 'bank' }, learn: { invoices: '[result.id]' } },
        pay: { ...PAY, require: [...PAY.require, { id: 'known', that: 'args.id in facts.invoices' }] },
      },
    })
    await perform(bank, await propose(clerk, run, 'look'), { result: { id: '7' } })
    expect(stateOf(await propose(helper, run, 'pay', SMALL))).toBe('allowed')
    expect(stateOf(await propose(clerk, run, 'pay', SMALL))).toBe('denied per-run')
    const stranger = await hire('stranger', 'agent', 'clerk')
    expect(await outcome(stranger, 'POST', at(run, 'steps'), { action: 'pay', args: SMALL })).toBe('403 forbidden')
  })
})

describe('reset', () => {
  test("completing, halting and expiring each leave none of a run's data in the object's tables", async () => {
    const keys = {
      contracts: {
        look: { ...LOOK, executor: { role: 'bank' }, learn: { notes: '{result.key: result.note}' } },
        pay: { ...PAY, once: 'args.id' },
      },
      budgets: [{ id: 'daily', actions: ['pay'], key: 'args.id', max: 5, per: 'stream', window: '24h' }],
    }
    const lasting = await treasury(guard, keys)
    const brief = await treasury(guard, { ...keys, ttl: '3s' })

    async function fill({ app, clerk, bank, open }, mark: string) {
      const run = await open({ input: { customer: `${mark}-input` }, message: `${mark}-message` })
      // A run's clock stands still while a step is pending, so a slow machine has time to fill it.
      const pending = await propose(clerk, run, 'pay', { ...LARGE, id: `${mark}-pending` })
      await app.post(at(run, 'events'), { type: 'user_message', payload: { text: `${mark}-event` } })
      const look = await propose(clerk, run, 'look', { of: `${mark}-args` }, { justification: `${mark}-why` })
      await perform(bank, look, { result: { key: `${mark}-fact`, note: `${mark}-result` } })
      const payment = { action: 'pay', args: { ...SMALL, id: `${mark}-once` } }
      await perform(bank, await clerk.post(at(run, 'steps'), payment, { 'idempotency-key': `${mark}-key` }))
      await propose(clerk, run, `${mark}-action`)
      await clerk.post(at(pending, 'cancel'))
      return run
    }

    const expired = await fill(brief, 'EXPIRED')
    await fill(lasting, 'LIVE')
    await lasting.clerk.post(at(await fill(lasting, 'COMPLETED'), 'complete'), { output: 'COMPLETED-output' })
    const halted = await fill(lasting, 'HALTED')
    await propose(lasting.clerk, halted, 'pay', { ...LARGE, id: 'HALTED-pending' })
    await lasting.dana.post(at(halted, 'halt'), { comment: 'HALTED-comment' })
    expect(JSON.stringify(await guard.dumpObjects())).not.toMatch(/(COMPLETED|HALTED)-\w+/i)

    // Nothing calls the run that expires, so this is the alarm's work.
    await eventually(async () => {
      const { logs } = await brief.admin.get('/v1/status')
      expect(logs).toMatchObject([{ open: 0, sealed: logs[0].size }])
    })
    const tables = JSON.stringify(await guard.dumpObjects())
    expect(tables).not.toMatch(/EXPIRED-\w+/i)
    for (const part of ['input', 'message', 'event', 'args', 'fact', 'result']) expect(tables).toContain(`LIVE-${part}`)
    const receipts = await listAll(brief.app, at(expired, 'receipts'))
    expect(receipts.at(-1)).toMatchObject({ type: 'run.ended', status: 'expired', reset: true })
  })

  test('an ended run takes nothing more, and still shows its status and receipts', async () => {
    const { app, clerk, bank, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', SMALL)
    await app.post(at(run, 'halt'))
    expect(await outcome(clerk, 'POST', at(run, 'steps'), { action: 'look' })).toBe('409 run-ended')
    expect(await outcome(clerk, 'POST', at(run, 'events'), { type: 'model_message' })).toBe('409 run-ended')
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 run-ended')
    expect(await outcome(clerk, 'GET', at(step))).toBe('404 step-erased')
    expect(await clerk.get(at(run))).toMatchObject({ status: 'halted' })
    const receipts = await listAll(clerk, at(run, 'receipts'))
    expect(receipts.map(({ status }) => status)).toEqual(['open', 'allowed', 'cancelled', 'halted'])
  })
})

describe('payloads', () => {
  async function stored(kind: string, tenant: string) {
    const bucket = await guard.bucket()
    const { objects } = await bucket.list({ prefix: `${kind}/${tenant}/treasury.0/` })
    return (await Promise.all(objects.map(async ({ key }) => (await bucket.get(key))?.text()))).join('')
  }

  async function endedRun(keys = {}) {
    const tenant = await treasury(guard, keys)
    await perform(tenant.bank, await propose(tenant.clerk, tenant.run, 'pay', { ...SMALL, iban: 'DE-PRIVATE' }))
    await tenant.clerk.post(at(tenant.run, 'complete'))
    return tenant
  }

  test('are kept apart from receipts, for auditors and admins alone, until an admin erases them', async () => {
    const { id, admin, clerk, dana, hire, run } = await endedRun()
    const auditor = await hire('auditor', 'human', 'auditor')
    expect(await stored('payloads', id)).toContain('DE-PRIVATE')
    expect(await stored('receipts', id)).not.toContain('DE-PRIVATE')
    expect(JSON.stringify(await listAll(auditor, at(run, 'payloads')))).toContain('DE-PRIVATE')
    for (const other of [clerk, dana]) expect(await outcome(other, 'GET', at(run, 'payloads'))).toBe('403 forbidden')

    expect(await outcome(auditor, 'DELETE', at(run, 'payloads'))).toBe('403 forbidden')
    await admin.delete(at(run, 'payloads'))
    expect(await stored('payloads', id)).toBe('')
  })

  test('are erased after retain, and the receipts stay', async () => {
    const { id, admin, run } = await endedRun({ retain: '1s' })
    await eventually(async () => expect(await stored('payloads', id)).toBe(''))
    expect(await listAll(admin, at(run, 'payloads'))).toEqual([])
    const receipts = await listAll(admin, '/v1/logs/treasury.0/receipts')
    expectOneChain(receipts)
    expect(receipts.at(-1)).toMatchObject({ type: 'run.ended', payload_hash: expect.any(String) })
  })

  test('are never stored with retain: 0s', async () => {
    const { id } = await endedRun({ retain: '0s' })
    expect(await stored('receipts', id)).toContain('run.ended')
    expect(await stored('payloads', id)).toBe('')
  })
})
