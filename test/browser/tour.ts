import type { Page } from 'playwright-core'

export const SCREENS = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } }
export const SCHEMES = ['light', 'dark'] as const

export async function signIn(page: Page, link: string) {
  await page.goto(link)
  await page.getByRole('button', { name: 'Sign in', exact: true }).click()
  await page.getByRole('heading', { name: 'Inbox' }).waitFor()
}

/** Pages of the demo tenant, each as an address under /console and the links that a person follows from there. */
export const FULL = {
  inbox: [''],
  request: ['', 'section:has-text("Approvals") a'],
  edit: ['', 'section:has-text("Approvals") a', 'a:text-is("Edit")'],
  unknown: ['', 'section:has-text("Outcomes to resolve") a'],
  violated: ['', 'section:has-text("Rollbacks") a'],
  runs: ['/runs'],
  paused: ['', 'section:has-text("Paused runs") a'],
  completed: ['', 'section:has-text("Lessons") a'],
  overview: ['/overview'],
  policies: ['/policies'],
  policy: ['/policies', 'a:text-is("Version 2")'],
  submit: ['/policies/new'],
  access: ['/access'],
  principal: ['/access/principals/support'],
  'new-grant': ['/access/new-grant'],
  'new-principal': ['/access/new-principal'],
  slack: ['/slack'],
  'sign-in': ['/sign-in'],
  missing: ['/nothing'],
}

/** The pages that a new tenant has. */
export const EMPTY = Object.fromEntries(
  ['inbox', 'runs', 'overview', 'policies', 'access'].map((name) => [`empty-${name}`, FULL[name]]),
)

export async function visit(page: Page, url: string, [path, ...links]: string[]) {
  await page.goto(`${url}/console${path}`)
  for (const link of links) await page.goto(url + (await page.locator(link).first().getAttribute('href')))
}
