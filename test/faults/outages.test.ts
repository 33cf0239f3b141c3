import { describe, expect, test } from 'vitest'
import { eventually } from '../support/guard'
import { upstream } from '../support/upstream'
import { rulesOf, seal, useFaultyGuard } from './harness'

const { guard, tenant } = useFaultyGuard({ variables: { INTERLOCK_MAX_UNSEALED_BYTES: '30000' } })

const types = (receipts) => receipts.map(({ type }) => type)
const sealedOf = async ({ admin }) => (await admin.get('/v1/logs')).items.find(({ log }) => log === 'pay.0').sealed

describe('R2', () => {
  test("down for longer than an alarm's six retries loses nothing", async () => {
    const t = await tenant()
    const run = await t.open()
    await t.set({ hurried: true, rules: [{ call: '^r2' }] })
    expect((await t.pay(run, 'a', 10)).status).toBe('verified')
    await eventually(async () => (await t.read()).fired.length > 12)
    expect((await t.read()).alarmThrew).toBe(false)

    await t.set({ rules: [] })
    expect(types((await t.archived())['pay.0'])).toEqual(['run.opened', 'step.proposed', 'step.result'])
  })

  test('down when an object wakes refuses, until the alarm finds it back', async () => {
    const t = await tenant()
    await t.set({ hurried: true, rules: [{ call: '^r2.put' }] })
    const run = await t.open()
    await t.set({ rules: [{ call: '^r2' }] })
    await t.evict()
    const refused = await t.clerk.try('POST', `${run}/steps`, { action: 'pay', args: { id: 'a', amount: 1 } })
    expect(refused.status).toBe(503)
    await eventually(async () => (await t.read()).fired.length > 8)

    await t.set({ rules: [] })
    await eventually(async () => Object.keys(await t.files(`receipts/${t.id}/pay.0`)).length === 1)
    expect(t.received('upstream')).toEqual([])
  })

  test('down does not hold up a revocation', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.set({ rules: [{ call: '^r2' }] })
    await t.admin.delete('/v1/principals/clerk')
    expect((await t.clerk.try('GET', run)).status).toBe(401)
  })

  test('down does not hold up a revocation for an object that has applied a halt and gone to sleep', async () => {
    const t = await tenant()
    await t.open()
    await t.activate(({ pay }) => Object.assign(pay, { ttl: '2h' }))
    await t.set({ rules: [{ call: '^r2' }] })
    await t.evict()
    expect((await t.admin.try('DELETE', '/v1/principals/clerk')).status).toBe(204)
  })

  test.each([
    ['an open bucket', false],
    ['a locked bucket', true],
  ])('a segment stored but unacknowledged in %s is written once, across a restart', async (_, locked) => {
    const t = await tenant()
    await t.set({ locked, rules: [{ call: '^r2.put receipts/.*/pay', when: 'after' }] })
    const first = await t.open()
    await t.boss.post(`${first}/halt`)
    const stored = await t.files(`receipts/${t.id}/pay.0`)
    expect([Object.keys(stored).length, await sealedOf(t)]).toEqual([1, 0])

    await t.evict()
    await t.pay(await t.open(), 'a', 10)
    await t.set({ hurried: true, rules: [] })
    await t.boss.post(`${await t.open()}/halt`)
    expect((await t.archived())['pay.0']).toHaveLength(7)
    expect(await t.files(`receipts/${t.id}/pay.0`)).toMatchObject(stored)
  })

  test('past the bound on the backlog nothing new starts, while results and rejections are still taken', async () => {
    const t = await tenant({ require: [{ id: 'asks', that: "args.id != 'asked'", else: 'ask' }] })
    const run = await t.open()
    const asked = `${run}/steps/${(await t.pay(run, 'asked', 1, 'wire')).id}/approval`
    const step = `${run}/steps/${(await t.pay(run, 'a', 10, 'wire')).id}`
    await t.bank.post(`${step}/claim`)
    await t.set({ rules: [{ call: '^r2.put' }] })
    const note = () => t.clerk.try('POST', `${run}/events`, { type: 'note', payload: 'x'.repeat(12_000) })
    const full = await eventually(async () => (await note()).body.code ?? false)
    expect(full).toBe('backlog-full')
    const refused = await t.clerk.try('POST', `${run}/steps`, { action: 'pay', args: { id: 'b', amount: 1 } })
    expect([refused.status, refused.body.code, t.received('upstream')]).toEqual([503, 'backlog-full', []])
    expect((await t.bank.post(`${step}/result`, { result: {} })).status).toBe('verified')
    expect((await t.boss.try('POST', asked, { decision: 'approve' })).body.code).toBe('backlog-full')
    expect((await t.boss.post(asked, { decision: 'reject' })).status).toBe('denied')

    await t.set({ rules: [] })
    await t.boss.post(`${run}/halt`)
    expect((await t.pay(await t.open(), 'b', 1)).status).toBe('verified')
  })

  test('large batches are read back whole after a restart, and count in full towards the backlog', async () => {
    const t = await tenant()
    const runs = [await t.open(), await t.open()]
    await t.set({ rules: [{ call: '^r2.put' }] })
    const batches = []
    for (const [index, run] of runs.entries()) {
      const calls = Array.from({ length: 9 }, (_, n) => ({
        action: 'wire',
        args: { id: `請求\0😀${index}${n}`, amount: 5 },
      }))
      batches.push({ run, calls, steps: (await t.clerk.post(`${run}/batch`, { calls })).items })
    }

    await t.evict()
    expect((await t.clerk.try('POST', `${runs[0]}/events`, { type: 'note' })).body.code).toBe('backlog-full')
    const read = () =>
      Promise.all(
        batches.map(async ({ run }) => ({
          run,
          steps: (await t.clerk.get(`${run}/steps`)).items,
          calls: (await t.admin.get(`${run}/payloads`)).items.slice(1).map(({ payload }) => payload.call.command),
        })),
      )
    expect(await read()).toMatchObject(batches)

    await t.set({ rules: [] })
    expect((await t.archived())['pay.0']).toHaveLength(20)
    expect(await read()).toMatchObject(batches)
    expect(rulesOf(await t.pay(runs[0], '請求\0😀18', 11, 'wire'))).toEqual(['total', 'once'])
  })

  test('an erasure that R2 interrupts is finished without being asked again', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.pay(run, 'personal', 10)
    await t.boss.post(`${run}/halt`)
    const stored = async () => JSON.stringify(await t.files(`payloads/${t.id}`))
    expect(await stored()).toContain('personal')

    await t.set({ hurried: true, rules: [{ call: '^r2.* payloads/' }] })
    expect((await t.admin.try('DELETE', `${run}/payloads`)).status).toBe(503)
    expect((await t.admin.get(`${run}/payloads`)).items).toEqual([])
    await t.evict()
    await t.set({ rules: [] })
    await eventually(async () => expect(await stored()).not.toContain('personal'))
  })

  test('an erasure that is asked for again takes what was written since the first', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.boss.post(`${await t.open()}/halt`)
    const step = `${run}/steps/${(await t.pay(run, 'a', 10, 'wire')).id}`
    await t.bank.post(`${step}/claim`)
    await t.boss.post(`${run}/halt`)
    const last = Object.keys(await t.files(`payloads/${t.id}`)).at(-1)
    await t.set({ rules: [{ call: `^r2.(put|delete) ${last}` }] })
    expect((await t.admin.try('DELETE', `${run}/payloads`)).status).toBe(503)
    await t.boss.post(`${step}/resolve`, { outcome: 'verified', result: { holder: 'personal' } })

    await t.set({ rules: [] })
    await t.admin.delete(`${run}/payloads`)
    await t.archived()
    expect(JSON.stringify(await t.files(`payloads/${t.id}`))).not.toContain('personal')
  })

  test('a damaged payload holds up no erasure, and goes with it', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.boss.post(`${run}/halt`)
    for (const [key, text] of Object.entries<string>(await t.files(`payloads/${t.id}`)))
      await (await guard.bucket()).put(key, `null\n${text.slice(0, -20)}`)
    await t.admin.delete(`${run}/payloads`)
    expect(await t.files(`payloads/${t.id}`)).toEqual({})
  })

  test('holds nothing of an opening that was refused, since no erasure could name it', async () => {
    const t = await tenant({ input: { required: ['id'] } })
    expect((await t.clerk.try('POST', '/v1/runs', { stream: 'pay', input: { name: 'personal' } })).status).toBe(422)
    expect(types((await t.archived())['pay.0'])).toEqual(['run.refused'])
    expect(await t.files(`payloads/${t.id}`)).toEqual({})
  })

  test("an erasure outwaits R2's limit of one write a second to a key", async () => {
    const t = await tenant()
    const run = await t.open()
    await t.boss.post(`${run}/halt`)
    await t.set({ rules: [{ call: '^r2.(put|delete) payloads/', times: 1, error: 'Reduce your rate. (10058)' }] })
    await t.admin.delete(`${run}/payloads`)
    expect((await t.read()).fired).toHaveLength(1)
    expect(await t.files(`payloads/${t.id}`)).toEqual({})
  })
})

