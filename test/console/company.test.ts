import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { describe, expect, test } from 'vitest'
import { randomHex } from '../../src/base/hash'
import { groupsIn } from '../../src/directory/groups'
import { approve, at, LARGE, outcome, propose, treasury } from '../http/treasury'
import { useGuard } from '../support/guard'
import { browserAt, signedIn } from './browser'
import { GROUPS, useCompany } from './company'

const guard = useGuard()
const newCompany = useCompany(guard)
const within = (location: string) => location.replace(/^.*?\/console/, '')

/** Goes to the provider as `user`, and gives the path that it sends the browser back to. */
async function answerFor(browser, { issuer, provider }, user: string) {
  const { location } = await browser.request(`/sign-in/company?issuer=${issuer.id}&next=/console/runs`)
  return within((await provider.signIn(location, user)).href)
}

async function signIn(company, user: string, groups: string[]) {
  company.claims.set(user, { groups })
  const browser = browserAt(guard.url)
  return { ...browser, ...(await browser.request(await answerFor(browser, company, user))) }
}

describe('signing in with a company', () => {
  test('admits a new hire, who loses the role, the session and the approval on leaving the group', async () => {
    const company = await newCompany()
    const { admin, clerk, bank, run } = company
    const ann = await signIn(company, 'ann', ['finance', 'golf'])
    expect(ann.location).toBe('/console/runs')
    expect(await admin.get('/v1/principals/ann@acme.com')).toMatchObject({ kind: 'human', roles: ['controller'] })
    const step = await propose(clerk, run, 'pay', LARGE)
    await ann.submit(`/runs/${run.id}/steps/${step.id}/answer`, { decision: 'approve', rules: 'small' })
    expect((await clerk.get(at(step))).approved_by).toEqual(['ann@acme.com'])

    const later = await signIn(company, 'ann', ['golf'])
    expect([later.status, later.html]).toEqual([401, expect.stringContaining('none of its groups gives a role')])
    expect((await ann.request('')).location).toBe('/console/sign-in')
    await bank.try('POST', at(step, 'claim'), {})
    expect(await clerk.get(at(step))).toMatchObject({ status: 'pending', approved_by: [] })

    await signIn(company, 'stranger', [])
    expect(await outcome(admin, 'GET', '/v1/principals/stranger@acme.com')).toBe('404 not-found')
  })

  test("takes an answer once, in the browser that asked, and keeps the client's secret to its origin", async () => {
    const company = await newCompany()
    company.claims.set('bo', { groups: ['finance'] })
    const [browser, other] = [browserAt(guard.url), browserAt(guard.url)]
    const answer = await answerFor(browser, company, 'bo')
    const cookie = [...browser.cookies].map((pair) => pair.join('=')).join('; ')
    expect((await other.request(answer)).html).toContain('began in another browser')
    expect((await browser.request(answer)).status).toBe(303)
    expect((await other.request(answer, undefined, { cookie })).html).toContain('invalid_grant')
    const linked = await other.request(`/sign-in/company?issuer=${company.issuer.id}`, undefined, {
      'sec-fetch-site': 'cross-site',
    })
    expect(linked.location).toBeNull()

    await company.admin.put('/v1/secrets/sso', { origin: guard.url, value: company.clientSecret })
    expect((await signIn(company, 'bo', ['finance'])).html).toContain('bound to another origin')
    const pasted = { ...company.settings, client: { id: 'x', secret: company.clientSecret } }
    const refusal = await company.admin.try('POST', '/v1/issuers', pasted)
    expect([refusal.status, refusal.body.detail.includes(company.clientSecret)]).toEqual([422, false])

    await company.admin.delete(`/v1/issuers/${company.issuer.id}`)
    expect((await browser.request('')).location).toBe('/console/sign-in')
    expect((await company.admin.get('/v1/principals/bo@acme.com')).roles).toEqual([])
  })
})

const { publicKey, privateKey } = await generateKeyPair('ES256')
const jwks = { keys: [await exportJWK(publicKey)] }

