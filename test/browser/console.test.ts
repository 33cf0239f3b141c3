import axe from 'axe-core'
import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { consoleLink, seedDemo } from '../../src/cli/dev/demo-tenant'
import { Interlock } from '../../src/sdk'
import { approve, at, LARGE, PAY, perform, policyWith, propose, SMALL, treasury } from '../http/treasury'
import { useGuard } from '../support/guard'
import { launchChromium } from './chromium'
import { EMPTY, FULL, SCHEMES, SCREENS, signIn, visit } from './tour'

const guard = useGuard()
let browser: Browser
beforeAll(async () => {
  browser = await launchChromium()
})
afterAll(() => browser?.close())

/** A page signed in through `link`. The test fails if a script throws, a dialog opens or the content policy objects. */
async function openConsole(link: string) {
  const page = await browser.newPage()
  const complaints: string[] = []
  page.on('pageerror', ({ message }) => complaints.push(message))
  page.on('dialog', (dialog) => complaints.push(dialog.message()) && dialog.dismiss())
  page.on('console', (line) => /Content Security Policy/.test(line.text()) && complaints.push(line.text()))
  page.on('request', (request) => request.url().startsWith(guard.url) || complaints.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(complaints).toEqual([])
  })
  await signIn(page, link)
  return page
}

const as = ({ key }) => openConsole(`${guard.url}/console/sign-in#key=${key}`)
const button = (page, name: string) => page.getByRole('button', { name, exact: true })
const link = (page, name: string) => page.getByRole('link', { name, exact: true })

test('a request appears in the open inbox, and approving it lets the waiting agent finish', async () => {
  const checked = { ...PAY, ensure: [{ id: 'settled', that: "result.status == 'settled'" }] }
  const { clerk, bank, dana, run } = await treasury(guard, {
    contracts: { pay: checked },
    done: [{ id: 'paid', action: 'pay' }],
  })
  const page = await as(dana)
  await page.getByText('Nothing is waiting for you').waitFor()

  const stop = new AbortController()
  onTestFinished(() => stop.abort())
  const paid = []
  void new Interlock({ url: guard.url, key: bank.key }).execute(
    { pay: (args) => paid.push(args) && { status: 'settled' } },
    { signal: stop.signal },
  )
  const agent = new Interlock({ url: guard.url, key: clerk.key }).run(run.id)
  const finished = agent.act('pay', LARGE).then(() => agent.complete())

  await link(page, 'Pay').click()
  expect(await page.locator('.exact').innerText()).toMatch(/amount\s+2500/)
  expect(paid).toEqual([])
  await button(page, 'Approve').click()
  await page.getByText('You approved “Pay”.').waitFor()
  expect(await finished).toMatchObject({ accepted: true, verified: true })
  expect(paid).toEqual([LARGE])
})

test('an edit runs with the edited args, each keeping its type', async () => {
  const { clerk, bank, dana, run } = await treasury(guard)
  const asked = await propose(clerk, run, 'pay', LARGE)
  const page = await as(dana)
  await link(page, 'Pay').click()
  await page.getByLabel('Comment').fill('Part of it.')
  await link(page, 'Edit').click()
  await page.getByLabel('amount').fill('2.400')
  await button(page, 'Review the edit').click()
  expect(await page.getByRole('alert').innerText()).toContain('can be read in two ways')
  await page.getByLabel('amount').fill('1800.5')
  await page.keyboard.press('Enter')
  await button(page, 'Review the edit').click()
  expect(await page.locator('.changes').innerText()).toMatch(/amount\s+was\s+2500\s+now\s+1800\.5/i)
  await button(page, 'Approve my version').click()
  await page.getByText('You edited and approved').waitFor()

  const { status, replaced_by } = await clerk.get(at(asked))
  expect(status).toBe('cancelled')
  const claimed = await bank.post(at({ run: run.id, id: replaced_by }, 'claim'))
  expect(claimed).toMatchObject({
    args: { id: '7', amount: 1800.5 },
    approved_by: ['dana'],
    edit_comment: 'Part of it.',
  })
})

test('an admin sees what a policy loosens, and activates it', async () => {
  const { admin } = await treasury(guard)
  const looser = { ...PAY, require: [{ ...PAY.require[0], that: 'args.amount <= 5000' }] }
  const { hash } = await admin.post('/v1/policies', policyWith({ contracts: { pay: looser } }))
  const page = await as(admin)
  await link(page, 'Policies').click()
  await link(page, 'Version 2').click()
  await page.getByText('It loosens 1 thing').waitFor()
  await button(page, 'Activate version 2').click()
  await page.getByText('Version 2 is active.').waitFor()
  expect((await admin.get('/v1/tenant')).policy).toBe(hash)
})

test("an agent's markup is text, its hidden characters are shown, and nothing is cut", async () => {
  const { clerk, admin, dana, run } = await treasury(guard)
  const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>'
  const args = { ...LARGE, [markup]: markup, payee: 'ACME\u202egpj.exe', memo: `${'long '.repeat(2000)}end` }
  const step = await propose(clerk, run, 'pay', args, { justification: `</blockquote>${markup}` })

  for (const [viewer, path] of [
    [dana, `/steps/${step.id}`],
    [admin, ''],
  ]) {
    const page = await as(viewer)
    await page.goto(`${guard.url}/console/runs/${run.id}${path}`)
    const shown = await page.locator('main').innerText()
    for (const text of [`</blockquote>${markup}`, 'ACMEU+202Egpj.exe', args.memo]) expect(shown).toContain(text)
    expect(await page.locator('main img, main script').count()).toBe(0)
    expect(await page.locator('.voice.agent figcaption').textContent()).toContain('agent’s own words')
  }
})

