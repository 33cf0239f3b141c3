// `npm run screenshots` remakes docs/console.png. With `-- FOLDER` it saves every page there instead, to look over.

import { join } from 'node:path'
import { startThrowawayGuard } from '../../scripts/throwaway-guard'
import { consoleLink, seedDemo } from '../../src/cli/dev/demo-tenant'
import { apiClient } from '../support/client'
import { launchChromium } from './chromium'
import { EMPTY, FULL, SCHEMES, SCREENS, signIn, visit } from './tour'

const [folder] = process.argv.slice(2)
const { url, rootToken, stop } = await startThrowawayGuard()
const browser = await launchChromium()

async function saveAll(page, pages) {
  for (const [name, route] of Object.entries<string[]>(pages)) {
    await visit(page, url, route)
    for (const [screen, size] of Object.entries(SCREENS)) {
      await page.setViewportSize(size)
      for (const colorScheme of SCHEMES) {
        await page.emulateMedia({ colorScheme })
        await page.screenshot({ path: join(folder, `${name}.${screen}.${colorScheme}.png`), fullPage: true })
      }
    }
  }
}

try {
  const page = await browser.newPage({ viewport: { width: 1100, height: 900 } })
  await signIn(page, consoleLink(url, await seedDemo({ url, key: rootToken })))
  if (folder) {
    await saveAll(page, FULL)
    const { admin } = await apiClient(url, rootToken).post('/v1/tenants', { id: 'new' })
    await signIn(page, `${url}/console/sign-in#key=${admin.key}`)
    await saveAll(page, EMPTY)
  } else {
    await visit(page, url, FULL.request)
    await page.screenshot({ path: 'docs/console.png', fullPage: true })
  }
} finally {
  await browser.close()
  await stop()
}
