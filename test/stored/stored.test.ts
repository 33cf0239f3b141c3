import { readdirSync, readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { newSecrets } from '../../src/cli/dev/secrets'
import { unmetExpectation } from '../../src/offline/gate'
import { TrustedKeys } from '../../src/receipts/keys'
import { verifyProof } from '../../src/receipts/proof'
import { verifyLog } from '../../src/receipts/verify'
import { approve, at, listAll, outcome, perform, propose, SMALL, stateOf } from '../http/treasury'
import { workerBuild } from '../support/build'
import { tempFolder } from '../support/folder'
import { startGuard } from '../support/guard'
import { transfer } from './transfer'

const FIXTURES = readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('.json.gz'))

test.each(FIXTURES)('what was stored in %s opens whole, and its runs go on', async (name) => {
  const fixture = JSON.parse(gunzipSync(readFileSync(new URL(name, import.meta.url))).toString())
  const { variables, completed, live, batch = [], unknown, pending, credit, rotated } = fixture
  const state = tempFolder()
  await transfer(await workerBuild(), state, (storage) => storage.post('/', fixture.storage))
  const guard = await startGuard({ state, variables })
  onTestFinished(guard.stop)
  const [admin, app, clerk, helper, dana, bank] = ['admin', 'app', 'clerk', 'helper', 'dana', 'bank'].map((id) =>
    guard.client(fixture.keys[id]),
  )
  const act = async (action: string, args: object) => stateOf(await propose(clerk, live, action, args))

  expect(await outcome(helper, 'GET', '/v1/me')).toBe('401 unauthenticated')
  expect((await listAll(dana, '/v1/inbox')).map(({ id }) => id)).toEqual([unknown.id, pending.id])
  for (const step of batch) expect(await clerk.get(at(step))).toEqual(step)
  const repeat = { action: 'pay', args: pending.args }
  await approve(dana, pending)
  expect((await clerk.post(at(live, 'steps'), repeat, { 'idempotency-key': 'stored' })).id).toBe(pending.id)
  expect(stateOf(await perform(bank, pending))).toBe('verified')
  expect(stateOf(await dana.post(at(unknown, 'resolve'), { outcome: 'failed' }))).toBe('failed')

  // Facts and messages, once keys, the budget, the grant's uses and the baseline.
  expect(await act('recall', { id: '42' })).toBe('running')
  expect(await act('pay', SMALL)).toBe('denied once')
  expect(await act('pay', { id: '9', amount: 1000.01 })).toBe('denied small total')
  expect([await act('refund', SMALL), await act('refund', SMALL)]).toEqual(['allowed', 'denied granted'])
  expect((await app.post('/v1/runs', { stream: 'treasury' })).memory.lessons).toMatchObject([
    { lesson: 'Pay on Fridays.' },
  ])

  // Keys that were stored unfolded: two are spent, and a step that waits holds the third.
  if (credit) {
    const give = (id: string, amount = 0) => act('credit', { id, to: 'Ann', amount })
    for (const id of ['A1', 'a1', 'Inv-2', 'B3']) expect(await give(id)).toBe('denied once')
    expect(stateOf(await perform(bank, credit))).toBe('verified')
    expect([await give('b3'), await give('C4', 11), await give('C4', 10)]).toEqual([
      'denied once',
      'denied each',
      'allowed',
    ])
  }

  await admin.delete(`/v1/keys/${(await dana.get('/v1/me')).key_id}`)
  expect(await listAll(admin, '/v1/grants')).toMatchObject([{ status: 'revoked' }])
  if (rotated) {
    const successor = guard.client(rotated.last)
    expect(await outcome(successor, 'GET', '/v1/me')).toBe('200')
    await admin.delete(`/v1/keys/${rotated.first}`)
    expect(await outcome(successor, 'GET', '/v1/me')).toBe('401 unauthenticated')
    const appoint = (id: string) => outcome(admin, 'POST', '/v1/principals', { id, kind: 'human', roles: ['admin'] })
    expect([await appoint('second'), await appoint('third')]).toEqual(['201', '409 second-admin-required'])
  }

  await app.post(at(live, 'halt'))
  const keys = new TrustedKeys((await admin.get('/.well-known/jwks.json')).keys)
  const log = await listAll(admin, '/v1/logs/treasury.0/receipts')
  expect(verifyLog(log, keys, { checkpoints: [fixture.checkpoint] })).toBeUndefined()
  expect(verifyLog(await listAll(admin, '/v1/logs/directory/receipts'), keys)).toBeUndefined()
  expect(verifyProof(await admin.get(at(live, 'proof?payloads=true')), keys)).toBeUndefined()
  const proof = await admin.get(at(completed, 'proof?payloads=true'))
  expect(verifyProof(proof, keys) ?? unmetExpectation(proof, { completed: true })).toBeUndefined()

  // The hourly upkeep fails on a segment that it cannot verify, or a secret that it cannot decrypt.
  await guard.restart({
    INTERLOCK_ENCRYPTION_KEY: newSecrets().INTERLOCK_ENCRYPTION_KEY,
    INTERLOCK_PREVIOUS_ENCRYPTION_KEY: variables.INTERLOCK_ENCRYPTION_KEY,
  })
  expect((await guard.scheduled()).outcome).toBe('ok')
})
