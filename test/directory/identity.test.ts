import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import { describe, expect, test } from 'vitest'
import {
  approve,
  at,
  expectOneChain,
  LARGE,
  LOOK,
  listAll,
  outcome,
  propose,
  race,
  SMALL,
  stateOf,
  tally,
  treasury,
} from '../http/treasury'
import { eventually, useGuard } from '../support/guard'
import { upstream } from '../support/upstream'
import { keyIdOf } from './credentials'

const guard = useGuard({ secondInstance: true })

const LOOKING = { action: 'look' }
const REFUSED = '401 unauthenticated'

describe('tenants', () => {
  test('are made once, by the root token, which opens nothing else', async () => {
    const replies = await race(4, () => guard.root.try('POST', '/v1/tenants', { id: 'acme' }))
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409])
    const admin = guard.client(replies.find(({ status }) => status === 201).body.admin.key)
    expect(await admin.get('/v1/me')).toMatchObject({ id: 'admin', kind: 'human', roles: ['admin'] })
    expect(await outcome(admin, 'POST', '/v1/tenants', { id: 'other' })).toBe(REFUSED)
    expect(await outcome(guard.root, 'GET', '/v1/principals')).toBe(REFUSED)
    expect(await outcome(guard.root, 'POST', '/v1/tenants', { id: 'acme/treasury.0' })).toBe('422 invalid')
  })

  test('keep one chain of their changes when those race, and seal it', async () => {
    const { id, admin } = await guard.tenant()
    const workers = [admin, admin.at(guard.secondUrl)]
    await race(12, (n) => workers[n % 2].post('/v1/principals', { id: `p${n}`, kind: 'agent' }))
    const receipts = await listAll(admin, '/v1/logs/directory/receipts?limit=5')
    expectOneChain(receipts)
    expect(tally(receipts.map(({ type }) => type))).toEqual({ 'tenant.created': 1, 'principal.created': 12 })
    const bucket = await guard.bucket()
    await eventually(async () =>
      expect((await bucket.list({ prefix: `receipts/${id}/directory/` })).objects).toHaveLength(13),
    )
  })
})

describe('principals', () => {
  test('are listed and updated, and the next decision sees the update', async () => {
    const look = { ...LOOK, require: [{ id: 'desk', that: "principal.attributes.desk == 'fx'" }] }
    const { admin, clerk, run } = await treasury(guard, { contracts: { look } })
    const far = clerk.at(guard.secondUrl)
    expect(stateOf(await propose(far, run, 'look'))).toBe('denied desk')
    await admin.patch('/v1/principals/clerk', { attributes: { desk: 'fx' } })
    expect(stateOf(await propose(far, run, 'look'))).toBe('running')
    await admin.patch('/v1/principals/clerk', { roles: [] })
    expect(stateOf(await propose(far, run, 'look'))).toBe('denied role')

    const listed = await listAll(admin, '/v1/principals?limit=2')
    expect(listed.map(({ id }) => id)).toEqual(['admin', 'app', 'bank', 'clerk', 'dana', 'eli', 'helper'])
    expect(listed[3]).toMatchObject({ roles: [], attributes: { desk: 'fx' } })
  })

  test('that are agents never hold admin or auditor, and nobody widens their own rights', async () => {
    const { admin } = await guard.tenant(undefined, { bot: ['agent'] })
    for (const role of ['admin', 'auditor']) {
      expect(await outcome(admin, 'POST', '/v1/principals', { id: 'new', kind: 'agent', roles: [role] })).toBe(
        '422 invalid',
      )
      expect(await outcome(admin, 'PATCH', '/v1/principals/bot', { roles: [role] })).toBe('422 invalid')
    }
    expect(await outcome(admin, 'PATCH', '/v1/principals/bot', { kind: 'human' })).toBe('422 invalid')
    expect(await outcome(admin, 'PATCH', '/v1/principals/admin', { roles: ['admin', 'controller'] })).toBe(
      '403 separation',
    )
  })

  test('stay revoked, and their id is never used again', async () => {
    const { admin } = await guard.tenant(undefined, { bot: ['agent'] })
    expect(await race(2, () => outcome(admin, 'DELETE', '/v1/principals/bot'))).toEqual(['204', '204'])
    expect(await outcome(admin, 'POST', '/v1/principals/bot/restore')).toBe('409 wrong-status')
    expect(await outcome(admin, 'POST', '/v1/principals/bot/keys')).toBe('404 not-found')
    expect(await outcome(admin, 'POST', '/v1/principals', { id: 'bot', kind: 'agent' })).toBe('409 already-exists')
  })
})

