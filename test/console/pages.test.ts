import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import {
  approve,
  at,
  GRANT,
  LARGE,
  PAY,
  perform,
  policyWith,
  propose,
  SMALL,
  stateOf,
  treasury,
} from '../http/treasury'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'
import { useGuard } from '../support/guard'
import { signedIn } from './browser'

const guard = useGuard()
const pageOf = (thing, ...rest) => at(thing, ...rest).replace('/v1', '')

test("has the API's permissions: not another tenant's run, nor an admin's powers", async () => {
  const [{ dana, admin, run }, outsider] = await Promise.all([treasury(guard), treasury(guard)])
  expect((await (await signedIn(guard.url, outsider.admin)).request(pageOf(run))).status).toBe(404)

  const browser = await signedIn(guard.url, dana)
  expect((await browser.request(pageOf(run))).status).toBe(200)
  expect((await browser.request('/policies')).status).toBe(403)
  for (const path of ['/access/stop', '/access/principals/clerk/keys', '/access/principals/clerk/revoke'])
    expect((await browser.submit(path)).status, path).toBe(403)
  expect((await admin.get('/v1/tenant')).stopped).toBe(false)
})

test("a policy's page shows each stream's description", async () => {
  const { admin, run } = await treasury(guard, { description: 'Pays our suppliers.' })
  const { html } = await (await signedIn(guard.url, admin)).request(`/policies/${run.policy}`)
  // The page also lists the policy's source, which holds the same words.
  expect(html).toMatch(/<p class="muted"><bdi[^>]*>Pays our suppliers\.</)
})

test('a policy that forgets history says so, and is activated only with the box ticked', async () => {
  const { admin, run } = await treasury(guard, { budgets: [{ id: 'cap', max: 9, per: 'stream' }] })
  const page = `/policies/${(await admin.post('/v1/policies', policyWith())).hash}`
  const browser = await signedIn(guard.url, admin)
  expect((await browser.request(page)).html).toMatch(/recorded for the budget cap.*name="forget"/s)
  expect((await browser.submit(`${page}/activate`, { replaces: run.policy })).status).toBe(409)
  await browser.submit(`${page}/activate`, { replaces: run.policy, forget: 'on' })
  expect((await admin.get('/v1/tenant')).policy).not.toBe(run.policy)
})

