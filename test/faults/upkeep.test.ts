import { afterAll, expect, test } from 'vitest'
import { newSecrets } from '../../src/cli/dev/secrets'
import { startRecorder } from '../support/guard'
import { useFaultyGuard } from './harness'

const pager = await startRecorder()
afterAll(() => pager.stop())
const { guard, faultsFor, tenant } = useFaultyGuard({ variables: { INTERLOCK_ALERT_URL: `${pager.url}/cron/alert` } })

/** Fires the cron trigger, and gives the alerts about one tenant. */
async function alertsOn({ id }) {
  pager.requests.length = 0
  const { outcome } = await guard.scheduled()
  const alerts = pager.requests.flatMap(({ body }) => JSON.parse(body).alerts)
  expect(outcome).toBe(alerts.length > 0 ? 'exception' : 'ok')
  return alerts.filter((alert) => alert.tenant === id)
}

async function withSegments(count, stream?) {
  const t = await tenant(stream)
  for (let made = 0; made < count; made++) await t.clerk.post(`${await t.open()}/halt`)
  await t.archived()
  return t
}

test('the hourly check alerts on a changed, foreign or missing segment until it is put right', async () => {
  const t = await withSegments(3)
  const bucket = await guard.bucket()
  const segments = Object.entries<string>(await t.files(`receipts/${t.id}/pay.0`))
  const [[first, firstText], [last, lastText]] = [segments[0], segments.at(-1)]
  const [foreign] = Object.values<string>(await t.files(`receipts/${t.id}/directory`))
  expect(await alertsOn(t)).toEqual([])

  for (const [key, original, text, problem] of [
    [first, firstText, firstText.replace('clerk', 'other'), /edited/],
    [first, firstText, foreign, /another log/],
    [first, firstText, '{"v":', /not a list of receipts/],
    [last, lastText, null, /missing/],
  ]) {
    await (text ? bucket.put(key, text) : bucket.delete(key))
    for (const _ of ['first', 'again'])
      expect(await alertsOn(t)).toEqual([{ tenant: t.id, log: 'pay.0', problem: expect.stringMatching(problem) }])
    await bucket.put(key, original)
    expect(await alertsOn(t)).toEqual([])
  }
})

test('it finds a rewound object that nobody has called', async () => {
  const t = await withSegments(1)
  const snapshot = await t.snapshot()
  await t.clerk.post(`${await t.open()}/halt`)
  await t.rewind(snapshot)
  expect(await alertsOn(t)).toMatchObject([{ log: 'pay.0', problem: expect.stringContaining('recover') }])
  await t.admin.post('/v1/logs/pay.0/recover')
  expect(await alertsOn(t)).toEqual([])
})

test('it seals the changes that R2 missed', async () => {
  const t = await withSegments(0)
  await t.set({ rules: [{ call: '^r2' }] })
  await t.admin.post('/v1/tenant/stop')
  await t.admin.post('/v1/tenant/start')
  await t.read()
  await t.set({ rules: [] })
  expect(await alertsOn(t)).toEqual([])
  expect((await t.archived()).directory.at(-1).type).toBe('tenant.started')
})

test('after every secret is rotated, old receipts verify, runs go on and stored secrets still open', async () => {
  const t = await withSegments(0)
  const run = await t.open()
  const { INTERLOCK_ENCRYPTION_KEY: previous } = guard.variables
  await guard.restart({ ...newSecrets(), INTERLOCK_PREVIOUS_ENCRYPTION_KEY: previous })
  expect((await t.root.try('POST', '/v1/tenants', { id: 'late' })).status).toBe(401)
  expect(await alertsOn(t)).toEqual([])

  await guard.restart({ INTERLOCK_PREVIOUS_ENCRYPTION_KEY: undefined })
  await t.clerk.post(`${run}/halt`)
  const [opened, ended] = (await t.archived())['pay.0']
  expect(opened.kid).not.toBe(ended.kid)
  await expect.poll(() => t.received('webhook').length, { timeout: 20_000 }).toBeGreaterThan(0)
})

test('one check reaches the end of a long log among many, and the next reads what is new first', async () => {
  const long = await withSegments(30)
  await tenant({ input: { type: 'object' }, partition: { by: 'input.customer', shards: 48 } })
  const cron = faultsFor('cron')
  const segments = async () => Object.keys(await long.files(`receipts/${long.id}/pay.0`))

  async function read() {
    await cron.set({})
    expect(await alertsOn(long)).toEqual([])
    const { calls } = await cron.read()
    return calls.filter((call) => call.startsWith(`r2.get receipts/${long.id}/pay.0`)).map((call) => call.split(' ')[1])
  }
  const old = await segments()
  expect(await read()).toEqual(old)
  await long.clerk.post(`${await long.open()}/halt`)
  expect(await read()).toEqual([...(await segments()).slice(old.length), ...old])
})
