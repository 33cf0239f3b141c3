import { describe, expect, test } from 'vitest'
import { DAY } from '../../src/base/duration'
import { signedIn } from '../console/browser'
import { listAll, outcome, race } from '../http/treasury'
import { useGuard } from '../support/guard'
import { keyIdOf, newIssuer, works } from './credentials'

const guard = useGuard()

const HELD = '409 second-admin-required'
const OFF = ['PATCH', '/v1/tenant', { second_human: false }] as const
const adding = (id: string, ...roles: string[]) => ['POST', '/v1/principals', { id, kind: 'human', roles }] as const
const approval = (id: string) => ['POST', `/v1/changes/${id}/approve`] as const

const STAFF = { dana: ['human', 'controller'], bot: ['agent'], ci: ['service', 'admin'] }

async function guarded(people = { ...STAFF, sue: ['human', 'admin'] }) {
  const tenant = await guard.tenant(undefined, people)
  await tenant.admin.patch('/v1/tenant', { second_human: true })
  return tenant
}

/** The id of the change that this request leaves waiting. */
async function held(client, ...request) {
  const { body } = await client.try(...request)
  expect(body.code, request.join(' ')).toBe('second-admin-required')
  return body.change
}

async function passDays(days: number) {
  const query = 'UPDATE held_changes SET alone_at = alone_at - ?1, expires_at = expires_at - ?1'
  await (await guard.database())
    .prepare(query)
    .bind(days * DAY)
    .run()
}

