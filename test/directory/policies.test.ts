import { describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { hashOf } from '../../src/base/hash'
import {
  activate,
  at,
  LOOK,
  listAll,
  outcome,
  PAY,
  policyWith,
  propose,
  SMALL,
  stateOf,
  treasury,
} from '../http/treasury'
import { useGuard } from '../support/guard'

const guard = useGuard({ secondInstance: true })

const activation = ({ hash }) => `/v1/policies/${hash}/activate`
const CLOSED = { contracts: { look: { ...LOOK, require: [{ id: 'closed', that: 'false' }] } } }

describe('submitting', () => {
  test('gives one hash to a policy, however it was saved', async () => {
    const { admin } = await guard.tenant()
    const policy = policyWith({ description: 'Two\nlines\n' })
    const yaml = `# The treasury.\n${stringify(policy)}`
    const asSaved = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`
    for (const form of [yaml, asSaved(yaml), policy, asSaved(JSON.stringify(policy, null, '\t'))]) {
      expect(await admin.try('POST', '/v1/policies', form)).toMatchObject({
        status: 201,
        body: { hash: hashOf(policy), version: 1 },
      })
    }
    const read = await admin.get(`/v1/policies/${encodeURIComponent(hashOf(policy))}`)
    expect(read).toMatchObject({ source: yaml, document: policy, author: 'admin', active: false })
  })

  test('reports every mistake with its path and line, and stores nothing', async () => {
    const { admin } = await guard.tenant()
    const lines = [
      'version: 1',
      'streams:',
      '  desk:',
      '    actors: [clerk]',
      '    contracts:',
      '      look: { effect: read, limit: 3 }',
    ]
    const { status, body } = await admin.try('POST', '/v1/policies', lines.join('\r\n'))
    expect([status, body.code]).toEqual([422, 'invalid-policy'])
    expect(body.findings).toMatchObject([
      { code: 'unknown-role', severity: 'error', path: 'streams.desk.actors.0', line: 4 },
      { code: 'unknown-key', severity: 'error', path: 'streams.desk.contracts.look.limit', line: 6 },
    ])
    expect(await listAll(admin, '/v1/policies')).toEqual([])
  })
})

test('a stored policy with a key from a later release decides nothing', async () => {
  const { id, admin, app } = await treasury(guard)
  await activate(admin, policyWith({ description: 'Newer.' }))
  const newer = "UPDATE policies SET document = json_set(document, '$.streams.treasury.curfew', 1) WHERE tenant = ?"
  await (await guard.database()).prepare(newer).bind(id).run()
  await guard.restart()
  expect(await outcome(app, 'POST', '/v1/runs', { stream: 'treasury' })).toBe('503 unavailable')
})

describe('activating', () => {
  test('takes a human admin, and until then no run opens', async () => {
    const { admin, pipeline, app } = await guard.tenant(undefined, {
      pipeline: ['service', 'admin'],
      app: ['service', 'app'],
    })
    const policy = await pipeline.post('/v1/policies', policyWith())
    expect(await outcome(app, 'POST', '/v1/runs', { stream: 'treasury' })).toBe('409 no-policy')
    for (const other of [pipeline, app]) expect(await outcome(other, 'POST', activation(policy))).toBe('403 forbidden')
    expect(await outcome(admin, 'POST', activation({ hash: hashOf('other') }))).toBe('404 not-found')
    await admin.at(guard.secondUrl).post(activation(policy))
    expect(await app.post('/v1/runs', { stream: 'treasury' })).toMatchObject({ policy: policy.hash })
  })

  test('can be made to need a second human', async () => {
    const { admin, other } = await guard.tenant(undefined, { other: ['human', 'admin'] })
    await admin.patch('/v1/tenant', { second_human: true })
    const policy = await admin.post('/v1/policies', policyWith())
    await other.post('/v1/policies', policyWith())
    expect(await outcome(admin, 'POST', activation(policy))).toBe('403 separation')
    expect(await other.post(activation(policy))).toMatchObject({ author: 'admin', active: true })
  })

  test('reaches new runs in every Worker, while an open run keeps its policy', async () => {
    const { admin, app, clerk, run } = await treasury(guard)
    const openFar = () => app.at(guard.secondUrl).post('/v1/runs', { stream: 'treasury', participants: ['clerk'] })
    await openFar()
    const { hash } = await activate(admin, policyWith(CLOSED))
    expect(stateOf(await propose(clerk, await openFar(), 'look'))).toBe('denied closed')
    expect(stateOf(await propose(clerk, run, 'look'))).toBe('running')
    expect(await listAll(admin, '/v1/policies?limit=1')).toMatchObject([
      { hash, active: true },
      { hash: run.policy, active: false },
    ])
  })

  test('with halt_open_runs has ended the older runs by the time it answers, in an object that was asleep too', async () => {
    const { admin, open, run } = await treasury(guard)
    await guard.restart()
    await activate(admin, policyWith(CLOSED), { halt_open_runs: true })
    const next = await open()
    expect(await listAll(admin, '/v1/runs')).toMatchObject([
      { id: next.id, status: 'open' },
      { id: run.id, status: 'halted' },
    ])
  })

  test('a new or changed limit needs halt_open_runs, and what was spent carries over', async () => {
    const daily = (max: number) => ({ budgets: [{ id: 'daily', actions: ['pay'], max, per: 'stream', window: '24h' }] })
    const { admin, clerk, bank, open, run } = await treasury(guard, daily(5))
    await bank.post(at(await propose(clerk, run, 'pay', SMALL), 'claim'))
    for (const keys of [daily(1), { ...daily(5), contracts: { pay: { ...PAY, once: 'args.id' } } }]) {
      expect(await outcome(admin, 'POST', activation(await admin.post('/v1/policies', policyWith(keys))))).toBe(
        '409 halt-required',
      )
    }
    await activate(admin, policyWith(daily(1)), { halt_open_runs: true })
    expect(stateOf(await propose(clerk, await open(), 'pay', SMALL))).toBe('denied daily')
  })

  test("cannot move a stream's partition or location, even after the stream has been away", async () => {
    const placed = { partition: { by: 'input.customer', shards: 2 }, location: 'weur' }
    const { admin, run } = await treasury(guard, placed)
    await activate(admin, { ...policyWith(), streams: { payroll: policyWith().streams.treasury } })
    for (const move of [
      { partition: { by: 'input.customer', shards: 3 } },
      { partition: { by: 'input.city', shards: 2 } },
      { partition: undefined },
      { location: 'apac' },
    ]) {
      const policy = await admin.post('/v1/policies', policyWith({ ...placed, ...move }))
      expect(await outcome(admin, 'POST', activation(policy), { halt_open_runs: true })).toBe('409 placement-frozen')
    }
    expect(await outcome(admin, 'POST', activation({ hash: run.policy }))).toBe('200')
  })
})

describe('renaming', () => {
  const daily = { id: 'daily', actions: ['pay'], max: 1, per: 'stream', window: '24h' }
  const keys = { contracts: { pay: { ...PAY, once: 'args.id' } }, budgets: [daily] }
  const moved = (more = {}) => ({
    ...policyWith(),
    streams: { cash: { ...policyWith(keys).streams.treasury, ...more } },
  })

  test('a stream keeps its ledger and its runs with renamed_from', async () => {
    const { admin, app, clerk, run } = await treasury(guard, keys)
    await propose(clerk, run, 'pay', SMALL)
    const policy = await admin.post('/v1/policies', moved({ renamed_from: 'treasury' }))
    expect(await admin.get(`/v1/policies/${policy.hash}/diff`)).toMatchObject({
      lost: [],
      changes: [{ key: 'name' }, { key: 'renamed_from' }],
    })
    await admin.post(activation(policy))
    const next = await app.post('/v1/runs', { stream: 'cash', participants: ['clerk'] })
    expect(stateOf(await propose(clerk, next, 'pay', SMALL))).toBe('denied daily once')
    expect(await listAll(admin, '/v1/runs?stream=cash')).toMatchObject([{ stream: 'cash' }, { id: run.id }])
  })

  test('without it, the diff says what is lost, and activation needs forget_history', async () => {
    const { admin } = await treasury(guard, keys)
    const policy = await admin.post('/v1/policies', moved())
    const { lost } = await admin.get(`/v1/policies/${policy.hash}/diff`)
    expect(lost).toHaveLength(2)
    expect(await admin.try('POST', activation(policy), { halt_open_runs: true })).toMatchObject({
      status: 409,
      body: { code: 'history-lost', lost },
    })
    expect(await outcome(admin, 'POST', activation(policy), { forget_history: true })).toBe('200')
  })
})
