import { describe, expect, test } from 'vitest'
import { at, LARGE, propose, treasury } from '../http/treasury'
import { useGuard } from '../support/guard'
import { browserAt, signedIn } from './browser'

const guard = useGuard({ secondInstance: true })
const SIGN_IN = '/console/sign-in'

describe('signing in', () => {
  test('gives a short HttpOnly, SameSite cookie, and neither it nor D1 holds the key', async () => {
    const { dana } = await treasury(guard)
    const { headers } = await browserAt(guard.url).request('/sign-in', { credential: ` ${dana.key}\n` })
    const [cookie] = headers.getSetCookie()
    expect(cookie).toMatch(/^interlock_session=\w{64}; Max-Age=3600; Path=\/; HttpOnly; SameSite=Lax$/)
    const { results } = await (await guard.database()).prepare('SELECT * FROM console_sessions').all()
    expect(results).not.toEqual([])
    expect(cookie + JSON.stringify(results)).not.toContain(dana.key.slice(4))
    expect(JSON.stringify(results)).not.toContain(/=(\w+)/.exec(cookie)[1])
  })

  test('is refused to agents, services, the root token and strangers', async () => {
    const { clerk, bank } = await treasury(guard)
    for (const credential of [clerk.key, bank.key, guard.root.key, '', 'ilk_0']) {
      const browser = browserAt(guard.url)
      expect((await browser.request('/sign-in', { credential })).status).toBe(401)
      expect(browser.cookies.size).toBe(0)
    }
  })

  test('leads back to the page that was asked for, and never off the console', async () => {
    const { dana } = await treasury(guard)
    const browser = browserAt(guard.url)
    expect((await browser.request('/..')).location).toBe('/console')
    expect((await browser.request('/runs?status=open')).location).toBe(
      `${SIGN_IN}?next=%2Fconsole%2Fruns%3Fstatus%3Dopen`,
    )
    const leadsTo = async (next) => (await browser.request('/sign-in', { credential: dana.key, next })).location
    expect(await leadsTo('/console/runs?status=open')).toBe('/console/runs?status=open')
    for (const next of ['//a.example/console', '/\\a.example/console', 'javascript:1', '/console/../v1/me'])
      expect(await leadsTo(next), next).toBe('/console')
  })
})

describe('a session', () => {
  test('dies with its key, at every instance', async () => {
    const { admin, dana } = await treasury(guard)
    const browser = await signedIn(guard.secondUrl, dana)
    expect((await browser.request('')).status).toBe(200)
    const [key] = (await admin.get('/v1/principals/dana/keys')).items
    await admin.delete(`/v1/keys/${key.id}`)
    expect((await browser.request('')).location).toBe(SIGN_IN)
  })

  test('ends on the server when its hour is up, or on signing out', async () => {
    const { dana } = await treasury(guard)
    const leaving = await signedIn(guard.url, dana)
    const cookie = `interlock_session=${leaving.cookies.get('interlock_session')}`
    await leaving.submit('/sign-out')
    expect((await leaving.request('', undefined, { cookie })).location).toBe(SIGN_IN)

    const lingering = await signedIn(guard.url, dana)
    await (await guard.database()).prepare('UPDATE console_sessions SET expires_at = expires_at - 3600000').run()
    expect((await lingering.request('')).location).toBe(SIGN_IN)
  })

  test('outlives a double click on Rotate, and ends when the new key is first used', async () => {
    const { admin } = await guard.tenant()
    const browser = await signedIn(guard.url, admin)
    const path = `/access/principals/admin/keys/${(await admin.get('/v1/me')).key_id}/rotate`
    const rotate = async (nonce) => /ilk_\w+/.exec((await browser.submit(path, { nonce })).html)[0]
    expect(await rotate('click')).toBe(await rotate('click'))
    await signedIn(guard.url, { key: await rotate('after a lost page') })
    expect((await browser.request('')).location).toBe(SIGN_IN)
  })

  test('is no credential for the API', async () => {
    const { cookies } = await signedIn(guard.url, (await treasury(guard)).dana)
    const secret = cookies.get('interlock_session')
    const reply = await guard.client(secret).try('GET', '/v1/me', undefined, { cookie: `interlock_session=${secret}` })
    expect(reply.status).toBe(401)
  })
})

test("a form needs the session's own token, and must come from this site", async () => {
  const { clerk, dana, eli, run } = await treasury(guard)
  const step = await propose(clerk, run, 'pay', LARGE)
  const [browser, other] = [await signedIn(guard.url, dana), await signedIn(guard.url, eli)]
  const path = `/runs/${run.id}/steps/${step.id}/answer`
  const form = { decision: 'approve', rules: 'small', csrf: await browser.formToken() }

  const forgeries = [
    [{ ...form, csrf: '' }],
    [{ ...form, csrf: await other.formToken() }],
    [form, { origin: 'https://a.example' }],
    [form, { 'sec-fetch-site': 'same-site' }],
  ]
  for (const [fields, headers] of forgeries) expect((await browser.request(path, fields, headers)).status).toBe(403)
  expect((await clerk.get(at(step))).status).toBe('pending')
  expect((await browser.request(path, form, { origin: guard.url })).status).toBe(303)
  expect((await clerk.get(at(step))).status).toBe('allowed')
})

test('every reply forbids framing and unsafe sources, and no page is stored', async () => {
  const browser = await signedIn(guard.url, (await treasury(guard)).dana)
  for (const path of ['', '/sign-in', '/nothing', '/policies', '/assets/console.js']) {
    const { headers } = await browser.request(path)
    expect(headers.get('content-security-policy'), path).toMatch(/default-src 'none'.*frame-ancestors 'none'/)
    expect(headers.get('content-security-policy'), path).not.toContain('unsafe-')
    expect(headers.get('cache-control'), path).toBe('no-store')
  }
})