describe('under second_human', () => {
  test('whatever lets someone act as a human or an admin changes nothing until a second admin approves', async () => {
    const { admin, sue, dana, ci } = await guarded()
    await admin.post('/v1/principals/dana/suspend')
    const stored = () =>
      Promise.all(
        ['principals', 'principals/dana/keys', 'principals/ci/keys', 'issuers'].map((path) => admin.get(`/v1/${path}`)),
      )
    const requests = [
      adding('eli', 'controller'),
      ['POST', '/v1/principals', { id: 'fay', kind: 'human', key: false }],
      ['POST', '/v1/principals', { id: 'author', kind: 'service', roles: ['admin'] }],
      ['POST', '/v1/principals/dana/keys', {}],
      ['POST', '/v1/principals/ci/keys', {}],
      ['POST', `/v1/keys/${await keyIdOf(dana)}/rotate`, {}],
      ['PATCH', '/v1/principals/dana', { roles: ['controller', 'treasurer'] }],
      ['PATCH', '/v1/principals/dana', { attributes: { limit: 9000 } }],
      ['PATCH', '/v1/principals/sue', { roles: ['admin', 'controller'] }],
      ['POST', '/v1/principals/dana/restore', {}],
      ['POST', '/v1/issuers', (await newIssuer(guard, { u1: 'dana' })).settings],
    ]
    for (const request of requests) {
      const before = await stored()
      const id = await held(admin, ...request)
      expect(await outcome(admin, ...approval(id))).toBe('403 separation')
      expect(await outcome(ci, ...approval(id))).toBe('403 forbidden')
      expect(await stored()).toEqual(before)
      expect(await outcome(sue, ...approval(id))).toBe('200')
      expect(await stored()).not.toEqual(before)
    }
  })

  test('the setting ends only with a second admin', async () => {
    const { admin, sue } = await guarded()
    const id = await held(admin, ...OFF)
    expect(await admin.get('/v1/tenant')).toMatchObject({ second_human: true })
    await sue.try(...approval(id))
    expect(await outcome(admin, ...adding('eli'))).toBe('201')
  })

  test('what takes rights away, or concerns an agent or a key of your own, does not wait', async () => {
    const { admin, dana, bot } = await guarded()
    const { settings } = await newIssuer(guard, { job: 'bot' })
    await admin.post('/v1/issuers', settings)
    await admin.post(`/v1/keys/${await keyIdOf(bot)}/rotate`)
    await admin.patch('/v1/principals/bot', { roles: ['clerk'] })
    await admin.post('/v1/principals/admin/keys')
    await dana.post(`/v1/keys/${await keyIdOf(dana)}/rotate`)
    await admin.patch('/v1/principals/dana', { roles: [] })
    await admin.delete('/v1/principals/dana')
    expect(await listAll(admin, '/v1/changes')).toEqual([])
  })

  test("an issuer's keys are replaced only with a second admin once it maps a human", async () => {
    const { admin, sue } = await guarded()
    const { settings } = await newIssuer(guard, { u1: 'dana' })
    await sue.try(...approval(await held(admin, 'POST', '/v1/issuers', settings)))
    await admin.post('/v1/issuers', { ...settings, subjects: { u1: 'dana', job: 'bot' } })
    await held(admin, 'POST', '/v1/issuers', { ...settings, subjects: { u1: 'dana', u2: 'dana' } })
    await held(admin, 'POST', '/v1/issuers', { ...settings, jwks: (await newIssuer(guard, {})).settings.jwks })
  })

  test('a change is held once, made once, and receipted with both admins and their keys', async () => {
    const { admin, sue } = await guarded()
    const [id, again] = await race(2, () => held(admin, 'POST', '/v1/principals/dana/keys', {}))
    expect(again).toBe(id)
    const replies = await race(3, () => sue.try(...approval(id)))
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409])
    const { key } = replies.find(({ status }) => status === 200).body
    expect(await guard.client(key).get('/v1/me')).toMatchObject({ id: 'dana' })
    expect((await listAll(admin, '/v1/logs/directory/receipts')).slice(-2)).toMatchObject([
      { type: 'change.held', subject: id, principal: 'admin', key: await keyIdOf(admin) },
      { type: 'key.created', change: id, approved_by: ['admin', 'sue'], key: await keyIdOf(sue) },
    ])
  })

  test('a change ends with its rejection, its fortnight, or the key that asked for it', async () => {
    const { admin, sue } = await guarded()
    const [rejected, expired] = [await held(admin, ...adding('a')), await held(admin, ...adding('b'))]
    await sue.delete(`/v1/changes/${rejected}`)
    expect(await outcome(sue, ...approval(rejected))).toBe('409 wrong-status')
    await passDays(14)
    expect(await outcome(sue, ...approval(expired))).toBe('409 wrong-status')
    const stolen = await held(admin, ...adding('c'))
    await sue.delete(`/v1/keys/${await keyIdOf(admin)}`)
    expect(await outcome(sue, ...approval(stolen))).toBe('409 wrong-status')
  })

  test('a service cannot ask, since the admin who holds its key could then approve', async () => {
    const { ci } = await guarded()
    expect(await outcome(ci, 'PATCH', '/v1/principals/dana', { roles: ['admin'] })).toBe('403 forbidden')
  })

  test('a sole admin adds the second, once, and with no other role', async () => {
    const { admin } = await guarded(STAFF)
    for (const request of [OFF, adding('eli'), adding('eli', 'admin', 'controller')]) await held(admin, ...request)
    const outcomes = await race(2, (n) => outcome(admin, ...adding(`second${n}`, 'admin')))
    expect([...outcomes].sort()).toEqual(['201', HELD])
    await admin.delete(`/v1/principals/second${outcomes.indexOf('201')}`)
    await admin.patch('/v1/tenant', { second_human: true })
    expect(await outcome(admin, ...adding('third', 'admin'))).toBe(HELD)
  })

  test.each([
    ['revoking', 'DELETE', '/v1/principals/sue', undefined, '200'],
    ['demoting', 'PATCH', '/v1/principals/sue', { roles: [] }, '200'],
    ['suspending', 'POST', '/v1/principals/sue/suspend', {}, '403 separation'],
  ])('%s the other admin lets nobody act alone within a week', async (_, method, path, body, afterAWeek) => {
    const { admin } = await guarded()
    const early = await held(admin, ...OFF)
    expect((await admin.try(method, path, body)).status).toBeLessThan(300)
    const id = await held(admin, ...adding('eli', 'admin'))
    await passDays(6)
    expect(await outcome(admin, ...approval(id))).toBe('403 separation')
    await passDays(1)
    expect(await outcome(admin, ...approval(early))).toBe('403 separation')
    expect(await outcome(admin, ...approval(id))).toBe(afterAWeek)
  })

  test('the console holds a change, and shows its key to the admin who approves', async () => {
    const { admin, sue } = await guarded()
    const [asking, approving] = [await signedIn(guard.url, admin), await signedIn(guard.url, sue)]
    const form = { id: 'eli', kind: 'human', roles: 'controller' }
    expect((await asking.submit('/access/new-principal', form)).location).toBe('/console/access')
    const own = (await asking.request('/access')).html
    expect(own).toContain('waits for a second admin')
    expect(own).not.toContain('/approve')
    const [path] = /\/access\/changes\/\w+\/approve/.exec((await approving.request('/access')).html)
    const [key] = /ilk_\w+/.exec((await approving.submit(path)).html)
    expect(await guard.client(key).get('/v1/me')).toMatchObject({ id: 'eli', roles: ['controller'] })
  })
})

test("an admin that is a service never obtains a human's credential", async () => {
  const { admin, ci, dana } = await guard.tenant(undefined, STAFF)
  const [{ settings }, own] = [await newIssuer(guard, { u1: 'dana' }), await newIssuer(guard, { u1: 'dana' })]
  await admin.post('/v1/issuers', settings)
  for (const request of [
    adding('eli'),
    ['POST', '/v1/principals/dana/keys', {}],
    ['POST', `/v1/keys/${await keyIdOf(dana)}/rotate`, {}],
    ['POST', '/v1/issuers', own.settings],
    ['POST', '/v1/issuers', { ...settings, jwks: own.settings.jwks }],
    ['POST', '/v1/issuers', { ...settings, subjects: { mine: 'dana' } }],
  ])
    expect(await outcome(ci, ...request), request[1]).toBe('403 forbidden')
  expect(await works(dana)).toEqual([true])
  await ci.post('/v1/principals', { id: 'eli', kind: 'human', key: false })
  await ci.post('/v1/principals/bot/keys')
})
