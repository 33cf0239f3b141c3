import axe from 'axe-core'
import { expect, onTestFinished, test } from 'vitest'
import { useCompany } from '../console/company'
import { useGuard } from '../support/guard'
import { launchChromium } from './chromium'
import { SCREENS } from './tour'

const guard = useGuard()
const newCompany = useCompany(guard)

test('a new hire signs in with the company, and keeps a draft when the session ends', async () => {
  const [{ id, claims, admin }] = [await newCompany(), await newCompany()]
  claims.set('ann', { groups: ['it'] })
  const browser = await launchChromium()
  onTestFinished(() => browser.close())
  const page = await browser.newPage({ viewport: SCREENS.phone })
  const company = page.getByRole('link', { name: 'Sign in with your company' })

  await page.goto(`${guard.url}/console/policies/new`)
  await page.getByLabel("Your company's tenant").fill(id)
  await page.keyboard.press('Enter')
  await company.waitFor()
  await page.evaluate(axe.source)
  expect(await page.evaluate('axe.run().then(({ violations }) => violations.map(({ id }) => id))')).toEqual([])
  await company.click()
  await page.getByLabel('User').fill('ann')
  await page.keyboard.press('Enter')

  const editor = page.locator('textarea[name=source]')
  const draft = `${await editor.inputValue()}\n`.replace('1000', '500')
  await editor.fill(draft)
  await page.context().clearCookies({ name: 'interlock_session' })
  await page.getByRole('button', { name: 'Check and store' }).click()
  await page.getByText('What you typed is kept').waitFor()
  await company.click()
  await page.getByText('nothing was sent').waitFor()
  expect(await editor.inputValue()).toBe(draft)
  await page.getByRole('button', { name: 'Check and store' }).click()
  await expect.poll(async () => (await admin.get('/v1/policies')).items[0].author).toBe('ann@acme.com')
})