test('a recovery halts its runs though they fill the backlog', async () => {
  const t = await tenant({ notify: undefined })
  await seal(t)
  const snapshot = await t.snapshot()
  for (let round = 0; round < 12; round++) {
    await Promise.all(Array.from({ length: 10 }, t.open))
    await seal(t)
  }
  await t.rewind(snapshot)
  expect((await t.admin.post('/v1/logs/pay.0/recover')).status).toBe('recovered')
})

test('a change that its objects did not hear of answers 503, and holds once a retry has answered', async () => {
  const t = await tenant()
  const run = await t.open()
  await t.set({ rules: [{ call: '^object.announce' }] })
  const unheard = await t.admin.try('POST', '/v1/tenant/stop')
  expect([unheard.status, unheard.body.detail]).toEqual([503, expect.stringContaining('The change is stored')])

  await t.set({ rules: [] })
  await t.admin.post('/v1/tenant/stop')
  expect(rulesOf(await t.pay(run, 'a', 1))).toEqual(['stopped'])
  const { items } = await t.admin.get('/v1/receipts?type=tenant.stopped')
  expect(items).toHaveLength(1)
})

test('an object that has heard of a change, and cannot read it from D1, decides nothing', async () => {
  const t = await tenant()
  const run = await t.open()
  await t.set({ rules: [] })
  await t.admin.delete('/v1/principals/clerk')
  await t.set({ rules: [{ call: '^d1' }] })
  const refused = await t.clerk.try('POST', `${run}/steps`, { action: 'pay', args: { id: 'a', amount: 1 } })
  expect([refused.status, t.received('upstream')]).toEqual([503, []])
})

