import { expect, test } from 'vitest'
import { eventually } from '../support/guard'
import { paymentsPolicy, rulesOf, useFaultyGuard } from './harness'

const { guard, faultsFor } = useFaultyGuard()

/** A tenant's whole life, in which the `nth` outside call of every request fails. Gives the calls that failed. */
async function live(nth: number, when: 'before' | 'after') {
  const faults = faultsFor()
  const fired: string[] = []
  const answered: string[] = []
  let sent = 0

  /** Sends a request into the fault, and then again with the same key, as a caller should. */
  async function send(client, method, path, body?) {
    const headers = { 'idempotency-key': `${faults.id}-${sent++}` }
    await faults.set({ rules: [{ call: '.', nth, when }] })
    const first = await client.try(method, path, body, headers)
    const { fired: failed } = await faults.read()
    fired.push(...failed)
    await faults.set({ rules: [] })
    const again = await client.try(method, path, body, headers)

    const context = `${method} ${path} with a fault ${when} ${failed}: ${JSON.stringify([first.body, again.body])}`
    expect(again.status, context).toBeLessThan(300)
    if (first.status !== 503) expect([first.status, first.body], context).toEqual([again.status, again.body])
    else expect(failed, context).toHaveLength(1)
    if (again.body?.receipt) answered.push(again.body.receipt)
    return again.body
  }

  const tenant = await send(faults.client(guard.root.key), 'POST', '/v1/tenants', { id: faults.id })
  const admin = faults.client(tenant.admin.key)
  const add = async (id, kind) =>
    faults.client((await send(admin, 'POST', '/v1/principals', { id, kind, roles: [id] })).key)
  await admin.put('/v1/secrets/hook', faults.hookSecret)
  const { hash } = await send(admin, 'POST', '/v1/policies', paymentsPolicy(faults.upstream))
  await send(admin, 'POST', `/v1/policies/${hash}/activate`, {})
  const [clerk, boss] = [await add('clerk', 'agent'), await add('boss', 'human')]
  const terms = { stream: 'pay', actions: ['pay'], resource: 'invoice/*', purpose: 'Rent', ttl: '1h', uses: 1 }
  await send(boss, 'POST', '/v1/grants', { principal: 'clerk', ...terms })

  const run = `/v1/runs/${(await send(clerk, 'POST', '/v1/runs', { stream: 'pay' })).id}`
  const pay = (id, amount) => send(clerk, 'POST', `${run}/steps`, { action: 'pay', args: { id, amount } })
  // Asleep, so that the first proposal makes every call that waking and loading need.
  await faults.evict()
  const paid = await pay('a', 50)
  expect(paid.status).toBe(fired.includes('fetch.upstream') ? 'unknown' : 'verified')
  expect(rulesOf(await pay('a', 1))).toEqual(['once'])
  expect(rulesOf(await pay('b', 45))).toEqual(['small'])
  expect(rulesOf(await pay('c', 51)).sort()).toEqual(['small', 'total'])
  await send(boss, 'POST', `${run}/halt`, {})
  await send(admin, 'DELETE', '/v1/principals/clerk')
  expect((await clerk.try('POST', '/v1/runs', { stream: 'pay' })).status).toBe(401)
  // A change also seals any before it whose sealing failed.
  await admin.post('/v1/tenant/stop')

  async function check() {
    const logs = await faults.archived(admin)
    expect(logs.directory.map(({ type }) => type)).toEqual([
      ...['tenant.created', 'secret.stored', 'policy.submitted', 'policy.activated', 'principal.created'],
      ...['principal.created', 'grant.issued', 'principal.revoked', 'tenant.stopped'],
    ])
    expect(logs['pay.0'].map(({ type }) => type)).toEqual([
      ...['run.opened', 'step.proposed', 'step.result', 'step.proposed', 'step.proposed', 'step.proposed', 'run.ended'],
    ])
    expect(logs['pay.0'].map((receipt) => receipt.hash)).toEqual(expect.arrayContaining(answered))
    expect((await send(admin, 'GET', `${run}/receipts`)).items).toEqual(logs['pay.0'])
    expect(faults.received('upstream')).toHaveLength(paid.status === 'unknown' && when === 'before' ? 0 : 1)
    await eventually(() => {
      const ids = new Map(faults.received('webhook').map(({ headers, body }) => [headers['webhook-id'], body]))
      const types = [...ids.values()].map((body) => JSON.parse(body).type).filter((type) => type !== 'step.unknown')
      expect(types.sort()).toEqual(['grant.needed', 'run.ended'])
    })
  }
  return { fired, check }
}

test.each(['before', 'after'] as const)(
  'a failure %s any one outside call is refused or overcome, and a retry has no second effect',
  async (when) => {
    const lives = [await live(1, when)]
    while (lives.at(-1).fired.length > 0) lives.push(await live(lives.length + 1, when))
    for (const { check } of lives) await check()

    const failed = new Set(lives.flatMap(({ fired }) => fired.map((call) => call.split(' ')[0])))
    expect([...failed]).toEqual(
      expect.arrayContaining([
        ...['d1.first', 'd1.all', 'd1.run', 'd1.batch', 'r2.head', 'r2.get', 'r2.put'],
        ...['object.call', 'object.announce', 'object.runReceipts', 'fetch.upstream', 'fetch.webhook'],
      ]),
    )
  },
  600_000,
)
