import { describe, expect, test } from 'vitest'
import { newSecrets } from '../../src/cli/dev/secrets'
import { eventually } from '../support/guard'
import { paymentsPolicy, rulesOf, seal, useFaultyGuard } from './harness'

const { guard, tenant } = useFaultyGuard()

const RECOVER = '/v1/logs/pay.0/recover'
const GRANT = {
  principal: 'clerk',
  stream: 'pay',
  actions: ['pay'],
  resource: '*',
  purpose: 'Rent',
  ttl: '1h',
  uses: 1,
}

const codeOf = async (client, method, path, body?) => (await client.try(method, path, body)).body.code
const openCode = (t) => codeOf(t.clerk, 'POST', '/v1/runs', { stream: 'pay' })

describe('an object rewound behind R2', () => {
  test('refuses until an admin recovers it, and then frees nothing that was spent', async () => {
    const t = await tenant()
    await t.boss.post('/v1/grants', GRANT)
    const [kept, ended] = [await t.open(), await t.open()]
    const wire = `${kept}/steps/${(await t.pay(kept, 'wired', 10, 'wire')).id}`
    await t.pay(kept, 'never-claimed', 5, 'wire')
    const snapshot = await t.snapshot()

    await t.bank.post(`${wire}/claim`)
    await t.bank.post(`${wire}/result`, { result: {} })
    const forgotten = await t.open()
    await t.pay(forgotten, 'paid', 45)
    await t.boss.post(`${ended}/halt`)
    const before = (await t.archived())['pay.0']
    await t.rewind(snapshot)

    expect(await codeOf(t.bank, 'POST', `${wire}/claim`, {})).toBe('log-diverged')
    for (const path of ['logs/pay.0/checkpoint', 'logs/pay.0/receipts', 'receipts?stream=pay'])
      expect(await codeOf(t.admin, 'GET', `/v1/${path}`), path).toBe('log-diverged')
    expect(await codeOf(t.boss, 'POST', RECOVER, {})).toBe('forbidden')
    expect(await t.admin.post(RECOVER)).toMatchObject({ status: 'recovered', lost: 6, charged: 2, unaccounted: 0 })
    expect(await codeOf(t.admin, 'POST', RECOVER, {})).toBe('wrong-status')
    await t.evict()

    expect(await codeOf(t.bank, 'POST', `${wire}/claim`, {})).toBe('run-ended')
    const run = await t.open()
    expect(rulesOf(await t.pay(run, 'wired', 1, 'wire'))).toEqual(['once'])
    expect(rulesOf(await t.pay(run, 'paid', 1))).toEqual(['once'])
    expect(rulesOf(await t.pay(run, 'granted', 41))).toEqual(['small'])
    expect(rulesOf(await t.pay(run, 'over', 46, 'wire'))).toEqual(['total'])
    expect((await t.pay(run, 'never-claimed', 45, 'wire')).status).toBe('allowed')

    await seal(t)
    const after = (await t.archived())['pay.0']
    expect(after.slice(0, before.length + 1)).toEqual([...before, expect.objectContaining({ type: 'log.recovered' })])
    for (const path of [kept, ended, forgotten]) {
      const { items } = await t.admin.get(`${path}/receipts`)
      expect(items).toEqual(after.filter((receipt) => path.endsWith(receipt.run)))
      expect(items.filter(({ type }) => type === 'run.ended')).toEqual([items.at(-1)])
    }
  })

  test.each(['erased', 'edited'])(
    'frees what %s payloads spent only if the admin accepts their number',
    async (how) => {
      const t = await tenant()
      await seal(t)
      const snapshot = await t.snapshot()
      const run = await t.open()
      await t.pay(run, 'a', 10)
      await t.boss.post(`${run}/halt`)
      const bucket = await guard.bucket()
      if (how === 'erased') await t.admin.delete(`${run}/payloads`)
      for (const [key, text] of Object.entries<string>(await t.files(`payloads/${t.id}`)))
        await bucket.put(key, text.replace('"amount":"10"', '"amount":"0"'))
      await t.rewind(snapshot)

      for (const body of [{}, { accept_unaccounted: 2 }])
        expect(await t.admin.post(RECOVER, body)).toMatchObject({
          status: 'unaccounted',
          unaccounted: 1,
          receipt: null,
        })
      expect(await openCode(t)).toBe('log-diverged')
      await t.admin.post(RECOVER, { accept_unaccounted: 1 })
      const { items } = await t.admin.get('/v1/receipts?type=log.recovered')
      expect(items).toMatchObject([{ principal: 'admin', decision: 'accept_unaccounted' }])
    },
  )

  test('keeps the payloads that it holds and that never reached R2', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.set({ rules: [{ call: '^r2.put payloads/.*/pay' }] })
    await t.pay(run, 'a', 1)
    // Many receipts in one journal row.
    await t.clerk.post(`${run}/batch`, { calls: Array(16).fill({ action: 'wire', args: { id: 'b', amount: 1 } }) })
    const snapshot = await t.snapshot()
    const { items } = await t.admin.get(`${run}/payloads`)
    await seal(t)
    await t.rewind(snapshot)
    await t.set({ rules: [] })
    await t.admin.post(RECOVER)
    expect((await t.admin.get(`${run}/payloads`)).items.slice(0, items.length)).toEqual(items)
  })

  test('spends again what a late success took back', async () => {
    const t = await tenant()
    const run = await t.open()
    const wire = `${run}/steps/${(await t.pay(run, 'late', 10, 'wire')).id}`
    await t.bank.post(`${wire}/claim`)
    await t.bank.post(`${wire}/result`, { unknown: 'No answer.' })
    await t.boss.post(`${wire}/resolve`, { outcome: 'failed', release: true })
    const snapshot = await t.snapshot()
    await t.bank.post(`${wire}/result`, { result: {} })
    await seal(t)
    await t.rewind(snapshot)
    expect(await t.admin.post(RECOVER)).toMatchObject({ status: 'recovered', charged: 1 })
    expect(rulesOf(await t.pay(await t.open(), 'late', 1, 'wire'))).toEqual(['once'])
  })

  test('leaves the steps that were running unknown and spent, even with no payloads', async () => {
    const t = await tenant({ retain: '0s' })
    const run = await t.open()
    const known = await t.pay(run, 'known', 10, 'wire')
    const snapshot = await t.snapshot()
    const forgotten = await t.pay(run, 'forgotten', 20, 'wire')
    for (const { id } of [known, forgotten]) await t.bank.post(`${run}/steps/${id}/claim`)
    await seal(t)
    await t.rewind(snapshot)
    await t.admin.post(RECOVER, { accept_unaccounted: 2 })

    const { items } = await t.boss.get('/v1/inbox?kind=resolve')
    expect(items.map(({ id, step }) => [id, step.proposer])).toEqual([known, forgotten].map(({ id }) => [id, 'clerk']))
    expect((await t.bank.post(`${run}/steps/${forgotten.id}/result`, { result: {} })).status).toBe('unknown')
    const next = await t.open()
    expect(rulesOf(await t.pay(next, 'known', 1, 'wire'))).toEqual(['once'])
    await t.boss.post(`${run}/steps/${known.id}/resolve`, { outcome: 'failed', release: true })
    expect((await t.pay(next, 'known', 100, 'wire')).status).toBe('allowed')
  })

  test('gives a later rollback an id that no lost step had', async () => {
    const t = await tenant()
    await t.activate(({ pay: { contracts } }) => {
      contracts.unbook = { ...contracts.pay, once: undefined, require: undefined }
      contracts.book = {
        effect: 'reversible',
        executor: contracts.pay.executor,
        rollback: { action: 'unbook', args: 'args' },
      }
    })
    const run = await t.open()
    const booked = await t.pay(run, 'room', 1, 'book')
    const snapshot = await t.snapshot()
    const lost = await t.pay(run, 'a', 10)
    await seal(t)
    await t.rewind(snapshot)
    await t.admin.post(RECOVER)
    expect([booked.id, lost.id]).not.toContain((await t.boss.post(`${run}/steps/${booked.id}/rollback`)).id)
  })

  test.each([
    ['proposed in it', { retain: '0s' }, true, 1],
    ['was a participant', {}, false, 0],
  ])('lets no supervisor who %s resolve a step of a lost run', async (_, stream, proposes, accept_unaccounted) => {
    const t = await tenant(stream)
    const { key } = await t.admin.post('/v1/principals', { id: 'both', kind: 'human', roles: ['clerk', 'boss'] })
    const both = t.client(key)
    await seal(t)
    const snapshot = await t.snapshot()
    const run = `/v1/runs/${(await t.clerk.post('/v1/runs', { stream: 'pay', participants: ['both'] })).id}`
    const { id } = await (proposes ? both : t.clerk).post(`${run}/steps`, {
      action: 'wire',
      args: { id: 'a', amount: 9 },
    })
    await t.bank.post(`${run}/steps/${id}/claim`)
    await t.boss.post(`${run}/halt`)
    await t.rewind(snapshot)
    await t.admin.post(RECOVER, { accept_unaccounted })
    expect(await codeOf(both, 'POST', `${run}/steps/${id}/resolve`, { outcome: 'failed' })).toBe('separation')
  })

  test('returns what had been returned, and leaves a violated step for a supervisor to release', async () => {
    const t = await tenant({ ensure: [{ id: 'settled', that: 'result.settled' }] })
    const run = await t.open()
    async function claimed(id, amount) {
      const step = `${run}/steps/${(await t.pay(run, id, amount, 'wire')).id}`
      await t.bank.post(`${step}/claim`)
      return step
    }
    const known = await claimed('known', 1)
    const snapshot = await t.snapshot()
    const [declined, released, violated] = [await claimed('a', 2), await claimed('b', 4), await claimed('c', 8)]
    for (const step of [known, declined]) await t.bank.post(`${step}/result`, { error: 'Declined.' })
    for (const step of [released, violated]) await t.bank.post(`${step}/result`, { result: { settled: false } })
    await t.boss.post(`${released}/resolve`, { release: true })
    await seal(t)
    await t.rewind(snapshot)
    await t.admin.post(RECOVER)

    const used = async () => (await t.admin.get('/v1/status')).logs[0].budgets[0].used
    expect(await used()).toBe('8')
    await t.boss.post(`${violated}/resolve`, { release: true })
    expect(await used()).toBe('0')
    const next = await t.open()
    for (const id of ['known', 'a', 'b', 'c']) expect((await t.pay(next, id, 1, 'wire')).status).toBe('allowed')
  })

  test('halts more runs than one call may, and refuses until the last has ended', async () => {
    const t = await tenant({ notify: undefined })
    await seal(t)
    const snapshot = await t.snapshot()
    for (let round = 0; round < 21; round++) await Promise.all(Array.from({ length: 50 }, t.open))
    await seal(t)
    await t.rewind(snapshot)

    const { status, receipt } = await t.admin.post(RECOVER)
    await t.evict()
    expect([status, await openCode(t)]).toEqual(['reading', 'log-diverged'])
    expect(await t.admin.post(RECOVER)).toMatchObject({ status: 'recovered', receipt })
    expect((await t.admin.get('/v1/status')).logs[0].open).toBe(0)
    expect((await t.archived())['pay.0'].filter(({ type }) => type === 'log.recovered')).toHaveLength(1)
  })

  test("leaves the tenant's other streams at work", async () => {
    const t = await tenant()
    await t.activate((streams) => {
      streams.other = {
        actors: ['clerk'],
        approvers: { role: 'boss' },
        contracts: { look: { effect: 'read', ask: true } },
      }
    })
    await seal(t)
    const snapshot = await t.snapshot()
    await seal(t)
    await t.rewind(snapshot)

    for (let key = 0; key < 20; key++) {
      const { id } = await t.clerk.post('/v1/runs', { stream: 'other' }, { 'idempotency-key': `key-${key}` })
      await t.clerk.post(`/v1/runs/${id}/steps`, { action: 'look' })
    }
    expect((await t.boss.get('/v1/inbox')).items).toHaveLength(20)
    for (const list of ['runs', 'receipts', 'lessons'])
      expect((await t.admin.get(`/v1/${list}`)).unavailable, list).toEqual(['pay.0'])
    expect((await t.admin.get('/v1/runs')).items).toHaveLength(20)
    expect((await t.boss.try('GET', '/v1/inbox?stream=pay')).body).toMatchObject({ code: 'log-diverged', log: 'pay.0' })
  })

  test('finishes an erasure that it had receipted and not yet carried out', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.pay(run, 'personal', 5)
    await t.boss.post(`${run}/halt`)
    const snapshot = await t.snapshot()
    await t.set({ rules: [{ call: '^r2.(put|delete) payloads' }] })
    expect((await t.admin.try('DELETE', `${run}/payloads`)).status).toBe(503)
    await t.rewind(snapshot)
    const stored = async () => JSON.stringify(await t.files(`payloads/${t.id}`))
    expect(await stored()).toContain('personal')

    await t.set({ hurried: true, rules: [] })
    await t.admin.post(RECOVER)
    expect((await t.admin.get(`${run}/payloads`)).items).toEqual([])
    await eventually(async () => expect(await stored()).not.toContain('personal'))
  })

  test('charges each step once, however its recovery is interrupted', async () => {
    const t = await tenant()
    await seal(t)
    const snapshot = await t.snapshot()
    for (const id of ['a', 'b', 'c']) {
      await t.pay(await t.open(), id, 10)
      await seal(t)
    }
    await t.rewind(snapshot)
    let reply = { status: 503 }
    for (let nth = 1; reply.status === 503; nth++) {
      await t.evict()
      await t.set({ rules: [{ call: '^(r2|d1)', nth }] })
      reply = await t.admin.try('POST', RECOVER, {})
    }
    await t.set({ rules: [] })
    expect(reply).toMatchObject({ body: { status: 'recovered', charged: 3 } })
    expect((await t.admin.get('/v1/status')).logs[0].budgets).toEqual([{ id: 'total', max: '100', used: '30' }])
  })

  test('is not recovered from a damaged archive, or onto a history other than its own', async () => {
    const t = await tenant()
    await seal(t)
    const common = await t.snapshot()
    await t.set({ rules: [{ call: '^r2.put' }] })
    await t.open()
    const abandoned = await t.snapshot()
    await t.rewind(common)
    await t.set({ rules: [] })
    await seal(t)

    await t.rewind(abandoned)
    expect(await codeOf(t.admin, 'POST', RECOVER, {})).toBe('log-forked')

    await t.rewind(common)
    const [key, text] = Object.entries<string>(await t.files(`receipts/${t.id}/pay.0`)).at(-1)
    await (await guard.bucket()).put(key, text.replace('"principal":"', '$&other-'))
    expect(await codeOf(t.admin, 'POST', RECOVER, {})).toBe('archive-damaged')
    expect(await openCode(t)).toBe('log-diverged')
  })
})

