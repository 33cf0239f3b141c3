import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test, vi } from 'vitest'
import { deploy } from '../../scripts/deployment'
import { tempFolder } from '../support/folder'

const wrangler = fileURLToPath(new URL('fake-wrangler.js', import.meta.url))
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))
const KEY = expect.stringMatching(/^[\w-]{43}$/)

function account(start = {}) {
  const file = join(tempFolder(), 'account.json')
  const secretsFolder = tempFolder()
  const said = []
  writeFileSync(file, JSON.stringify({ deploys: 0, locks: [], faults: {}, ...start }))
  vi.stubEnv('FAKE_ACCOUNT', file)
  return {
    said,
    deploy: (rootToken?) => deploy({ wrangler, bucket: 'b', secretsFolder, rootToken, say: (line) => said.push(line) }),
    now: () => readJson(file),
    saved: () => readdirSync(secretsFolder).map((name) => join(secretsFolder, name)),
  }
}

test('the first deployment makes the secrets and the lock, and the second changes neither', () => {
  const { deploy, now, saved, said } = account()
  deploy()
  const first = now()
  expect(first.secrets).toEqual({
    INTERLOCK_ROOT_TOKEN: KEY,
    INTERLOCK_SIGNING_KEY: KEY,
    INTERLOCK_ENCRYPTION_KEY: KEY,
  })
  expect(first.locks).toMatchObject([{ prefix: 'receipts/' }])
  expect(statSync(saved()[0]).mode & 0o777).toBe(0o600)
  for (const secret of Object.values(first.secrets)) expect(said.join()).not.toContain(secret)

  deploy('another token')
  expect(now()).toEqual({ ...first, deploys: 2 })
  expect(saved().map(readJson)).toEqual([first.secrets])
})

test("only missing secrets are added, with the operator's root token", () => {
  const { deploy, now } = account({ secrets: { INTERLOCK_SIGNING_KEY: 'old' } })
  deploy('mine')
  expect(now().secrets).toEqual({
    INTERLOCK_ROOT_TOKEN: 'mine',
    INTERLOCK_SIGNING_KEY: 'old',
    INTERLOCK_ENCRYPTION_KEY: KEY,
  })
})

test.each([{ error: 'Authentication error' }, { error: 'Account not found.' }, { output: '' }, { output: '[1]' }])(
  'nothing changes when listing the secrets gives %j',
  (fault) => {
    const { deploy, now, saved } = account({ faults: { 'secret list': fault } })
    expect(deploy).toThrow(/Cannot tell which secrets/)
    expect(now().deploys).toBe(0)
    expect(saved()).toEqual([])
  },
)

test('a failed upload keeps the secrets it may have used', () => {
  const { deploy, now, saved } = account({ faults: { deploy: { error: 'Connection lost' } } })
  expect(deploy).toThrow(/failed/)
  expect(saved()).toHaveLength(1)
  expect(now().locks).toEqual([])
})

test.each([
  [{ name: 'seven-years', enabled: 'Yes', prefix: 'receipts/' }, 1],
  [{ name: 'one-tenant', enabled: 'Yes', prefix: 'receipts/acme/' }, 2],
  [{ name: 'off', enabled: 'No', prefix: 'receipts/' }, 2],
])('beside the rule %j the bucket ends with %i', (rule, count) => {
  const { deploy, now } = account({ locks: [rule] })
  deploy()
  expect(now().locks).toHaveLength(count)
})

test("an operator's own lock is named with its end", () => {
  const trial = { name: 'trial', enabled: 'Yes', prefix: 'receipts/', condition: 'after 1 day' }
  const { deploy, said } = account({ locks: [trial] })
  deploy()
  expect(said.at(-1)).toBe('receipts/ is locked by the rule trial: after 1 day.')
})

test.each([
  { faults: { 'r2 bucket lock list': { output: 'Something new' } } },
  { faults: { 'r2 bucket lock add': { error: 'Forbidden' } } },
  { locks: [{ name: 'interlock-receipts', enabled: 'No', prefix: 'receipts/' }] },
])('a lock that is not confirmed is an error: %j', (start) => {
  expect(account(start).deploy).toThrow(/not known to be locked/)
})
