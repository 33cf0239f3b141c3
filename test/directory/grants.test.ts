import { describe, expect, test } from 'vitest'
import {
  activate,
  approve,
  at,
  GRANT,
  LARGE,
  listAll,
  outcome,
  PAY,
  perform,
  policyWith,
  propose,
  REFUND,
  race,
  SMALL,
  stateOf,
  streamWith,
  tally,
  treasury,
} from '../http/treasury'
import { eventually, useGuard } from '../support/guard'

const guard = useGuard({ secondInstance: true })

describe('a grant', () => {
  test('of three uses gives three allows to fifty racing proposals', async () => {
    const { clerk, dana, open } = await treasury(guard)
    const runs = await race(5, () => open())
    const workers = [clerk, clerk.at(guard.secondUrl)]
    await dana.post('/v1/grants', { ...GRANT, uses: 3 })
    const steps = await race(50, (n) => propose(workers[n % 2], runs[n % 5], 'refund', { id: `${n}` }))
    expect(tally(steps.map(stateOf))).toEqual({ allowed: 3, 'denied granted': 47 })
    expect(await listAll(dana, '/v1/grants')).toMatchObject([{ uses: 3, used: 3 }])
  })

  test('covers its own principal, stream, actions and resource, and nothing else', async () => {
    const { clerk, helper, dana, open, run } = await treasury(
      guard,
      { contracts: { void: REFUND } },
      { payroll: streamWith() },
    )
    await dana.post('/v1/grants', { ...GRANT, resource: 'invoice/7' })
    const misses = [
      await propose(helper, run, 'refund', { id: '7' }),
      await propose(clerk, await open({ stream: 'payroll' }), 'refund', { id: '7' }),
      await propose(clerk, run, 'void', { id: '7' }),
      await propose(clerk, run, 'refund', { id: '70' }),
    ]
    expect(misses.map(stateOf)).toEqual(Array(4).fill('denied granted'))
    expect(stateOf(await propose(clerk, run, 'refund', { id: '7' }))).toBe('allowed')
  })

  test('is named in receipts with its issuer, and rules read its ticket', async () => {
    const require = [...REFUND.require, { id: 'incident', that: "grant != null && grant.ticket.startsWith('INC-')" }]
    const { admin, clerk, dana, bank, run } = await treasury(guard, { contracts: { refund: { ...REFUND, require } } })
    const { id } = await dana.post('/v1/grants', { ...GRANT, ticket: 'INC-4' })
    await perform(bank, await propose(clerk, run, 'refund', SMALL))
    const named = { grant: id, approved_by: ['dana'] }
    expect(await listAll(admin, '/v1/receipts?action=refund')).toMatchObject([named, named, named])
    expect(await listAll(admin, '/v1/receipts?type=grant.issued')).toMatchObject([{ ...named, subject: 'clerk' }])
  })

  test('does not stand in for an approval', async () => {
    const refund = { ...REFUND, require: [...REFUND.require, ...PAY.require] }
    const { clerk, dana, eli, run } = await treasury(guard, { contracts: { refund } })
    await dana.post('/v1/grants', GRANT)
    const step = await propose(clerk, run, 'refund', LARGE)
    expect(stateOf(step)).toBe('pending small')
    expect(await approve(eli, step)).toMatchObject({ status: 'allowed', approved_by: ['eli', 'dana'] })
  })

  test('gets back the use of a step that never ran', async () => {
    const { clerk, dana, run } = await treasury(guard)
    await dana.post('/v1/grants', { ...GRANT, uses: 1 })
    await clerk.post(at(await propose(clerk, run, 'refund', SMALL), 'cancel'))
    expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('allowed')
  })

  test('expires', async () => {
    const { clerk, dana, run } = await treasury(guard)
    await dana.post('/v1/grants', { ...GRANT, ttl: '1s' })
    await propose(clerk, run, 'refund', SMALL)
    await eventually(async () => expect(await listAll(dana, '/v1/grants')).toMatchObject([{ status: 'expired' }]))
    expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('denied granted')
  })

  test("once revoked, refuses the next proposal and the next claim, also through another Worker's cache", async () => {
    const { clerk, dana, eli, bank, run } = await treasury(guard)
    const [farClerk, farBank] = [clerk.at(guard.secondUrl), bank.at(guard.secondUrl)]
    const { id } = await dana.post('/v1/grants', GRANT)
    await perform(farBank, await propose(farClerk, run, 'refund', SMALL))
    const allowed = await propose(farClerk, run, 'refund', SMALL)

    expect(await outcome(clerk, 'DELETE', `/v1/grants/${id}`)).toBe('403 forbidden')
    expect(await outcome(eli, 'DELETE', `/v1/grants/${id}`)).toBe('204')
    expect(stateOf(await propose(farClerk, run, 'refund', SMALL))).toBe('denied granted')
    expect(await outcome(farBank, 'POST', at(allowed, 'claim'))).toBe('409 no-longer-allowed')
    expect(await listAll(dana, '/v1/grants')).toMatchObject([{ status: 'revoked', used: 1 }])
  })

  test('covers a run whose older policy has other approvers', async () => {
    const { admin, clerk, hire, run } = await treasury(guard)
    await activate(admin, { ...policyWith({ approvers: { role: 'lead' } }), roles: [...policyWith().roles, 'lead'] })
    await (await hire('lee', 'human', 'lead')).post('/v1/grants', GRANT)
    expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('allowed')
  })

  test("lapses with its issuer's role", async () => {
    const { admin, clerk, dana, run } = await treasury(guard)
    await dana.post('/v1/grants', GRANT)
    await admin.patch('/v1/principals/dana', { roles: [] })
    expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('denied granted')
  })

  test('lapses when its issuer is revoked or suspended', async () => {
    const { admin, clerk, dana, eli, run } = await treasury(guard)
    for (const issuer of [dana, eli]) await issuer.post('/v1/grants', GRANT)
    await admin.delete('/v1/principals/dana')
    expect(await propose(clerk, run, 'refund', SMALL)).toMatchObject({ status: 'allowed', approved_by: ['eli'] })
    await admin.post('/v1/principals/eli/suspend')
    expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('denied granted')
  })
})

