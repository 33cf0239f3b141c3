import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { QUIET, ROOT, readWranglerConfig, WRANGLER } from '../../scripts/wrangler'
import { tempFolder } from '../support/folder'
import { upstream } from '../support/upstream'

test('a deploy keeps the variables that were set in the dashboard', async () => {
  expect(await readWranglerConfig()).toMatchObject({ keep_vars: true })
}, 60_000)

const documented = readFileSync('docs/reference/recovery.md', 'utf8').match(/(?<=npx wrangler )d1 [^`\n]+/g)

test.each([
  ['d1 time-travel restore', 'time_travel/restore'],
  ['d1 execute', 'query'],
])(
  "the docs' `wrangler %s` reaches the database, on a stand-in for Cloudflare's API",
  async (command, route) => {
    const database = { uuid: '11111111-2222-4333-8444-555555555555', name: 'interlock', version: 'production' }
    const api = await upstream(({ path }) => {
      const [pathname, query] = path.split('?')
      if (pathname.endsWith('/database')) return { success: true, result: /\bpage=1\b/.test(query) ? [database] : [] }
      if (pathname.endsWith('/query')) return { success: true, result: [{ success: true, results: [], meta: {} }] }
      return { success: true, result: { ...database, bookmark: 'then', previous_bookmark: 'now' } }
    })
    const line = documented
      .find((each) => each.startsWith(command))
      .replace('TIME', new Date(Date.now() - 60_000).toISOString())
    const args = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''))
    const env = {
      ...QUIET,
      HOME: tempFolder(),
      WRANGLER_CACHE_DIR: tempFolder(),
      CLOUDFLARE_API_BASE_URL: api.url,
      CLOUDFLARE_API_TOKEN: 'token',
      CLOUDFLARE_ACCOUNT_ID: 'account',
    }
    await promisify(execFile)(process.execPath, [WRANGLER, ...args], { cwd: ROOT, env })
    expect(api.requests.at(-1)).toMatchObject({
      method: 'POST',
      path: expect.stringContaining(`${database.uuid}/${route}`),
    })
  },
  60_000,
)
