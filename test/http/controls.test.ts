import { describe, expect, test } from 'vitest'
import { useGuard } from '../support/guard'
import {
  approve,
  at,
  LARGE,
  LOOK,
  listAll,
  outcome,
  PAY,
  PEOPLE,
  perform,
  policyWith,
  propose,
  race,
  SMALL,
  stateOf,
  tally,
  treasury,
} from './treasury'

const guard = useGuard({ secondInstance: true })

describe('rate', () => {
  const LOOKING = { action: 'look' }

  test('is exact across Workers, says when to retry, and writes one receipt for a breach', async () => {
    const { admin, clerk, helper, open, run } = await treasury(guard, { rate: { max: 5, window: '1h' } })
    const workers = [clerk, clerk.at(guard.secondUrl)]
    const replies = await race(20, (n) => outcome(workers[n % 2], 'POST', at(run, 'steps'), LOOKING))
    expect(tally(replies)).toEqual({ 200: 5, '429 rate-limited': 15 })

    const { headers } = await clerk.try('POST', at(await open(), 'events'), { type: 'model_message' })
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(3000)
    expect(await listAll(admin, '/v1/receipts?type=rate.exceeded')).toMatchObject([{ principal: 'clerk' }])
    expect(await outcome(helper, 'POST', at(run, 'steps'), LOOKING)).toBe('200')
  })

  test('answers the repeat of a call that took effect, alone or in a batch, while its caller is over it', async () => {
    const { clerk, run } = await treasury(guard, { rate: { max: 2, window: '1h' } })
    const send = (path, body, key) => clerk.try('POST', at(run, path), body, { 'idempotency-key': key })
    const calls = [LOOKING, LOOKING]
    const [single, batch] = [await send('steps', LOOKING, 'a'), await send('batch', { calls }, 'b')]
    expect(batch.body.items).toMatchObject([{ verdict: 'allow' }, { code: 'rate-limited' }])
    expect((await send('steps', LOOKING, 'c')).status).toBe(429)
    expect((await send('steps', { action: 'pay' }, 'a')).body.code).toBe('idempotency-mismatch')
    expect((await send('steps', LOOKING, 'a')).body).toEqual(single.body)
    expect((await send('batch', { calls }, 'b')).body.items[0]).toEqual(batch.body.items[0])
  })

  test('counts openings, and never approvals, claims or results', async () => {
    const { app, clerk, dana, bank, run } = await treasury(guard, { rate: { max: 1, window: '1h' } })
    expect(await outcome(app, 'POST', '/v1/runs', { stream: 'treasury' })).toBe('429 rate-limited')
    const step = await propose(clerk, run, 'pay', LARGE)
    await approve(dana, step)
    expect(stateOf(await perform(bank, step))).toBe('verified')
  })

  test("per run is shared by the run's members", async () => {
    const { clerk, helper, open, run } = await treasury(guard, { rate: { max: 2, window: '1h', per: 'run' } })
    await race(2, () => propose(clerk, run, 'look'))
    expect(await outcome(helper, 'POST', at(run, 'steps'), LOOKING)).toBe('429 rate-limited')
    expect(await outcome(helper, 'POST', at(await open(), 'steps'), LOOKING)).toBe('200')
  })

  test('per run also bounds openings, and too many of those stop no run that is open', async () => {
    const { clerk } = await treasury(guard, { openers: ['app', 'clerk'], rate: { max: 1, window: '1h', per: 'run' } })
    const run = await clerk.post('/v1/runs', { stream: 'treasury' })
    expect(await outcome(clerk, 'POST', '/v1/runs', { stream: 'treasury' })).toBe('429 rate-limited')
    expect(await outcome(clerk, 'POST', at(run, 'steps'), LOOKING)).toBe('200')
  })
})

