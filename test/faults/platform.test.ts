import { expect, test } from 'vitest'
import { eventually } from '../support/guard'
import { upstream } from '../support/upstream'
import { useFaultyGuard } from './harness'

const { tenant } = useFaultyGuard()
const payment = { action: 'pay', args: { id: 'a', amount: 1 } }
const objectCalls = async (t) => (await t.read()).calls.filter((call) => call.startsWith('object.call')).length

test("an upstream's answer is recorded while D1 is down", async () => {
  const held = []
  const { url } = await upstream((_, response) => void held.push(response))
  const t = await tenant()
  await t.activate(({ pay }) => Object.assign(pay.contracts.pay.executor.http, { url: `${url}/${t.id}/slow` }))
  const run = await t.open()
  const step = await t.clerk.post(`${run}/steps?wait=0`, payment)
  await eventually(() => held.length === 1)
  // A change to the tenant makes the object read D1 before its next decision.
  await t.admin.post('/v1/principals', { id: 'new', kind: 'agent' })
  await t.set({ rules: [{ call: '^d1' }] })
  held[0].end('{"paid":true}')
  await eventually(async () => JSON.stringify(await t.snapshot()).includes('step.result'))
  await t.set({ rules: [] })
  expect(await t.clerk.get(`${run}/steps/${step.id}`)).toMatchObject({ status: 'verified', result: { paid: true } })
})

test('a retryable failure is tried again only where a repeat is safe', async () => {
  const t = await tenant()
  const run = await t.open()
  const failOnce = () =>
    t.set({ rules: [{ call: '^object.call', when: 'after', times: 1, marks: { retryable: true } }] })
  await failOnce()
  expect((await t.clerk.try('GET', run)).status).toBe(200)
  await failOnce()
  expect((await t.clerk.post(`${run}/steps`, payment, { 'idempotency-key': 'k' })).status).toBe('verified')
  await failOnce()
  expect((await t.clerk.try('POST', `${run}/steps`, { action: 'pay', args: { id: 'b', amount: 1 } })).status).toBe(503)
  expect([await objectCalls(t), t.received('upstream').length]).toEqual([1, 2])
})

test('an overloaded object is left alone, and the caller is told to pause', async () => {
  const t = await tenant()
  const run = await t.open()
  await t.set({ rules: [{ call: '^object.call', marks: { retryable: true, overloaded: true } }] })
  const { status, headers } = await t.clerk.try('GET', run)
  expect([status, headers.get('retry-after'), await objectCalls(t)]).toEqual([503, '10', 1])
})

test('calls that arrive together are each decided, though one of them cannot be loaded', async () => {
  const t = await tenant()
  const run = await t.open()
  await t.pay(run, 'first', 1, 'wire')
  // Only `pay` reads grants.
  await t.set({ rules: [{ call: '^d1.* FROM grants' }] })
  const propose = (action, index) =>
    t.clerk.try('POST', `${run}/steps`, { action, args: { id: `${index}`, amount: 1 } })
  const replies = await Promise.all(['wire', 'pay', 'wire', 'wire'].map(propose))
  expect(replies.map(({ status, body }) => body.verdict ?? status)).toEqual(['allow', 503, 'allow', 'allow'])
  expect([(await t.clerk.get(`${run}/steps`)).items.length, t.received('upstream')]).toEqual([4, []])
})

test('a read writes nothing', async () => {
  const t = await tenant()
  // The alarm would fold and seal between the two snapshots.
  await t.set({ noAlarms: true })
  const run = await t.open()
  await t.pay(run, 'a', 1, 'wire')
  const before = await t.snapshot()
  for (const path of [run, `${run}/steps`, `${run}/receipts`, '/v1/runs', '/v1/inbox', '/v1/status'])
    await t.admin.get(path)
  expect(await t.snapshot()).toEqual(before)
})