describe('a restored D1', () => {
  /** Gives a function that puts every table back as it is now. */
  async function backUp() {
    const db = await guard.database()
    const tables =
      'tenants receipts principals keys policies grants secrets repeats signing_keys rotations held_changes'.split(' ')
    await db.exec(tables.map((table) => `CREATE TABLE old_${table} AS SELECT * FROM ${table}`).join('\n'))
    const restore = (table) =>
      `DELETE FROM ${table}; INSERT INTO ${table} SELECT * FROM old_${table}; DROP TABLE old_${table}`
    return async () => (await guard.database()).exec(tables.map(restore).join('\n'))
  }

  test("brings back neither a revoked key's successor nor a rejected change", async () => {
    const t = await tenant()
    const leaked = await t.admin.post('/v1/principals/clerk/keys')
    const successor = await t.client(leaked.key).post(`/v1/keys/${leaked.id}/rotate`)
    await t.admin.patch('/v1/tenant', { second_human: true })
    const { body: held } = await t.admin.try('POST', '/v1/principals/boss/keys', {})
    await t.archived()
    const restore = await backUp()
    await t.admin.delete(`/v1/keys/${leaked.id}`)
    await t.admin.delete(`/v1/changes/${held.change}`)
    await t.archived()
    await restore()
    await guard.restart()

    await t.root.post('/v1/recoveries', { id: t.id })
    expect(await codeOf(t.client(successor.key), 'GET', '/v1/me')).toBe('unauthenticated')
    expect((await t.admin.get('/v1/changes')).items).toEqual([])
  })

  test('brings back no revoked right and forks no log, and its lost policies return', async () => {
    const t = await tenant()
    const grant = await t.boss.post('/v1/grants', GRANT)
    await t.archived()
    const restore = await backUp()
    await t.admin.delete('/v1/principals/bank')
    await t.admin.delete(`/v1/grants/${grant.id}`)
    await t.admin.patch('/v1/principals/boss', { roles: [] })
    const { hash } = await t.admin.post('/v1/policies', paymentsPolicy(t.upstream, { ttl: '2h' }))
    await t.admin.post(`/v1/policies/${hash}/activate`)
    const run = await t.open()
    const before = (await t.archived()).directory
    await restore()
    await guard.restart()

    expect(await codeOf(t.bank, 'GET', '/v1/inbox')).toBe('log-diverged')
    expect(await codeOf(t.admin, 'POST', '/v1/tenant/stop', {})).toBe('log-diverged')
    expect(await codeOf(t.admin, 'POST', '/v1/recoveries', { id: t.id })).toBe('unauthenticated')
    const recovered = await t.root.post('/v1/recoveries', { id: t.id })
    expect(recovered).toMatchObject({ status: 'recovered', lost: 5 })
    expect(await codeOf(t.root, 'POST', '/v1/recoveries', { id: t.id })).toBe('wrong-status')

    expect(await openCode(t)).toBe('tenant-stopped')
    await t.client(recovered.admin.key).post('/v1/tenant/start')
    expect(await codeOf(t.bank, 'GET', '/v1/inbox')).toBe('unauthenticated')
    expect(await codeOf(t.boss, 'POST', '/v1/grants', GRANT)).toBe('forbidden')
    expect((await t.admin.get('/v1/grants')).items).toMatchObject([{ status: 'revoked' }])
    expect((await t.admin.get('/v1/tenant')).policy).toBe(hash)
    expect((await t.pay(run, 'a', 1)).status).toBe('verified')
    await t.clerk.post(`${run}/halt`)
    expect((await t.archived()).directory.slice(0, before.length)).toEqual(before)
  })

  test.each([
    ['principal', (t) => t.admin.delete('/v1/principals/clerk')],
    ['grant', (t, grant) => t.admin.delete(`/v1/grants/${grant.id}`)],
  ])('brings back no revoked %s to an object that is awake', async (_, revoke) => {
    const t = await tenant()
    const grant = await t.boss.post('/v1/grants', GRANT)
    const run = await t.open()
    await t.archived()
    const restore = await backUp()
    await revoke(t, grant)
    await t.admin.get(run)
    await t.archived()
    await restore()

    const payment = { action: 'pay', args: { id: 'a', amount: 41 } }
    expect(await codeOf(t.clerk, 'POST', `${run}/steps`, payment)).toBe('log-diverged')
    expect(t.received('upstream')).toEqual([])
  })

  test('lists a stop among those that held a run, though its comment is lost', async () => {
    const t = await tenant()
    const run = await t.open()
    await t.archived()
    const restore = await backUp()
    await t.admin.post('/v1/tenant/stop', { comment: 'A drill.' })
    await t.archived()
    await restore()
    await guard.restart()

    const { admin } = await t.root.post('/v1/recoveries', { id: t.id })
    const { items } = await t.client(admin.key).get(`${run}/stops`)
    expect(items[0]).toEqual({ type: 'tenant.stopped', by: 'admin', at: expect.any(String) })
  })

  test('lets nobody have the id of a principal that was made and revoked since', async () => {
    const t = await tenant()
    await t.archived()
    const restore = await backUp()
    const temp = { id: 'temp', kind: 'agent', roles: ['clerk'] }
    await t.admin.post('/v1/principals', temp)
    await t.admin.delete('/v1/principals/temp')
    await t.archived()
    await restore()

    const { admin } = await t.root.post('/v1/recoveries', { id: t.id })
    expect(await codeOf(t.client(admin.key), 'POST', '/v1/principals', temp)).toBe('already-exists')
  })

  test('shows the directory to no revoked admin', async () => {
    const t = await tenant()
    const former = t.client((await t.admin.post('/v1/principals', { id: 'ex', kind: 'human', roles: ['admin'] })).key)
    await t.archived()
    const restore = await backUp()
    await t.admin.delete('/v1/principals/ex')
    await t.archived()
    await restore()

    for (const path of ['tenant', 'principals', 'policies', 'secrets', 'grants', 'receipts'])
      expect(await codeOf(former, 'GET', `/v1/${path}`), path).toBe('log-diverged')
  })

  test('gives its new admin to the operator, whether an object or the reply is lost', async () => {
    const restore = await backUp()
    const t = await tenant()
    await t.archived()
    await restore()

    await t.set({ rules: [{ call: '^object.announce' }] })
    const recover = () => t.root.post('/v1/recoveries', { id: t.id }, { 'idempotency-key': 'first' })
    const { admin } = await recover()
    expect((await t.client(admin.key).get('/v1/tenant')).stopped).toBe(true)
    expect((await recover()).admin).toEqual(admin)
  })

  test('trusts the current signing key again by itself, and a retired one once the operator puts it back', async () => {
    const t = await tenant()
    await t.archived()
    const restore = await backUp()
    const rotateAndRevoke = async (principal) => {
      await guard.restart({ INTERLOCK_SIGNING_KEY: newSecrets().INTERLOCK_SIGNING_KEY })
      await t.admin.delete(`/v1/principals/${principal}`)
      await t.archived()
    }
    await rotateAndRevoke('bank')
    await rotateAndRevoke('clerk')
    const [current, retired, first] = (await t.admin.get('/.well-known/jwks.json')).keys
    await restore()

    expect((await t.admin.get('/.well-known/jwks.json')).keys).toEqual([current, first])
    expect(await codeOf(t.root, 'POST', '/v1/recoveries', { id: t.id })).toBe('archive-damaged')
    await (await guard.database()).exec(`INSERT INTO signing_keys VALUES ('${retired.kid}', '${retired.x}', 0)`)
    expect(await t.root.post('/v1/recoveries', { id: t.id })).toMatchObject({ status: 'recovered', lost: 2 })
  })

  test('gives a tenant that it has lost altogether back to the operator, and to nobody else', async () => {
    const restore = await backUp()
    const t = await tenant()
    await t.pay(await t.open(), 'a', 1)
    await seal(t)
    await t.archived()
    await restore()

    expect(await codeOf(t.root, 'POST', '/v1/tenants', { id: t.id })).toBe('log-diverged')
    const admin = t.client((await t.root.post('/v1/recoveries', { id: t.id })).admin.key)
    expect((await admin.get('/v1/status')).logs[0].budgets).toMatchObject([{ used: '1' }])
    expect((await t.root.try('POST', '/v1/recoveries', { id: 'nobody' })).body).toMatchObject({
      code: 'wrong-status',
      detail: 'Neither D1 nor R2 knows a tenant nobody.',
    })
  })
})

test('an activation halts more runs than one transaction may, though its object restarts meanwhile', async () => {
  const t = await tenant({ notify: undefined })
  const runs = []
  for (let round = 0; round < 7; round++) runs.push(...(await Promise.all(Array.from({ length: 50 }, t.open))))
  await t.activate(({ pay }) => Object.assign(pay, { ttl: '2h' }))
  await t.evict()
  expect((await t.clerk.get(runs.at(-1))).status).toBe('halted')
  await eventually(async () => (await t.admin.get('/v1/status')).logs[0].open === 0)
})