describe('screen', () => {
  const HOSTILE = {
    'script-injection': '<script>alert(1)</script>',
    'path-traversal': '../../secrets',
    'destructive-shell': 'rm -rf build',
    'destructive-sql': 'DROP TABLE invoices',
    credentials: '-----BEGIN PRIVATE KEY-----',
    'invisible-unicode': 'pay\u200Bme',
  }

  test.each(Object.keys(HOSTILE))('the set %s refuses its own kind alone, however deep', async (set) => {
    const { clerk, run } = await treasury(guard, { screen: { sets: [set] } })
    const calls = Object.values(HOSTILE).map((text) => ({ action: 'look', args: { deep: [{ text }] } }))
    const { items } = await clerk.post(at(run, 'batch'), { calls })
    expect(items.map(stateOf)).toEqual(Object.keys(HOSTILE).map((name) => (name === set ? 'denied screen' : 'running')))
  })

  test('covers input, events, results and output, and cuts nothing', async () => {
    const { app, clerk, bank, run } = await treasury(guard, {
      screen: { patterns: ['FORBIDDEN'], max_length: 20 },
      contracts: { look: { ...LOOK, executor: { role: 'bank' } } },
    })
    const value = { text: 'FORBIDDEN' }
    expect(await outcome(app, 'POST', '/v1/runs', { stream: 'treasury', input: value })).toBe('422 screen')
    expect(await outcome(clerk, 'POST', at(run, 'events'), { type: 'note', payload: value })).toBe('422 screen')
    expect(stateOf(await propose(clerk, run, 'look', { text: 'x'.repeat(21) }))).toBe('denied screen')

    const step = await perform(bank, await propose(clerk, run, 'look'), { result: value })
    expect(await clerk.get(at(step))).toMatchObject({ status: 'failed', result: null })
    expect(await clerk.post(at(run, 'complete'), { output: value })).toMatchObject({ missing: [{ rule: 'screen' }] })
  })

  test('looks only where `on` says', async () => {
    const { clerk, run } = await treasury(guard, { screen: { patterns: ['FORBIDDEN'], on: ['output'] } })
    expect(stateOf(await propose(clerk, run, 'look', { text: 'FORBIDDEN' }))).toBe('running')
  })
})

test('a redacted path reaches rules and people, and no agent by any route', async () => {
  const { clerk, dana, bank, run } = await treasury(guard, {
    contracts: {
      look: { ...LOOK, executor: { role: 'bank' }, redact: ['cards.*.number'], readers: ['clerk'] },
      pay: {
        ...PAY,
        require: [
          ...PAY.require,
          {
            id: 'on-file',
            that: "args.card == last('look').result.cards[0].number",
            message: "Not in {{ last('look').result }}.",
          },
        ],
      },
    },
  })
  const result = { cards: [{ number: '4111-PRIVATE', brand: 'visa' }] }
  const step = await perform(bank, await propose(clerk, run, 'look'), { result })
  expect((await dana.get(at(step))).result).toEqual(result)

  const denied = await propose(clerk, run, 'pay', { ...SMALL, card: 'other' })
  expect(stateOf(denied)).toBe('denied on-file')
  const seen = JSON.stringify([
    denied,
    await clerk.get(at(step)),
    await clerk.get(at(run, 'steps')),
    await clerk.get(at(run, 'receipts')),
  ])
  expect(seen).toContain('visa')
  expect(seen).not.toContain('PRIVATE')
  expect(stateOf(await propose(clerk, run, 'pay', { ...SMALL, card: '4111-PRIVATE' }))).toBe('allowed')
})

test("payloads are shown to a step's proposer, executor, readers and overseers alone", async () => {
  const { app, clerk, helper, dana, bank, hire, run } = await treasury(guard, {
    contracts: { pay: { ...PAY, readers: ['app'] } },
  })
  const step = await perform(bank, await propose(clerk, run, 'pay', SMALL), { result: 'paid' })
  for (const reader of [clerk, bank, app, dana])
    expect(await reader.get(at(step))).toMatchObject({ args: SMALL, result: 'paid' })
  const outline = await helper.get(at(step))
  expect(outline).toMatchObject({ action: 'pay', status: 'verified' })
  for (const field of ['args', 'result', 'resource', 'justification']) expect(outline).not.toHaveProperty(field)
  expect(await app.get(at(await propose(clerk, run, 'look', SMALL)))).not.toHaveProperty('args')
  expect(await outcome(await hire('stranger', 'agent', 'clerk'), 'GET', at(step))).toBe('403 forbidden')
})

