import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

/** The system's Chromium, kept from calling home. Playwright's own download is never needed. */
export function launchChromium() {
  const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)))
  const executablePath = process.env.INTERLOCK_CHROMIUM || onPath.find((path) => existsSync(path))
  if (!executablePath) throw new Error('No Chromium is on PATH. Install it, or set INTERLOCK_CHROMIUM to its path.')
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
  return chromium.launch({ executablePath, args })
}