describe('a request', () => {
  const CAP = { id: 'cap', actions: ['pay'], sum: 'args.amount', max: 9000, per: 'stream' }

  test('shows its args, its reason, both voices, its effect and the budget left', async () => {
    const { clerk, dana, open } = await treasury(guard, { budgets: [CAP] })
    const step = await propose(clerk, await open({ message: 'Pay 7.', pasted: '<i>Bill' }), 'pay', LARGE, {
      justification: '<b>Due</b>',
    })
    const { html } = await (await signedIn(guard.url, dana)).request(pageOf(step))
    for (const text of ['2500', 'small', 'Pay 7.', '&lt;i&gt;Bill', '&lt;b&gt;Due', 'cannot be undone', '6,500 left'])
      expect(html).toContain(text)
  })

  test('is approved only for the reasons that were shown, and a form sent twice counts once', async () => {
    const { clerk, dana, run } = await treasury(guard, { approvers: { role: 'controller', quorum: 2 } })
    const step = await propose(clerk, run, 'pay', LARGE)
    const browser = await signedIn(guard.url, dana)
    const answer = async (rules, nonce) =>
      (await browser.submit(pageOf(step, 'answer'), { decision: 'approve', rules, nonce })).status
    expect([await answer('other', 'a'), await answer('small', 'b'), await answer('small', 'b')]).toEqual([
      409, 303, 303,
    ])
    expect(await clerk.get(at(step))).toMatchObject({ status: 'pending', approved_by: ['dana'] })
  })

  test('shows an earlier payment, however many reads have followed it', async () => {
    const { clerk, dana, bank, run } = await treasury(guard)
    const paid = await perform(bank, await propose(clerk, run, 'pay', SMALL))
    for (let reads = 0; reads < 9; reads++) await propose(clerk, run, 'look')
    const { html } = await (await signedIn(guard.url, dana)).request(pageOf(await propose(clerk, run, 'pay', LARGE)))
    expect(html).toContain(paid.id)
  })

  test('marks a look-alike letter beside the field that edits it', async () => {
    const { clerk, dana, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', { ...LARGE, id: 'p\u0430ypal' })
    expect((await (await signedIn(guard.url, dana)).request(pageOf(step, 'edit'))).html).toContain('class="lookalike"')
  })

  test('can be rejected with a comment, or halt its run', async () => {
    const { clerk, dana, run } = await treasury(guard)
    const [first, second] = [
      await propose(clerk, run, 'pay', LARGE),
      await propose(clerk, run, 'pay', { ...LARGE, id: '8' }),
    ]
    const browser = await signedIn(guard.url, dana)
    await browser.submit(pageOf(first, 'answer'), { decision: 'reject', comment: 'Paid last week.' })
    expect((await clerk.get(at(first))).reasons[0].message).toContain('Paid last week.')
    await browser.submit(pageOf(second, 'answer'), { decision: 'halt' })
    expect((await clerk.get(at(run))).status).toBe('halted')
    // The link in a webhook outlives the step.
    expect((await browser.request(pageOf(first))).location).toBe(`/console${pageOf(run)}`)
  })
})

test('a supervisor resolves an unknown step, rolls it back, and pauses and resumes its run', async () => {
  const pay = { ...PAY, effect: 'reversible', rollback: { action: 'refund', args: "{'id': args.id}" } }
  const { clerk, bank, dana, run } = await treasury(guard, { contracts: { pay } })
  const step = await perform(bank, await propose(clerk, run, 'pay', SMALL), { unknown: 'Timed out.' })
  const browser = await signedIn(guard.url, dana)

  const mistyped = await browser.submit(pageOf(step, 'resolve'), { outcome: 'verified', result: '{typed' })
  expect([mistyped.status, mistyped.html.includes('{typed')]).toEqual([400, true])
  await browser.submit(pageOf(step, 'resolve'), { outcome: 'verified', result: '{}' })
  await browser.submit(pageOf(step, 'rollback'))
  expect((await dana.get(at(run, 'steps'))).items.map(stateOf)).toEqual(['verified', 'allowed'])
  for (const [brake, status] of [
    ['pause', 'paused'],
    ['resume', 'open'],
  ]) {
    await browser.submit(pageOf(run, brake))
    expect((await dana.get(at(run))).status).toBe(status)
  }
})

test("a run's page checks its chain and payloads, and its proof verifies offline", async () => {
  const { id, admin, clerk, bank, run } = await treasury(guard, { done: [{ id: 'paid', action: 'pay' }] })
  await perform(bank, await propose(clerk, run, 'pay', { ...SMALL, id: 'INV-77' }))
  await clerk.post(at(run, 'complete'))
  const browser = await signedIn(guard.url, admin)
  const { html } = await browser.request(pageOf(run))
  for (const text of ['Intact', 'Hard evidence', 'Proved by 3 receipts', 'INV-77']) expect(html).toContain(text)

  const file = join(tempFolder(), 'proof.json')
  writeFileSync(file, (await browser.request(pageOf(run, 'proof'))).html)
  writeFileSync(`${file}.keys`, JSON.stringify(await admin.get('/.well-known/jwks.json')))
  expect((await interlock(['verify', '--completed', file, '--keys', `${file}.keys`])).code).toBe(0)

  const bucket = await guard.bucket()
  const [{ key }] = (await bucket.list({ prefix: `payloads/${id}/treasury.0/` })).objects
  await bucket.put(key, (await (await bucket.get(key)).text()).replace('"c0"', '"c1"'))
  expect((await browser.request(pageOf(run))).html).toContain('does not match its payload')
})

test('a key is shown once, a grant with its uses left, and the switch stops the tenant', async () => {
  const { admin, clerk, dana, run } = await treasury(guard)
  const browser = await signedIn(guard.url, admin)
  const created = await browser.submit('/access/new-principal', {
    id: 'fay',
    kind: 'human',
    roles: 'controller, auditor',
  })
  const [key] = /ilk_\w+/.exec(created.html)
  expect((await guard.client(key).get('/v1/me')).roles).toEqual(['controller', 'auditor'])
  expect((await browser.request('/access/principals/fay')).html).not.toContain(key)

  await (await signedIn(guard.url, dana)).submit('/access/new-grant', GRANT)
  expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('allowed')
  expect((await browser.request('/access')).html).toContain('2 of 3')

  await browser.submit('/access/stop')
  expect(stateOf(await propose(clerk, run, 'look'))).toBe('denied stopped')
})

test('the overview marks a rule that is always approved, and an agent whose denials jump', async () => {
  const { clerk, dana, run } = await treasury(guard)
  const browser = await signedIn(guard.url, dana)
  const marks = async () => {
    const { html } = await browser.request('/overview')
    return ['Noisy', '5 denials'].filter((mark) => html.includes(mark))
  }
  for (let count = 0; count < 5; count++) {
    expect(await marks()).toEqual([])
    await approve(dana, await propose(clerk, run, 'pay', { ...LARGE, id: String(count) }))
    await propose(clerk, run, 'guess')
  }
  expect(await marks()).toEqual(['Noisy', '5 denials'])
})

test('a late success is shown to a supervisor, and not what made the step unknown', async () => {
  const { clerk, dana, bank, run } = await treasury(guard)
  const step = await perform(bank, await propose(clerk, run, 'pay', SMALL), { unknown: 'Connection reset.' })
  await bank.post(at(step, 'result'), { result: { transfer: 'PAID-123' } })
  const browser = await signedIn(guard.url, dana)
  expect((await browser.request(pageOf(step))).html).toMatch(/Late result.*PAID-123/s)
  expect((await browser.request(pageOf(run))).html).toContain('PAID-123')
})

test('the form for a grant warns of a wildcard that a line end would hide', async () => {
  const { dana } = await treasury(guard)
  const { html } = await (await signedIn(guard.url, dana)).request('/access/new-grant?resource=invoice/*%0A')
  expect(html).toContain('Check the resource')
})

test('any refused form comes back on its page, open, with what was typed and a reason in plain words', async () => {
  const { admin, dana } = await treasury(guard)
  const browser = await signedIn(guard.url, admin)
  const page = '/console/access/principals/clerk'
  const { status, html } = await browser.submit('/access/principals/clerk/keys', { page, ttl: 'a <year' })
  expect(status).toBe(422)
  expect(html).toMatch(/Duration: Enter a duration.*name="ttl" value="a &lt;year"/s)
  const long = await browser.submit('/access/principals/clerk/suspend', { page, comment: 'x'.repeat(2001) })
  expect(long.html).toMatch(/Comment: Use at most 2000 characters.*<details class="confirm" open/s)

  const grant = await (await signedIn(guard.url, dana)).submit('/access/new-grant', { ...GRANT, uses: 'two' })
  expect(grant.html).toContain('Uses: Enter a number, in digits.')
  expect(grant.html).not.toMatch(/body\.|NaN/)
})
