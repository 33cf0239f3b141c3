import { expect, onTestFinished, test, vi } from 'vitest'
import { newSecrets } from '../../src/cli/dev/secrets'
import { eventually, useGuard } from '../support/guard'
import { at, GRANT, outcome, propose, race, SMALL, stateOf, treasury } from './treasury'

// In order: one guard is deployed with secrets missing, is given them, serves, and loses a table.

const guard = useGuard({
  secondInstance: true,
  logs: true,
  variables: { INTERLOCK_SIGNING_KEY: undefined, INTERLOCK_ENCRYPTION_KEY: 'too-short' },
})

test('without its secrets the Worker answers 503 and names them', async () => {
  for (const [method, path] of [
    ['GET', '/healthz'],
    ['POST', '/v1/tenants'],
    ['GET', '/v1/inbox'],
  ]) {
    const { status, body } = await guard.client('anything').try(method, path)
    expect([status, body.code, body.missing]).toEqual([
      503,
      'not-configured',
      ['INTERLOCK_SIGNING_KEY', 'INTERLOCK_ENCRYPTION_KEY'],
    ])
    expect(body.detail).not.toContain('too-short')
  }
})

test('Workers that start together migrate an empty database themselves', async () => {
  const { INTERLOCK_SIGNING_KEY, INTERLOCK_ENCRYPTION_KEY } = newSecrets()
  await guard.restart({ INTERLOCK_SIGNING_KEY, INTERLOCK_ENCRYPTION_KEY })
  const database = await guard.database()
  const tables = async () =>
    (await database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").raw()).flat()
  expect(await tables()).not.toContain('tenants')
  const replies = await race(8, (n) =>
    outcome(guard.client().at(n % 2 ? guard.secondUrl : guard.url), 'GET', '/healthz'),
  )
  expect(replies).toEqual(Array(8).fill('200'))
  expect(await tables()).toEqual(expect.arrayContaining(['migrations', 'tenants', 'principals', 'keys', 'grants']))
})

test('a backend error refuses, and logs carry the request id and no payload or secret', async () => {
  let logged = ''
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    logged += text
    return true
  })
  onTestFinished(() => spy.mockRestore())
  const { admin, clerk, dana, run } = await treasury(guard)
  await admin.put('/v1/secrets/bank', { value: 'PRIVATE-secret', origin: 'https://bank.example.com' })
  await propose(clerk, run, 'pay', { id: 'PRIVATE-args' })
  const refusals = [
    await clerk.try('POST', at(run, 'steps'), '{"PRIVATE-syntax'),
    await clerk.try('GET', '/v1/runs/PRIVATE-path?cursor=PRIVATE-query'),
    await clerk.try('GET', '/PRIVATE-route'),
    await admin.try('PUT', '/v1/secrets/bank', { value: 'PRIVATE-secret', origin: 'PRIVATE-origin' }),
    await guard.client('PRIVATE-key').try('GET', '/v1/me'),
  ]

  await dana.post('/v1/grants', GRANT)
  const database = await guard.database()
  await database.exec('ALTER TABLE grants RENAME TO lost')
  const failure = await clerk.try('POST', at(run, 'steps'), { action: 'refund', args: { id: 'PRIVATE-args' } })
  expect(failure).toMatchObject({ status: 503, body: { code: 'unavailable' } })
  expect(failure.body.detail).not.toMatch(/grants|D1|SQL/)
  await database.exec('ALTER TABLE lost RENAME TO grants')
  expect(stateOf(await propose(clerk, run, 'refund', SMALL))).toBe('allowed')

  await eventually(() => logged.includes(failure.body.request_id))
  const lines = logged.split('\n').flatMap((line) => (line.startsWith('{"event"') ? JSON.parse(line) : []))
  for (const { headers, body } of [...refusals, failure]) {
    expect(lines).toContainEqual(expect.objectContaining({ request_id: headers.get('x-request-id'), code: body.code }))
  }
  for (const secret of ['PRIVATE', admin.key, clerk.key, guard.variables.INTERLOCK_ROOT_TOKEN])
    expect(logged).not.toContain(secret)
})
