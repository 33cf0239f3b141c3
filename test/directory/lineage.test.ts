import { describe, expect, test } from 'vitest'
import { isRevoked } from '../../src/engine/directory'
import { approve, at, GRANT, LARGE, listAll, outcome, propose, race, SMALL, stateOf, treasury } from '../http/treasury'
import { useGuard } from '../support/guard'
import { keyIdOf, newIssuer, works } from './credentials'

const guard = useGuard({ secondInstance: true })

/** The client that `client`'s key becomes, when `by` rotates it. */
const rotated = async (client, body = {}, by = client) =>
  guard.client((await by.post(`/v1/keys/${await keyIdOf(client)}/rotate`, body)).key)

const GRACE = { grace: '1h' }

describe('revoking a key', () => {
  test("ends the successors that it made and their steps, and not its principal's other keys", async () => {
    const { admin, clerk, bank, run } = await treasury(guard)
    const other = guard.client((await admin.post('/v1/principals/clerk/keys')).key)
    const leaked = await keyIdOf(clerk)
    const thief = (await rotated(await rotated(clerk))).at(guard.secondUrl)
    const [stolen, honest] = [await propose(thief, run, 'pay', SMALL), await propose(other, run, 'pay', SMALL)]
    await admin.delete(`/v1/keys/${leaked}`)
    expect(await outcome(thief, 'POST', at(run, 'steps'), { action: 'look' })).toBe('401 unauthenticated')
    expect(await outcome(bank, 'POST', at(stolen, 'claim'))).toBe('409 no-longer-allowed')
    expect(await outcome(bank, 'POST', at(honest, 'claim'))).toBe('200')
  })

  test('leaves a successor that an admin made', async () => {
    const { admin, clerk } = await treasury(guard)
    const leaked = await keyIdOf(clerk)
    const second = await rotated(clerk)
    const third = await rotated(second, GRACE, admin)
    await admin.delete(`/v1/keys/${leaked}`)
    expect(await works(second, third)).toEqual([false, true])
  })

  test('leaves its successors when one of them asks, until someone else does', async () => {
    const { admin, clerk } = await treasury(guard)
    const first = await keyIdOf(clerk)
    const next = await rotated(clerk, GRACE)
    expect(await outcome(clerk, 'DELETE', `/v1/keys/${await keyIdOf(next)}`)).toBe('403 forbidden')
    await next.delete(`/v1/keys/${first}`)
    expect(await works(clerk, next)).toEqual([false, true])
    await admin.delete(`/v1/keys/${first}`)
    expect(await works(next)).toEqual([false])
  })

  test('ends its predecessors and their steps', async () => {
    const { admin, clerk, bank, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', SMALL)
    const latest = await rotated(await rotated(clerk, GRACE), {}, admin)
    await admin.delete(`/v1/keys/${await keyIdOf(latest)}`)
    expect(await works(clerk)).toEqual([false])
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 no-longer-allowed')
  })

  test('ends the approvals given with its line, whose receipts name their keys', async () => {
    const { admin, clerk, dana, eli, bank, run } = await treasury(guard)
    const leaked = await keyIdOf(dana)
    const thief = await rotated(dana)
    const step = await approve(thief, await propose(clerk, run, 'pay', LARGE))
    const approved = (await listAll(admin, at(run, 'receipts'))).find(({ type }) => type === 'step.approved')
    expect([step.status, approved.key]).toEqual(['allowed', await keyIdOf(thief)])
    await admin.delete(`/v1/keys/${leaked}`)
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 no-longer-allowed')
    expect(await approve(eli, step)).toMatchObject({ status: 'allowed', approved_by: ['eli'] })
  })

  test('ends the grants given with its line, and no others', async () => {
    const { admin, clerk, dana, bank, run } = await treasury(guard)
    const other = guard.client((await admin.post('/v1/principals/dana/keys')).key)
    const leaked = await keyIdOf(dana)
    await (await rotated(dana)).post('/v1/grants', { ...GRANT, resource: 'invoice/7' })
    await other.post('/v1/grants', { ...GRANT, resource: 'invoice/8' })
    const step = await propose(clerk, run, 'refund', { id: '7' })
    await admin.delete(`/v1/keys/${leaked}`)
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 no-longer-allowed')
    expect(stateOf(await propose(clerk, run, 'refund', { id: '8' }))).toBe('allowed')
    expect((await listAll(admin, '/v1/grants')).map(({ status }) => status)).toEqual(['active', 'revoked'])
  })

  test("is refused where its line holds the last admin's key", async () => {
    const { admin } = await guard.tenant()
    const path = `/v1/keys/${await keyIdOf(admin)}`
    const next = await rotated(admin, GRACE)
    expect(await outcome(admin, 'DELETE', path)).toBe('409 last-admin')
    expect(await outcome(next, 'DELETE', path)).toBe('204')
  })
})

describe('a key that rotates itself', () => {
  test('has at most a day of grace', async () => {
    const { admin, clerk } = await treasury(guard)
    const path = `/v1/keys/${await keyIdOf(clerk)}/rotate`
    expect(await outcome(clerk, 'POST', path, { grace: '25h' })).toBe('422 invalid')
    expect(await outcome(admin, 'POST', path, { grace: '25h' })).toBe('201')
  })

  test('does so ten times an hour, which stops neither an admin nor another key', async () => {
    const { admin, clerk } = await treasury(guard)
    let current = clerk
    for (let count = 0; count < 10; count++) current = await rotated(current)
    const path = `/v1/keys/${await keyIdOf(current)}/rotate`
    const { status, headers } = await current.try('POST', path)
    expect([status, Math.ceil(Number(headers.get('retry-after')) / 600)]).toEqual([429, 6])
    await rotated(guard.client((await admin.post('/v1/principals/clerk/keys')).key))
    await (await guard.database()).prepare('UPDATE rotations SET made_at = made_at - 3600000').run()
    expect(await outcome(current, 'POST', path)).toBe('201')
  })

  test('with until_used works until its latest successor is used, also in a cache', async () => {
    const { admin, clerk, run } = await treasury(guard)
    const path = `/v1/keys/${await keyIdOf(clerk)}/rotate`
    const body = { until_used: true }
    expect(await outcome(admin, 'POST', path, body)).toBe('422 invalid')
    const [lost, next] = [await clerk.post(path, body), await clerk.post(path, body)]
    expect(await outcome(admin, 'POST', `/v1/keys/${next.id}/rotate`)).toBe('409 wrong-status')
    const far = clerk.at(guard.secondUrl)
    await propose(far, run, 'look')
    expect(await works(guard.client(lost.key), clerk)).toEqual([false, true])
    await race(3, () => propose(guard.client(next.key), run, 'look'))
    expect(await outcome(far, 'POST', at(run, 'steps'), { action: 'look' })).toBe('401 unauthenticated')
  })
})

describe.each([
  ['is removed', ({ admin }, { id }) => admin.delete(`/v1/issuers/${id}`)],
  ['no longer maps them', ({ admin }, { id, ...settings }) => admin.post('/v1/issuers', { ...settings, subjects: {} })],
])('when their issuer %s', (_, withdraw) => {
  test('what principals did with its tokens ends, and what they did with keys does not', async () => {
    const tenant = await treasury(guard)
    const { admin, clerk, dana, bank, run } = tenant
    const { settings, signIn } = await newIssuer(guard, { job: 'clerk', person: 'dana' })
    const issuer = await admin.post('/v1/issuers', settings)
    const [job, person] = [await signIn('job'), await signIn('person')]
    const [allowed, pending] = [await propose(job, run, 'pay', SMALL), await propose(job, run, 'pay', LARGE)]
    const keyed = await propose(clerk, run, 'pay', SMALL)
    const approved = await approve(person, await propose(clerk, run, 'pay', { ...LARGE, id: '8' }))
    await person.post('/v1/grants', GRANT)
    await dana.post('/v1/grants', GRANT)

    await withdraw(tenant, issuer)
    for (const step of [allowed, approved])
      expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 no-longer-allowed')
    expect(stateOf(await approve(dana, pending))).toBe('denied revoked')
    expect(await outcome(bank, 'POST', at(keyed, 'claim'))).toBe('200')
    expect((await listAll(admin, '/v1/grants')).map(({ status }) => status)).toEqual(['active', 'revoked'])

    await admin.post('/v1/issuers', settings)
    expect(stateOf(await propose(job, run, 'pay', SMALL))).toBe('allowed')
  })
})

test('removing an issuer ends a key that its token rotated for itself', async () => {
  const { admin, sue } = await guard.tenant(undefined, { sue: ['human', 'admin'] })
  const { settings, signIn } = await newIssuer(guard, { sue: 'sue' })
  const { id } = await admin.post('/v1/issuers', settings)
  const next = await rotated(sue, {}, await signIn('sue'))
  await admin.delete(`/v1/issuers/${id}`)
  expect(await works(next)).toEqual([false])
})

test("a step that was stored without its JWT's issuer ends with any issuer of its proposer, and with no key", () => {
  const endsWith = (id: string) => isRevoked({ status: 'active', revokedKeys: [id] }, null)
  expect([endsWith('iss_1'), endsWith('key_1')]).toEqual([true, false])
})