test('a rollback is sent though its own call finds that the run has expired', async () => {
  const t = await tenant({ ttl: '1m' })
  await t.activate(({ pay: { contracts } }) => {
    const { executor } = contracts.pay
    contracts.book = { effect: 'reversible', executor, rollback: { action: 'pay', args: 'args' } }
  })
  const run = await t.open()
  const { id } = await t.pay(run, 'room', 1, 'book')
  await t.skip(61_000)
  await t.boss.post(`${run}/steps/${id}/rollback`)
  expect((await t.boss.get(run)).status).toBe('expired')
  await eventually(() => t.received('upstream').length === 2)
})

test('a webhook is retried under one id, across a restart', async () => {
  const t = await tenant()
  await t.set({ hurried: true, rules: [{ call: '^fetch.webhook', when: 'after', times: 1 }] })
  await t.boss.post(`${await t.open()}/halt`)
  await eventually(() => t.received('webhook').length > 0)
  await t.evict()
  await eventually(() => t.received('webhook').length > 1)
  expect(new Set(t.received('webhook').map(({ headers }) => headers['webhook-id'])).size).toBe(1)
})

test("a monitor's suspension does not queue behind webhooks that nobody answers", async () => {
  const silent = await upstream(() => undefined)
  const t = await tenant({
    notify: { url: `${silent.url}/silent/webhook`, secret: 'hook' },
    // biome-ignore lint/suspicious/noThenProperty: the policy format names this key
    monitors: [{ id: 'probing', denials: 1, window: '1h', per: 'principal', then: 'suspend' }],
  })
  await t.admin.put('/v1/secrets/hook', { ...t.hookSecret, origin: silent.url })
  for (let ended = 0; ended < 20; ended++) await t.boss.post(`${await t.open()}/halt`)

  await t.pay(await t.open(), 'a', -1)
  expect((await t.admin.get('/v1/principals/clerk')).status).toBe('suspended')
})