test('the keyboard alone approves, and Enter in the comment does not', async () => {
  const { clerk, dana, run } = await treasury(guard)
  const step = await propose(clerk, run, 'pay', LARGE)
  const page = await as(dana)
  async function tabTo(target) {
    await target.waitFor()
    for (let presses = 0; presses < 30; presses++) {
      await page.keyboard.press('Tab')
      if (await target.evaluate((element) => element === document.activeElement)) return
    }
    throw new Error(`Tab never reached ${target}`)
  }

  await tabTo(link(page, 'Pay'))
  await page.keyboard.press('Enter')
  await tabTo(page.getByLabel('Comment').first())
  await page.keyboard.type('Checked.\n')
  await tabTo(button(page, 'Approve'))
  expect((await clerk.get(at(step))).status).toBe('pending')
  await page.keyboard.press('Enter')
  await page.getByText('You approved').waitFor()
  expect((await clerk.get(at(step))).status).toBe('allowed')
})

test('Enter in a comment settles no unknown step', async () => {
  const { clerk, bank, dana, run } = await treasury(guard)
  const step = await perform(bank, await propose(clerk, run, 'pay', SMALL), { unknown: 'Timed out.' })
  const page = await as(dana)
  await link(page, 'Pay').click()
  const comments = page.getByLabel('Comment')
  for (const field of [comments.first(), comments.last()]) await field.pressSequentially('Asking.\n')
  await button(page, 'It did not happen').click()
  await page.getByText('is settled as failed').waitFor()
  expect((await dana.get(at(step))).status).toBe('failed')
})

test('a comment stays on the page when someone else answers first', async () => {
  const { clerk, dana, eli, run } = await treasury(guard)
  const step = await propose(clerk, run, 'pay', LARGE)
  const page = await as(dana)
  await link(page, 'Pay').click()
  await page.getByLabel('Comment').fill('Paid last week.')
  await approve(eli, step)
  await page.getByText('What you typed: Paid last week.').waitFor()
  expect(await button(page, 'Approve').count()).toBe(0)
})

test("the inbox's rows stay where they are while they change, leave and arrive", async () => {
  const { clerk, dana, eli, open, run } = await treasury(guard, { approvers: { role: 'controller', quorum: 2 } })
  const later = await open()
  const [first, second] = [
    await propose(clerk, later, 'pay', LARGE),
    await propose(clerk, later, 'pay', { ...LARGE, id: '8' }),
  ]
  const page = await as(dana)
  await page.setViewportSize(SCREENS.phone)
  const row = page.locator(`#approve-${second.id}`)
  const before = await row.boundingBox()

  await eli.post(at(first, 'approval'), { decision: 'reject' })
  await approve(eli, second)
  const arrived = await propose(clerk, run, 'pay', LARGE)
  await eli.post(at(later, 'pause'))
  await row.getByText('Run paused').waitFor()
  expect(await row.innerText()).toContain('1 of 2')
  expect(await page.locator(`#approve-${first.id}`).innerText()).toContain('No longer listed')
  expect(await page.locator(`[data-arrivals] #approve-${arrived.id}`).isVisible()).toBe(true)
  expect(await row.boundingBox()).toEqual(before)
})

test('on a phone a long request has Approve in sight, follows changes, and halts with the typed comment', async () => {
  const { clerk, dana, eli, run } = await treasury(guard, { approvers: { role: 'controller', quorum: 2 } })
  const step = await propose(clerk, run, 'pay', { ...LARGE, memo: 'long '.repeat(400) })
  const page = await as(dana)
  await page.setViewportSize(SCREENS.phone)
  await link(page, 'Pay').click()
  const { y, height } = await button(page, 'Approve').boundingBox()
  expect(y + height).toBeLessThanOrEqual(SCREENS.phone.height)

  await page.getByLabel('Comment').pressSequentially('Looks like')
  await approve(eli, step)
  await page.getByText('1 of 2 approvals').waitFor()
  await page.keyboard.type(' fraud.')
  await eli.post(at(run, 'pause'))
  await button(page, 'Approve').waitFor({ state: 'detached' })
  await page.getByText('Reject and halt the run…').click()
  await button(page, 'Reject and halt the run').click()
  expect(await page.locator('.callout.bad').innerText()).toMatch(/dana halted the run just now: Looks like fraud\./)
})

describe('every page fits its screen and passes axe, light and dark', () => {
  async function faultsIn(page, pages) {
    const faults = []
    for (const [name, route] of Object.entries<string[]>(pages)) {
      await visit(page, guard.url, route)
      await page.evaluate(axe.source)
      for (const [index, [screen, size]] of Object.entries(SCREENS).entries()) {
        await page.setViewportSize(size)
        if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
          faults.push(`${name}, ${screen}: scrolls sideways`)
        await page.emulateMedia({ colorScheme: SCHEMES[index] })
        const { violations } = await page.evaluate('axe.run()')
        for (const { id, nodes } of violations) faults.push(`${name}, ${screen}: ${id} at ${nodes[0].target}`)
      }
    }
    return faults
  }

  test('when full', async () => {
    const demo = await seedDemo({ url: guard.url, key: guard.root.key })
    expect(await faultsIn(await openConsole(consoleLink(guard.url, demo)), FULL)).toEqual([])
  }, 240_000)

  test('when empty', async () => {
    expect(await faultsIn(await as((await guard.tenant()).admin), EMPTY)).toEqual([])
  })
})