describe('issuing', () => {
  test('takes a human approver of every action, and never for themselves', async () => {
    const { admin, clerk, dana, hire } = await treasury(guard, {
      contracts: { void: { ...REFUND, approvers: { role: 'app' } } },
    })
    for (const other of [admin, clerk, await hire('job', 'service', 'controller')]) {
      expect(await outcome(other, 'POST', '/v1/grants', GRANT)).toBe('403 forbidden')
    }
    expect(await outcome(dana, 'POST', '/v1/grants', { ...GRANT, actions: ['refund', 'void'] })).toBe('403 forbidden')
    expect(await outcome(dana, 'POST', '/v1/grants', { ...GRANT, principal: 'dana' })).toBe('403 separation')
  })

  test('names the term that is wrong', async () => {
    const { dana } = await treasury(guard, { grants: { max_ttl: '30m', require_ticket: true } })
    const mistakes = [
      [{ ttl: '31m' }, 'max_ttl'],
      [{ ticket: undefined }, 'ticket'],
      [{ uses: 0 }, 'uses'],
      [{ purpose: ' ' }, 'purpose'],
      [{ resource: 'invoice/*/line' }, 'resource'],
      [{ principal: 'nobody' }, 'no principal nobody'],
      [{ stream: 'constructor' }, 'no stream constructor'],
      [{ actions: ['toString'] }, 'no action toString'],
    ] as const
    for (const [terms, named] of mistakes) {
      const { body } = await dana.try('POST', '/v1/grants', { ...GRANT, ticket: 'INC-4', ...terms })
      expect(body).toMatchObject({ status: 422, detail: expect.stringContaining(named) })
    }
    expect(await outcome(dana, 'POST', '/v1/grants', { ...GRANT, ticket: 'INC-4', ttl: '30m' })).toBe('201')
  })
})

test('an agent lists its own grants, and an overseer those of the stream', async () => {
  const { admin, clerk, dana, bank } = await treasury(guard)
  const own = await dana.post('/v1/grants', GRANT)
  const others = await dana.post('/v1/grants', { ...GRANT, principal: 'helper' })
  await admin.delete(`/v1/grants/${others.id}`)
  const ids = async (client, query = '') => (await listAll(client, `/v1/grants?limit=1${query}`)).map(({ id }) => id)
  expect(await ids(dana)).toEqual([others.id, own.id])
  expect(await ids(dana, '&principal=helper')).toEqual([others.id])
  expect(await ids(admin, '&status=active')).toEqual([own.id])
  expect(await ids(clerk)).toEqual([own.id])
  expect(await ids(bank)).toEqual([])
})