test('obligations are on the step and on each of its receipts', async () => {
  const obligations = ['heightened_logging']
  const { clerk, bank, run } = await treasury(guard, { contracts: { pay: { ...PAY, obligations } } })
  expect(await perform(bank, await propose(clerk, run, 'pay', SMALL))).toMatchObject({ obligations })
  const [, ...ofStep] = await listAll(clerk, at(run, 'receipts'))
  expect(ofStep).toMatchObject(Array(3).fill({ obligations }))
})

describe('containment: strict', () => {
  const draft = {
    effect: 'reversible',
    rollback: { plan: 'Void it.' },
    executor: { role: 'bank' },
    resource: 'args.id',
  }

  test('refuses a policy with an effect that is not contained', async () => {
    const { admin } = await guard.tenant()
    const { status, body } = await admin.try('POST', '/v1/policies', policyWith({ containment: 'strict' }))
    expect(status).toBe(422)
    expect(body.findings).toContainEqual(expect.objectContaining({ code: 'containment', severity: 'error' }))
  })

  test('lets an agent read, and only draft the rest', async () => {
    const { clerk, dana, bank, run } = await treasury(guard, {
      containment: 'strict',
      contracts: { note: draft, pay: draft, refund: draft },
    })
    const reasoned = { justification: 'It is due.' }
    expect(stateOf(await propose(clerk, run, 'look'))).toBe('running')
    expect(stateOf(await propose(clerk, run, 'pay', SMALL))).toBe('denied containment')
    expect(stateOf(await propose(clerk, run, 'pay', { id: 'invoice/*' }, reasoned))).toBe('denied containment ask')

    const step = await propose(clerk, run, 'pay', SMALL, reasoned)
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 wrong-status')
    await approve(dana, step)
    expect(await outcome(clerk, 'POST', at(step, 'claim'))).toBe('403 forbidden')
    expect(await perform(bank, step)).toMatchObject({ status: 'verified', evidence: 'hard' })
  })
})

describe('audit queries', () => {
  test('list runs by stream and status, to their members and overseers', async () => {
    const { app, dana, bank, helper, open, run } = await treasury(guard, {}, { payroll: policyWith().streams.treasury })
    const halted = await app.post(at(await open({ participants: [] }), 'halt'))
    const other = await open({ stream: 'payroll' })
    const ids = async (client, query = '') => (await listAll(client, `/v1/runs?limit=1${query}`)).map(({ id }) => id)
    expect(await ids(dana)).toEqual([other.id, halted.id, run.id])
    expect(await ids(dana, '&status=open')).toEqual([other.id, run.id])
    expect(await ids(dana, '&stream=treasury&status=halted')).toEqual([halted.id])
    expect(await ids(helper)).toEqual([other.id, run.id])
    expect(await ids(bank)).toEqual([])
  })

  test('find receipts by principal, action, verdict and time, sealed or not', async () => {
    const { admin, app, clerk, helper, dana, open, run } = await treasury(guard)
    const sealed = [await propose(clerk, run, 'refund', SMALL), await propose(helper, run, 'pay', LARGE)]
    await app.post(at(run, 'halt'))
    const next = await open()
    const recent = [await propose(clerk, next, 'pay', LARGE), await propose(helper, next, 'refund', SMALL)]

    const find = async (query: string) =>
      (await listAll(admin, `/v1/receipts?limit=1&type=step.proposed&${query}`)).map(({ step }) => step)
    expect(await find('principal=clerk')).toEqual([sealed[0].id, recent[0].id])
    expect(await find('action=pay')).toEqual([sealed[1].id, recent[0].id])
    expect(await find('verdict=deny&principal=helper')).toEqual([recent[1].id])
    expect(await find(`since=${next.opened_at}`)).toEqual(recent.map(({ id }) => id))
    expect(await find(`until=${next.opened_at}`)).toEqual(sealed.map(({ id }) => id))
    expect(await outcome(dana, 'GET', '/v1/receipts')).toBe('403 forbidden')
  })

  test('show refusals of a known caller, at a bounded rate', async () => {
    const { admin, clerk } = await guard.tenant(undefined, { clerk: PEOPLE.clerk })
    await race(14, () => clerk.try('GET', '/v1/principals'))
    expect(await listAll(admin, '/v1/receipts?type=request.refused')).toMatchObject(
      Array(10).fill({ principal: 'clerk', subject: 'GET /v1/principals', rules: ['forbidden'] }),
    )
  })
})