describe('a revocation that has answered', () => {
  test.each([
    ['principal', async () => '/v1/principals/clerk'],
    ['key', async (clerk) => `/v1/keys/${await keyIdOf(clerk)}`],
  ])("of a %s refuses the next proposal and the next claim, also through another Worker's cache", async (_, pathOf) => {
    const { admin, clerk, bank, run } = await treasury(guard)
    const far = clerk.at(guard.secondUrl)
    const allowed = await propose(far, run, 'pay', SMALL)
    await bank.at(guard.secondUrl).get(at(allowed))
    await admin.delete(await pathOf(clerk))
    expect(await outcome(far, 'POST', at(run, 'steps'), LOOKING)).toBe(REFUSED)
    expect(await outcome(bank.at(guard.secondUrl), 'POST', at(allowed, 'claim'))).toBe('409 no-longer-allowed')
  })

  test("of an executor refuses its claim, and each read that it could make from a Worker's cache", async () => {
    const { admin, clerk, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', SMALL)
    await admin.post('/v1/principals', { id: 'teller', kind: 'service', roles: ['bank', 'auditor'] })
    const calls = [
      ['POST', at(step, 'claim')],
      ...['/v1/inbox', '/v1/inbox?stream=none', at(run), at(run, 'receipts'), '/v1/runs/none'].map((path) => [
        'GET',
        path,
      ]),
    ]
    const keys = await race(calls.length, async () =>
      guard.client((await admin.post('/v1/principals/teller/keys')).key).at(guard.secondUrl),
    )
    for (const key of keys) await key.get(at(step))
    await admin.delete('/v1/principals/teller')
    expect(await race(calls.length, (n) => outcome(keys[n], calls[n][0], calls[n][1]))).toEqual(
      calls.map(() => REFUSED),
    )
  })
})

describe('a key', () => {
  test('is not stored or listed in the clear', async () => {
    const { admin } = await guard.tenant()
    const { key } = await admin.post('/v1/principals', { id: 'bot', kind: 'agent' }, { 'idempotency-key': 'k' })
    const database = await guard.database()
    const tables = await database.batch(
      ['keys', 'receipts', 'repeats'].map((table) => database.prepare(`SELECT * FROM ${table}`)),
    )
    const stored = JSON.stringify([tables, await admin.get('/v1/principals/bot/keys')])
    expect(stored).toContain(await keyIdOf(guard.client(key)))
    expect(stored).not.toContain(key.slice(4))
  })

  test('has an environment that rules read, and that rotation keeps', async () => {
    const look = { ...LOOK, require: [{ id: 'live', that: "principal.environment == 'production'" }] }
    const { admin, clerk, run } = await treasury(guard, { contracts: { look } })
    const production = await admin.post('/v1/principals/clerk/keys', { environment: 'production', ttl: '30d' })
    expect(stateOf(await propose(clerk, run, 'look'))).toBe('denied live')

    const rotation = ['POST', `/v1/keys/${production.id}/rotate`, { grace: '1h' }, { 'idempotency-key': 'k' }] as const
    const { body: next } = await guard.client(production.key).try(...rotation)
    expect(next).toMatchObject({ environment: 'production', expires_at: production.expires_at })
    for (const { key } of [production, next])
      expect(stateOf(await propose(guard.client(key), run, 'look'))).toBe('running')
    expect(await outcome(clerk, ...rotation)).toBe('403 forbidden')
    expect(await outcome(admin, ...rotation)).toBe('409 wrong-status')
  })

  test('that is rotated with no grace stops at once, and its waiting steps go on', async () => {
    const { admin, clerk, dana, run } = await treasury(guard)
    const far = clerk.at(guard.secondUrl)
    const step = await propose(far, run, 'pay', LARGE)
    const next = await admin.post(`/v1/keys/${await keyIdOf(clerk)}/rotate`)
    expect(await outcome(far, 'POST', at(run, 'steps'), LOOKING)).toBe(REFUSED)
    expect(stateOf(await approve(dana, step))).toBe('allowed')
    const keys = await listAll(guard.client(next.key), '/v1/principals/clerk/keys')
    expect(keys.map(({ status }) => status).sort()).toEqual(['active', 'expired'])
  })

  test('that was revoked stays so for its steps, however many are revoked after it', async () => {
    const { admin, clerk, dana, run } = await treasury(guard)
    const [approved, edited] = [
      await propose(clerk, run, 'pay', LARGE),
      await propose(clerk, run, 'pay', { ...LARGE, id: '8' }),
    ]
    let current = { id: (await clerk.get('/v1/me')).key_id, key: clerk.key }
    for (let revoked = 0; revoked < 34; revoked++) {
      const { id } = current
      current = await admin.post(`/v1/keys/${id}/rotate`, { grace: '1h' })
      await admin.delete(`/v1/keys/${id}`)
    }
    expect(stateOf(await approve(dana, approved))).toBe('denied revoked')
    const { body: refusal } = await dana.try('POST', at(edited, 'approval'), { decision: 'edit', args: SMALL })
    expect(refusal).toMatchObject({ code: 'edit-denied', reasons: [{ rule: 'revoked' }] })
    expect(stateOf(await propose(guard.client(current.key), run, 'pay', SMALL))).toBe('allowed')
    const { items } = await admin.get('/v1/principals/clerk/keys')
    expect(items.filter(({ rotated_at }) => !rotated_at).map(({ id }) => id)).toEqual([current.id])
  })

  test('expires, also in a cache', async () => {
    const { admin, run } = await treasury(guard)
    const brief = guard.client((await admin.post('/v1/principals/clerk/keys', { ttl: '1s' })).key)
    await eventually(async () => expect((await brief.try('GET', at(run))).body.detail).toBe('This key has expired.'))
  })
})

describe('the last admin', () => {
  test('cannot be removed, demoted, suspended or left without a lasting key', async () => {
    const { admin } = await guard.tenant(undefined, { pipeline: ['service', 'admin'] })
    await admin.post('/v1/principals', { id: 'temp', kind: 'human', roles: ['admin'], ttl: '1h' })
    expect([
      await outcome(admin, 'DELETE', '/v1/principals/admin'),
      await outcome(admin, 'PATCH', '/v1/principals/admin', { roles: [] }),
      await outcome(admin, 'POST', '/v1/principals/admin/suspend'),
      await outcome(admin, 'DELETE', `/v1/keys/${await keyIdOf(admin)}`),
    ]).toEqual(Array(4).fill('409 last-admin'))
  })

  test('remains when two remove each other at once', async () => {
    const { admin, other } = await guard.tenant(undefined, { other: ['human', 'admin'] })
    const removals = [
      outcome(admin, 'DELETE', '/v1/principals/other'),
      outcome(other.at(guard.secondUrl), 'DELETE', '/v1/principals/admin'),
    ]
    expect(await Promise.all(removals)).toContain('204')
    expect((await race(2, (n) => outcome([admin, other][n], 'GET', '/v1/me'))).sort()).toEqual(['200', REFUSED])
  })
})

describe('a JWT', () => {
  const ISSUER = 'https://login.example.com'
  const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds

  async function newSigner(kid: string, alg = 'ES256') {
    const { publicKey, privateKey } = await generateKeyPair(alg)
    const sign = (claims) => new SignJWT(claims).setProtectedHeader({ alg, kid }).sign(privateKey)
    return { jwk: { ...(await exportJWK(publicKey)), kid }, sign }
  }

  /** A tenant that trusts an issuer on loopback, whose `published` keys a test can change. */
  async function trusting(keys = {}) {
    const tenant = await treasury(guard, keys)
    const signer = await newSigner('first')
    const published = { keys: [signer.jwk] }
    const server = await upstream(() => published)
    const subjects = { 'job/7': 'clerk' }
    const settings = { issuer: ISSUER, audience: tenant.id, algorithms: ['ES256'], subjects, environment: 'ci' }
    const trusted = await tenant.admin.post('/v1/issuers', { ...settings, jwks_url: `${server.url}/${tenant.id}` })
    const claims = { iss: ISSUER, aud: tenant.id, sub: 'job/7', exp: inSeconds(600) }
    const signIn = async (changes = {}, by = signer) => guard.client(await by.sign({ ...claims, ...changes }))
    return { ...tenant, signer, published, server, settings, trusted, claims, signIn }
  }

  test("signs in as its subject's principal, from keys fetched once", async () => {
    const look = { ...LOOK, require: [{ id: 'ci', that: "principal.environment == 'ci'" }] }
    const { id, run, server, signIn } = await trusting({ contracts: { look } })
    expect(await propose(await signIn(), run, 'look')).toMatchObject({ proposer: 'clerk', status: 'running' })
    const me = await (await signIn({ aud: ['elsewhere', id], roles: ['admin'] })).get('/v1/me')
    expect(me).toMatchObject({ id: 'clerk', roles: ['clerk'], key_id: null })
    expect(server.requests).toHaveLength(1)
  })

  test('lets a person with no key approve', async () => {
    const { admin, clerk, run, settings, signer, signIn } = await trusting()
    const created = await admin.post('/v1/principals', { id: 'fay', kind: 'human', roles: ['controller'], key: false })
    expect(created).not.toHaveProperty('key')
    await admin.post('/v1/issuers', { ...settings, subjects: { u1: 'fay' }, jwks: { keys: [signer.jwk] } })
    const step = await propose(clerk, run, 'pay', LARGE)
    expect(await approve(await signIn({ sub: 'u1' }), step)).toMatchObject({ status: 'allowed', approved_by: ['fay'] })
    expect(await outcome(await signIn(), 'GET', '/v1/me')).toBe(REFUSED)
    expect(await listAll(admin, '/v1/issuers')).toHaveLength(1)
  })

  test('is refused unless every claim, its algorithm and its signature are right', async () => {
    const { published, claims, signIn } = await trusting()
    const unpinned = await newSigner('second', 'EdDSA')
    published.keys.push(unpinned.jwk)
    const symmetric = new SignJWT(claims).setProtectedHeader({ alg: 'HS256', kid: 'first' })
    const callers = {
      issuer: await signIn({ iss: 'https://other.example.com' }),
      audience: await signIn({ aud: 'other' }),
      'no audience': await signIn({ aud: undefined }),
      subject: await signIn({ sub: 'constructor' }),
      expired: await signIn({ exp: inSeconds(-61) }),
      'subject in a list': await signIn({ sub: ['job/7'] }),
      'no expiry': await signIn({ exp: undefined }),
      early: await signIn({ nbf: inSeconds(600) }),
      signature: await signIn({}, await newSigner('first')),
      algorithm: await signIn({}, unpinned),
      symmetric: guard.client(await symmetric.sign(Buffer.from(JSON.stringify(published.keys[0])))),
      unsigned: guard.client(new UnsecuredJWT(claims).encode()),
      garbled: guard.client('a.b.c'),
    }
    for (const [flaw, caller] of Object.entries(callers))
      expect(await outcome(caller, 'GET', '/v1/me'), flaw).toBe(REFUSED)
    expect(await outcome(await signIn(), 'GET', '/v1/me')).toBe('200')
  })

  test('is accepted from an issuer whose clock is a little off', async () => {
    const { signIn } = await trusting()
    for (const skew of [{ nbf: inSeconds(30), iat: inSeconds(30) }, { exp: inSeconds(-5) }])
      expect(await outcome(await signIn(skew), 'GET', '/v1/me')).toBe('200')
  })

  test('with an empty subject is refused, also where one is mapped already', async () => {
    const { trusted, signIn } = await trusting()
    const query = `UPDATE issuers SET settings = replace(settings, 'job/7', '') WHERE id = ?`
    await (await guard.database()).prepare(query).bind(trusted.id).run()
    expect(await outcome(await signIn({ sub: '' }), 'GET', '/v1/me')).toBe(REFUSED)
  })

  test("stops with its issuer's removal, also in another Worker's cache", async () => {
    const { admin, run, trusted, signIn } = await trusting()
    const far = (await signIn()).at(guard.secondUrl)
    await propose(far, run, 'look')
    await admin.delete(`/v1/issuers/${trusted.id}`)
    expect(await outcome(far, 'POST', at(run, 'steps'), LOOKING)).toBe(REFUSED)
  })

  test('with two audiences is neither blocked nor taken over by a tenant that trusts the other', async () => {
    const { id, signer, settings, signIn } = await trusting()
    const { admin } = await treasury(guard)
    const other = `${id}/userinfo`
    await admin.post('/v1/issuers', { ...settings, audience: other, jwks: { keys: [signer.jwk] } })
    expect((await (await signIn({ aud: [id, other] })).get('/v1/tenant')).id).toBe(id)
    expect(await outcome(await signIn({ aud: [other, id] }), 'GET', '/v1/me')).toBe(REFUSED)
  })

  test('gets 503 while its issuer gives no keys, without a request each time', async () => {
    const { published, server, signIn } = await trusting()
    published.keys = undefined
    const caller = await signIn()
    for (let count = 0; count < 5; count++) expect(await outcome(caller, 'GET', '/v1/me')).toBe('503 unavailable')
    expect(server.requests.length).toBeLessThan(5)
  })

  test('is accepted soon after its issuer rotates to a new key', async () => {
    const { published, signIn } = await trusting()
    await (await signIn()).get('/v1/me')
    const next = await newSigner('second')
    published.keys = [next.jwk]
    const caller = await signIn({}, next)
    await eventually(() => caller.get('/v1/me'))
    expect(await outcome(await signIn(), 'GET', '/v1/me')).toBe(REFUSED)
  })

  test('needs an issuer with public keys, known subjects and an audience of its own', async () => {
    const { admin, settings, signer } = await trusting()
    const jwks = { keys: [signer.jwk] }
    for (const mistake of [
      { algorithms: ['HS256'] },
      { jwks: { keys: [{ ...signer.jwk, d: 'x' }] } },
      { jwks: undefined },
      { subjects: { a: 'nobody' } },
      { subjects: { '': 'clerk' } },
    ]) {
      expect(await outcome(admin, 'POST', '/v1/issuers', { ...settings, jwks, ...mistake })).toBe('422 invalid')
    }
    const other = await guard.tenant()
    expect(await outcome(other.admin, 'POST', '/v1/issuers', { ...settings, jwks, subjects: {} })).toBe(
      '409 already-exists',
    )
  })
})