/** A tenant that trusts tokens made here, as it would those of Cloudflare Access. */
async function withTokens(groups: object = GROUPS) {
  const people = await treasury(guard)
  const settings = {
    issuer: 'https://acme.cloudflareaccess.com',
    audience: randomHex(8),
    algorithms: ['ES256'],
    jwks,
    groups,
  }
  await people.admin.post('/v1/issuers', settings)
  const start = Math.floor(Date.now() / 1000)
  const token = (sub: string, claims: object, age = 0) =>
    new SignJWT({ sub, iss: settings.issuer, aud: [settings.audience], iat: start - age, ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1h')
      .sign(privateKey)
  const as = async (...terms: Parameters<typeof token>) => guard.client(await token(...terms))
  const refusalOf = async (...terms: Parameters<typeof token>) =>
    (await (await as(...terms)).try('GET', '/v1/me')).body.detail
  return { ...people, settings, token, as, refusalOf }
}

const FINANCE = { groups: ['finance'] }

describe('groups', () => {
  test.each([
    ['groups', { groups: ['x', 'it', 7] }, ['it']],
    ['hd', { hd: 'it' }, ['it']],
    ['custom.groups', { custom: { groups: ['it'] } }, ['it']],
    ['https://acme.com/groups', { 'https://acme.com/groups': ['it'] }, ['it']],
    ['groups', { groups: ['constructor', 'IT', ['it']] }, []],
    ['groups', { groups: ['it'], _claim_names: { groups: 'src1' } }, []],
    ['groups', { groups: ['it'], hasgroups: true }, []],
  ])('are read from %s of %j', (claim, claims, groups) => {
    expect(groupsIn(claims, { ...GROUPS, claim }).groups).toEqual(groups)
  })

  test('follow the newest token, and a list that was cut short gives nothing', async () => {
    const { admin, as, refusalOf, settings } = await withTokens()
    const old = await as('cy', { groups: ['finance', 'it'] }, 30)
    const racing = await Promise.all([old.get('/v1/me'), old.get('/v1/me')])
    expect(racing.map(({ roles }) => roles.join())).toEqual(['admin,controller', 'admin,controller'])
    await (await as('cy', FINANCE, 20)).get('/v1/me')
    expect((await old.get('/v1/me')).roles).toEqual(['controller'])
    expect(await outcome(admin, 'PATCH', '/v1/principals/cy', { roles: ['admin'] })).toBe('422 invalid')

    await admin.post('/v1/issuers', { ...settings, groups: { ...GROUPS, roles: { finance: ['auditor'] } } })
    expect((await admin.get('/v1/principals/cy')).roles).toEqual(['auditor'])
    expect(await refusalOf('cy', { _claim_names: { groups: 'src1' } }, 10)).toContain('cut short')
    expect((await old.get('/v1/me')).roles).toEqual([])
  })

  test('admit no program, no stale token and nobody under a name that is taken', async () => {
    const { admin, as, refusalOf } = await withTokens()
    expect(await refusalOf('x', { ...FINANCE, email: 'Dana' })).toContain('already a principal dana')
    expect(await refusalOf('ci', { ...FINANCE, client_id: 'ci' })).toContain("a program's")
    expect(await refusalOf('x', FINANCE, 25 * 3600)).toContain('too old')
    expect(await refusalOf('x', {})).toContain('no claim "groups"')
    const { id } = await (await as('auth0|1', { ...FINANCE, email: 'ceo@acme.com', email_verified: false })).get(
      '/v1/me',
    )
    expect(id).toMatch(/^user-\w{12}$/)
    await admin.delete(`/v1/principals/${id}`)
    expect(await refusalOf('auth0|1', FINANCE, -2)).toContain('revoked')
  })

  test('leave a human who is mapped in subjects to the admins', async () => {
    const { admin, as, settings } = await withTokens()
    await (await as('hal', FINANCE)).get('/v1/me')
    await admin.post('/v1/issuers', { ...settings, subjects: { renamed: 'hal' } })
    const hal = await as('renamed', { groups: ['it'] })
    expect((await hal.get('/v1/me')).roles).toEqual([])
    await admin.patch('/v1/principals/hal', { roles: ['auditor'] })
    expect((await hal.get('/v1/me')).roles).toEqual(['auditor'])
  })

  test('give roles that lapse, with what was approved, if no newer token comes', async () => {
    const { as, admin, clerk, bank, run } = await withTokens({ ...GROUPS, ttl: '1m' })
    const step = await propose(clerk, run, 'pay', LARGE)
    const di = await as('di', FINANCE, 0)
    await di.get('/v1/me')
    const until = Date.now() + 2000
    await (await guard.database())
      .prepare("UPDATE members SET roles_until = ? WHERE principal = 'di'")
      .bind(until)
      .run()
    const withKey = guard.client((await admin.post('/v1/principals/di/keys')).key)
    await approve(withKey, step)
    await new Promise((resolve) => setTimeout(resolve, until - Date.now()))
    await bank.try('POST', at(step, 'claim'), {})
    expect(await clerk.get(at(step))).toMatchObject({ status: 'pending', approved_by: [] })
    expect((await withKey.get('/v1/me')).roles).toEqual([])
    expect((await di.get('/v1/me')).roles).toEqual(['controller'])
  })

  test('are widened only by a human, and under second_human by two', async () => {
    const { admin, as, hire, settings } = await withTokens()
    const trust = (who, groups) =>
      outcome(who, 'POST', '/v1/issuers', { ...settings, groups: { ...GROUPS, ...groups } })
    const wider = { roles: { ...GROUPS.roles, golf: ['admin'] } }
    expect(await trust(await hire('robot', 'service', 'admin'), wider)).toBe('403 forbidden')
    await admin.patch('/v1/tenant', { second_human: true })
    const second = await as('eve', { groups: ['it'] })
    await second.get('/v1/me')
    for (const change of [wider, { claim: 'email' }, { ttl: '30d' }])
      expect(await trust(admin, change)).toBe('409 second-admin-required')
    const [{ id }] = (await admin.get('/v1/changes')).items
    await second.post(`/v1/changes/${id}/approve`)
    expect(await trust(admin, {})).toBe('201')

    // An admin whose role can lapse does not keep the tenant reachable.
    await second.post('/v1/principals/eve/keys')
    expect(await outcome(second, 'DELETE', '/v1/principals/admin')).toBe('409 last-admin')
  })
})

test("Cloudflare Access's header signs a person in, for as long as it comes and is trusted", async () => {
  const { token, dana } = await withTokens({ ...GROUPS, claim: 'custom.groups' })
  const header = (value: string) => ({ 'cf-access-jwt-assertion': value })
  const good = await token('7335d417', { email: 'fay@acme.com', custom: FINANCE })
  const browser = browserAt(guard.url)
  expect((await browser.request('', undefined, header(good))).html).toContain('fay@acme.com')
  expect((await browser.request('')).location).toBe('/console/sign-in')
  expect((await browser.request('', undefined, header(`${good.slice(0, -8)}AAAAAAAA`))).location).toBe(
    '/console/sign-in',
  )
  const outsider = header(await token('9', { custom: { groups: [] } }))
  expect((await browser.request('/sign-in', undefined, outsider)).html).toContain('none of its groups')

  const untrusted = header(await token('9', { aud: 'another' }))
  expect((await browser.request('/sign-in', undefined, untrusted)).status).toBe(200)
  expect((await browser.request('/sign-in', { credential: dana.key }, untrusted)).status).toBe(303)
})

test('a form sent after its session ended comes back to its owner alone, unsent', async () => {
  const { admin, hire } = await treasury(guard)
  const browser = await signedIn(guard.url, admin)
  const form = { csrf: await browser.formToken(), page: '/console/policies/new', source: '# an hour of work' }
  browser.cookies.delete('interlock_session')
  const next = new URL((await browser.request('/policies/new', form)).location, guard.url).searchParams.get('next')
  const { results } = await (await guard.database()).prepare('SELECT * FROM console_drafts').all()
  expect([results.length, JSON.stringify(results).includes('hour of work')]).toEqual([1, false])

  const other = await signedIn(guard.url, await hire('gus', 'human', 'admin'))
  expect((await other.request(within(next))).location).toBe('/console/policies/new')
  const { location } = await browser.request('/sign-in', { credential: admin.key, next })
  expect((await browser.request(within(location))).html).toMatch(/<textarea[^>]*>\n# an hour of work</)
  expect((await admin.get('/v1/policies')).items).toHaveLength(1)
})
