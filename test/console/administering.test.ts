import { describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { activate, GRANT, PAY, policyWith, propose, SMALL, treasury } from '../http/treasury'
import { useGuard } from '../support/guard'
import { formIn, signedIn, textOf } from './browser'

const guard = useGuard()
const hiddenIn = ({ html }, name) => new RegExp(`name="${name}" value="([^"]*)"`).exec(html)[1]

describe('a stale page', () => {
  test.each([
    ['stop', '/v1/tenant/stop', '/v1/tenant/start', '/access', '/access/start', 'stopped them'],
    [
      'suspension',
      '/v1/principals/clerk/suspend',
      '/v1/principals/clerk/restore',
      '/access/principals/clerk',
      '/access/principals/clerk/restore',
      'suspended clerk',
    ],
  ])('lifts no later %s, and each says who, when and why', async (_, brake, lift, path, action, deed) => {
    const { admin, hire } = await treasury(guard)
    const other = await hire('bo', 'human', 'admin')
    const browser = await signedIn(guard.url, admin)
    await other.post(brake, { comment: 'A drill.' })
    const stale = await browser.request(path)
    expect(textOf(stale)).toMatch(new RegExp(`bo ${deed} just now: +A drill.`))
    await other.post(lift)
    await other.post(brake, { comment: 'Real.' })
    expect((await browser.submit(action, { seq: hiddenIn(stale, 'seq') })).status).toBe(409)
    const current = await browser.request(path)
    expect(textOf(current)).toContain('Real.')
    await browser.submit(action, { seq: hiddenIn(current, 'seq') })
    expect(textOf(await browser.request(path))).not.toContain('Real.')
  })

  test('gives back no role, and a misspelt role is saved only when it is meant', async () => {
    const { admin } = await treasury(guard)
    const browser = await signedIn(guard.url, admin)
    const save = (form) => browser.submit('/access/principals/dana/roles', form)
    const roles = async () => (await admin.get('/v1/principals/dana')).roles
    const held = hiddenIn(await browser.request('/access/principals/dana'), 'held')
    await admin.patch('/v1/principals/dana', { roles: [] })
    expect(textOf(await save({ held, roles: 'controller, auditor' }))).toContain('have changed meanwhile')
    expect(textOf(await save({ held: '', roles: 'controler' }))).toContain('has no role controler')
    expect(await roles()).toEqual([])
    await save({ held: '', roles: 'controler', undeclared: 'on' })
    expect(await roles()).toEqual(['controler'])
  })
})

test('only what still works shows as live', async () => {
  const { admin, clerk, dana, eli, run } = await treasury(guard)
  const statuses = async (query = '') => (await admin.get(`/v1/grants${query}`)).items.map(({ status }) => status)
  await dana.post('/v1/grants', { ...GRANT, uses: 1 })
  await propose(clerk, run, 'refund', SMALL)
  await eli.post('/v1/grants', GRANT)
  expect([await statuses(), await statuses('?status=active')]).toEqual([['active', 'spent'], ['active']])
  await admin.patch('/v1/principals/eli', { roles: [] })
  expect([await statuses(), await statuses('?status=active')]).toEqual([['lapsed', 'spent'], []])
  await admin.delete('/v1/principals/helper')
  expect((await admin.get('/v1/principals/helper/keys')).items).toMatchObject([{ status: 'revoked' }])

  const split = await treasury(guard, {
    input: { type: 'object', required: ['customer'] },
    partition: { by: 'input.customer', shards: 2 },
  })
  await split.dana.post('/v1/grants', { ...GRANT, uses: 1 })
  await propose(split.clerk, split.run, 'refund', SMALL)
  const page = await (await signedIn(guard.url, split.dana)).request('/access')
  expect(textOf(page)).toContain('1 for each partition value; 1 used in all')
})

test('no link or form that is offered answers 403', async () => {
  const { admin, clerk, dana, hire, run } = await treasury(guard)
  await dana.post('/v1/grants', GRANT)
  for (let count = 0; count < 5; count++) await propose(clerk, run, 'guess')
  const suspended = await hire('sue', 'human', 'admin')
  await admin.post('/v1/principals/sue/suspend')
  const people = { nobody: await hire('nobody', 'human'), auditor: await hire('aud', 'human', 'auditor'), suspended }
  for (const [name, person] of Object.entries(people)) {
    const browser = await signedIn(guard.url, person)
    const paths = new Set([''])
    for (const path of paths) {
      const { status, html } = await browser.request(path)
      expect([name, path, status]).toEqual([name, path, 200])
      for (const [, link] of html.matchAll(/<a[^>]* href="\/console([^"?#]*)"/g))
        if (!link.includes('/steps/')) paths.add(link)
      const actions = Array.from(html.matchAll(/method="post" action="\/console([^"]*)"/g), ([, action]) => action)
      const others = actions.filter((action) => !/^\/sign-out$|\/(nobody|aud)\/keys\/|\/(pause|halt)$/.test(action))
      expect([name, path, others]).toEqual([name, path, []])
    }
  }
})

describe('policies', () => {
  test('a new tenant is led to examples that pass the checks', async () => {
    const { admin } = await guard.tenant()
    const browser = await signedIn(guard.url, admin)
    expect(textOf(await browser.request(''))).toContain('Start from an example')
    for (const query of ['', '?starter=observe'])
      expect(
        (await browser.request('/policies/new', formIn(await browser.request(`/policies/new${query}`)))).status,
      ).toBe(303)
    const [, first] = (await admin.get('/v1/policies')).items
    const form = formIn(await browser.request(`/policies/new?from=${first.hash}`))
    expect(form.source).toContain('refunds:')

    const same = await browser.request('/policies/new', { ...form, source: `# Reviewed.\n${form.source}` })
    expect([textOf(same), formIn(same).source]).toEqual([
      expect.stringContaining('Nothing was stored'),
      expect.stringContaining('# Reviewed.'),
    ])
    const broken = await browser.request('/policies/new', {
      ...formIn(same),
      source: form.source.replace('actors: [agent]', 'actors: [agnet]'),
    })
    expect(textOf(broken)).toMatch(/line 7 .*actors: \[agnet\]/)
    expect(broken.html).toContain('<li id="line-7" class="bad"')
  })

  test('an activation says beforehand that it halts runs, and how many', async () => {
    const { admin, open } = await treasury(guard)
    await open()
    const { hash } = await admin.post(
      '/v1/policies',
      stringify(policyWith({ contracts: { pay: { ...PAY, once: 'args.id' } } })),
    )
    const text = textOf(await (await signedIn(guard.url, admin)).request(`/policies/${hash}`))
    expect(text).toMatch(/only by halting them.*2 runs live now/)
  })
})

test('an auditor finds a run by a tag, its short id, a member and a date', async () => {
  const { clerk, hire, open, run } = await treasury(guard, {
    contracts: { pay: { ...PAY, tags: { invoice: 'args.id' } } },
  })
  const others = []
  while (others.length < 30) others.push(await open({ participants: ['helper'] }))
  await propose(clerk, run, 'pay', { ...SMALL, id: 'INV-123' })
  const browser = await signedIn(guard.url, await hire('aud', 'human', 'auditor'))
  const found = async (query) => {
    const { html } = await browser.request(`/runs?${new URLSearchParams(query)}`)
    return Array.from(html.matchAll(/href="\/console\/runs\/(run_[^"]+)"/g), ([, id]) => id)
  }
  const short = run.id.split('.')[0].slice(-6)
  for (const query of [{ find: 'inv-123' }, { find: 'invoice:INV-123' }, { find: short }, { member: 'clerk' }])
    expect(await found(query)).toEqual([run.id])
  const day = (offset) => new Date(Date.parse(run.opened_at) + offset * 86_400_000).toISOString().slice(0, 10)
  expect(await found({ from: day(0), to: day(0), member: 'clerk' })).toEqual([run.id])
  expect([await found({ to: day(-1) }), await found({ from: day(2) }), await found({ find: 'INV-124' })]).toEqual([
    [],
    [],
    [],
  ])
  expect(await found({})).toEqual(
    others
      .map(({ id }) => id)
      .reverse()
      .slice(0, 25),
  )
})

test('the overview says what observing would have stopped', async () => {
  const { admin, clerk, open } = await treasury(guard)
  await activate(admin, policyWith({ mode: 'observe' }))
  await propose(clerk, await open(), 'pay', { id: '7', amount: 2500 })
  const text = textOf(await (await signedIn(guard.url, admin)).request('/overview'))
  expect(text).toMatch(/No rule is enforced in treasury .*denied 0 proposals and asked about 1\..*small/)
})
