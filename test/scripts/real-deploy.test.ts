import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { QUIET, ROOT, WRANGLER } from '../../scripts/wrangler'
import { tempFolder } from '../support/folder'
import { asRequest } from '../support/recorder'
import { upstream } from '../support/upstream'

const missing = (code: number) =>
  Response.json({ success: false, errors: [{ code, message: 'Not found.' }], result: null }, { status: 404 })

/** As much of Cloudflare's API as a deploy uses, for an account that is new. */
async function newAccount() {
  const account = { worker: undefined, databases: [], bucket: undefined, rules: [], schedules: [] }
  const api = await upstream(async (recorded) => {
    const { method, body } = recorded
    const [path, query = ''] = recorded.path.split('?')
    const ok = (result) => ({ success: true, errors: [], messages: [], result })
    const writes = method !== 'GET'
    if (path.endsWith('/lock')) {
      if (writes) account.rules = JSON.parse(body).rules
      return ok({ rules: account.rules })
    }
    if (path.includes('/r2/buckets')) {
      if (writes) account.bucket = JSON.parse(body)
      if (!writes && path.endsWith('/buckets')) return ok({ buckets: [] })
      return account.bucket ? ok(account.bucket) : missing(10006)
    }
    if (path.includes('/d1/database')) {
      if (writes) account.databases.push({ ...JSON.parse(body), uuid: '11111111-2222-4333-8444-555555555555' })
      if (!writes && path.endsWith('/database')) return ok(/\bpage=1\b/.test(query) ? account.databases : [])
      return account.databases[0] ? ok(account.databases[0]) : missing(7404)
    }
    if (path.endsWith('/workers/subdomain')) return ok({ subdomain: 'example' })
    if (path.endsWith('/workers/scripts')) return ok([])
    if (path.endsWith('/scripts/interlock') && writes) {
      account.worker = JSON.parse((await asRequest(recorded).formData()).get('metadata'))
      return ok({ id: 'interlock', deployment_id: '1'.repeat(32) })
    }
    if (!account.worker) return missing(10007)
    if (path.endsWith('/schedules')) account.schedules = JSON.parse(body)
    return ok({})
  })
  const env = {
    ...QUIET,
    PATH: process.env.PATH,
    HOME: tempFolder(),
    WRANGLER_CACHE_DIR: tempFolder(),
    CLOUDFLARE_API_BASE_URL: api.url,
    CLOUDFLARE_API_TOKEN: 'token',
    CLOUDFLARE_ACCOUNT_ID: 'account',
  }
  return { account, node: (...args) => promisify(execFile)(process.execPath, args, { cwd: ROOT, env }) }
}

test('on a new account, `wrangler deploy` stops and names the command that then deploys', async () => {
  const { account, node } = await newAccount()
  const stopped = await node(WRANGLER, 'deploy').catch((error) => error)
  expect(stopped).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('npm run deploy'),
    stderr: expect.stringContaining('required secrets have not been set'),
  })
  expect(account.worker).toBeUndefined()

  const secretsFolder = tempFolder()
  const settings = JSON.stringify({ wrangler: WRANGLER, bucket: 'interlock', secretsFolder })
  await node(
    '--import=tsx',
    '-e',
    `import('./scripts/deployment.ts').then(({ deploy }) => deploy({ ...${settings}, say() {} }))`,
  )
  const bound = (type) => account.worker.bindings.filter((binding) => binding.type === type)
  expect(Object.fromEntries(bound('secret_text').map(({ name, text }) => [name, text]))).toEqual(
    JSON.parse(readFileSync(join(secretsFolder, readdirSync(secretsFolder)[0]), 'utf8')),
  )
  expect(['secret_text', 'd1', 'r2_bucket', 'durable_object_namespace'].map((type) => bound(type).length)).toEqual([
    3, 1, 1, 2,
  ])
  expect(account).toMatchObject({
    databases: [{ name: 'interlock' }],
    rules: [{ prefix: 'receipts/', enabled: true, condition: { type: 'Indefinite' } }],
    schedules: [{ cron: '17 * * * *' }],
  })
}, 180_000)
