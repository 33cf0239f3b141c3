import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { LIMITS } from '../../src/base/limits'
import { eventually, useGuard } from '../support/guard'
import {
  at,
  expectOneChain,
  GRANT,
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

const guard = useGuard({
  secondInstance: true,
  wrapper: readFileSync(new URL('counting-wrapper.js', import.meta.url), 'utf8'),
})

const DAILY = { id: 'daily', actions: ['pay'], sum: 'args.amount', max: 30, per: 'stream', window: '24h' }

test('a warm proposal, claim and result make no call to D1 or R2', async () => {
  const { clerk, dana, bank, run } = await treasury(guard, {
    budgets: [DAILY],
    contracts: { pay: { ...PAY, once: 'args.id' } },
  })
  const takeCounts = () => guard.client().get('/counts')
  const work = async (id: string) => [
    await perform(bank, await propose(clerk, run, 'pay', { ...SMALL, id })),
    await propose(clerk, run, 'refund', { id }),
    await propose(clerk, run, 'guess'),
  ]
  await dana.post('/v1/grants', GRANT)
  // The directory's receipts are sealed after their replies, and would be counted.
  const database = await guard.database()
  await eventually(async () => (await database.prepare('SELECT 1 FROM receipts WHERE sealed = 0').first()) === null)
  await takeCounts()

  await work('cold')
  expect((await takeCounts()).d1).toBeGreaterThan(0)
  expect((await work('warm')).map(stateOf)).toEqual(['verified', 'allowed', 'denied unknown-action'])
  expect(await takeCounts()).toEqual({ d1: 0, r2: 0 })
  await dana.post(at(run, 'halt'))
  expect((await takeCounts()).r2).toBeGreaterThan(0)
})

test.each([
  [undefined, {}],
  ['weur', { locationHint: 'weur' }],
  ['eu', { jurisdiction: 'eu' }],
  ['fedramp', { jurisdiction: 'fedramp' }],
])('a stream with the location %s asks for its object there', async (location, place) => {
  const { admin } = await treasury(guard, { location })
  const { id } = await admin.get('/v1/tenant')
  expect((await guard.client().get('/places'))[`${id}/treasury.0`]).toEqual(place)
})

test("a stream's object is first called for an agent, whatever an admin has done and read", async () => {
  const policy = { version: 1, roles: ['clerk'], streams: { look: { actors: ['clerk'], contracts: { look: LOOK } } } }
  const { id, admin, clerk } = await guard.tenant(policy, { clerk: ['agent', 'clerk'] })
  const lists = [
    'inbox',
    'inbox',
    'runs',
    'status',
    'logs',
    'logs/look.0/checkpoint',
    'receipts',
    'statistics',
    'lessons',
  ]
  for (const list of lists) await admin.get(`/v1/${list}`)
  await guard.scheduled()
  const isPlaced = async () => `${id}/look.0` in (await guard.client().get('/places'))
  expect(await isPlaced()).toBe(false)

  const run = await clerk.post('/v1/runs', { stream: 'look' })
  expect([await isPlaced(), (await admin.get('/v1/runs')).items.length]).toEqual([true, 1])
  await admin.delete('/v1/principals/clerk')
  expect((await clerk.try('GET', at(run))).status).toBe(401)
})

describe('a partitioned stream', () => {
  const PLACED = { partition: { by: 'input.customer', shards: 3 }, location: 'weur' }
  const CUSTOMERS = ['c1', 'c2', 'c3', 'c4', 'c5', 'c6']

  test('keeps budgets, once keys and grants exact for each value, under racing load', async () => {
    const look = { effect: 'read', once: 'args.id' }
    const { admin, clerk, dana, open } = await treasury(guard, { ...PLACED, budgets: [DAILY], contracts: { look } })
    await dana.post('/v1/grants', { ...GRANT, uses: 2 })
    const workers = [clerk, clerk.at(guard.secondUrl)]

    await Promise.all(
      CUSTOMERS.map(async (customer) => {
        const runs = await race(2, () => open({ input: { customer } }))
        const steps = await race(15, (n) =>
          propose(workers[n % 2], runs[Number(n < 8)], ['pay', 'look', 'refund'][n % 3], SMALL),
        )
        expect(tally(steps.map((step) => `${step.action} ${step.verdict}`)), customer).toEqual({
          'pay allow': 3,
          'pay deny': 2,
          'look allow': 1,
          'look deny': 4,
          'refund allow': 2,
          'refund deny': 3,
        })
      }),
    )

    const receipts = await listAll(admin, '/v1/receipts?stream=treasury')
    const logs = Object.keys(tally(receipts.map(({ log }) => log)))
    expect(logs).toEqual(['treasury.0', 'treasury.1', 'treasury.2'])
    for (const name of logs) expectOneChain(receipts.filter(({ log }) => log === name))
    expect(await listAll(admin, '/v1/runs?limit=4')).toHaveLength(13)
  })

  test('opens no run without a value, and hears a revocation in every shard', async () => {
    const { admin, app, open } = await treasury(guard, PLACED)
    expect(await outcome(app, 'POST', '/v1/runs', { stream: 'treasury', input: {} })).toBe('422 input-schema')
    const runs = await race(CUSTOMERS.length, (n) => open({ input: { customer: CUSTOMERS[n] } }))
    const keys = await race(runs.length, async () => guard.client((await admin.post('/v1/principals/clerk/keys')).key))
    const proposeInEach = () =>
      race(runs.length, (n) => outcome(keys[n], 'POST', at(runs[n], 'steps'), { action: 'look' }))
    expect(tally(await proposeInEach())).toEqual({ 200: 6 })
    await admin.at(guard.secondUrl).delete('/v1/principals/clerk')
    expect(tally(await proposeInEach())).toEqual({ '401 unauthenticated': 6 })
  })
})

test("an object's storage grows with its runs, and not with their steps or payloads", async () => {
  const budgets = [{ ...DAILY, actions: ['look'], max: 1e6 }]
  const { id, app, clerk, open } = await treasury(guard, { budgets })
  const calls = Array(LIMITS.batchSize).fill({ action: 'look', args: { ...SMALL, text: 'x'.repeat(1000) } })

  async function storedAfter(runs: number) {
    for (let count = 0; count < runs; count++) {
      const run = await open()
      const { items } = await clerk.post(at(run, 'batch'), { calls })
      await clerk.post(at(run, 'batch'), { calls: items.map((step) => ({ step: step.id, result: 'y'.repeat(1000) })) })
      await app.post(at(run, 'complete'))
    }
    const tables = (await guard.dumpObjects()).find(({ meta }) => JSON.stringify(meta ?? '').includes(id))
    expect(tables.journal_v3).toEqual([])
    return JSON.stringify(tables).length
  }

  const before = await storedAfter(1)
  const growthPerRun = ((await storedAfter(5)) - before) / 5
  // Each run passed 128 KB of args and results through the object, and wrote 130 receipts.
  expect(growthPerRun).toBeLessThan(2000)
})
