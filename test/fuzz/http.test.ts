import fc from 'fast-check'
import { expect, test } from 'vitest'
import { at, listAll, PAY, propose, race, treasury } from '../http/treasury'
import { useGuard } from '../support/guard'
import { mutated } from './mutate'

const guard = useGuard()
const samples = (seeds: string[], numRuns: number) => fc.sample(mutated(seeds), { seed: 1, numRuns })

test('a damaged run id or step id is not found', async () => {
  const { clerk, run } = await treasury(guard)
  const step = await propose(clerk, run, 'look')
  for (const id of samples([run.id], 150).filter((id) => id !== run.id)) {
    const path = at({ id: encodeURIComponent(id) }, 'steps')
    expect((await clerk.try('POST', path, { action: 'look' })).status, id).toBe(404)
  }
  for (const id of samples([step.id], 100).filter((id) => id !== step.id)) {
    const path = at({ run: run.id, id: encodeURIComponent(id) }, 'result')
    expect((await clerk.try('POST', path, { result: 1 })).status, id).toBe(404)
  }
})

test('a damaged cursor is refused, or gives a page of the same list', async () => {
  const { admin, app, clerk, open, run } = await treasury(guard)
  await race(3, () => propose(clerk, run, 'look'))
  await app.post(at(await open(), 'halt'))
  const lists = ['receipts', 'runs', 'principals', 'logs/treasury.0/receipts', 'logs/directory/receipts']
  const ofRun = ['steps', 'receipts', 'payloads'].map((list) => at(run, list))
  for (const path of [...lists.map((list) => `/v1/${list}`), ...ofRun]) {
    const whole = await listAll(admin, path)
    const { cursor } = await admin.get(`${path}?limit=1`)
    const inner = Buffer.from(cursor, 'base64url').toString()
    const positions = ['-1', '1.5', '1e99', 'NaN', '1.1', '2.0', '99999.0'].map((end) => inner.replace(/\S*$/, end))
    const forged = [...samples([inner], 25), ...positions].map((text) => Buffer.from(text).toString('base64url'))
    for (const damaged of [...samples([cursor], 10), ...forged]) {
      const { status, body } = await admin.try('GET', `${path}?limit=1&cursor=${encodeURIComponent(damaged)}`)
      if (status === 200) expect(whole, `${path} ${damaged}`).toEqual(expect.arrayContaining(body.items))
      else expect([status, body.code], `${path} ${damaged}`).toEqual([400, 'bad-cursor'])
    }
  }
})

test('a damaged proposal is never allowed beyond its contract', async () => {
  const args = { type: 'object', required: ['amount'], properties: { amount: { type: 'number', minimum: 1 } } }
  const require = [{ id: 'to-ann', that: "args.to == 'ann' && args.amount <= 100" }]
  const { clerk, run } = await treasury(guard, { contracts: { pay: { ...PAY, args, require, autonomous: 'Small.' } } })
  const seeds = [
    { id: '7', to: 'ann', amount: 100 },
    { id: '7', to: 'anne', amount: 1000 },
  ].map((args) => JSON.stringify({ action: 'pay', args }))
  const outcomes = new Set()
  for (const text of samples(seeds, 400)) {
    const { status, body } = await clerk.try('POST', at(run, 'steps'), text)
    expect([200, 400, 422], text).toContain(status)
    outcomes.add(body.verdict ?? status)
    if (body.verdict === 'allow') expect([body.args.to, body.args.amount <= 100], text).toEqual(['ann', true])
  }
  expect(outcomes).toEqual(new Set(['allow', 'deny', 400, 422]))
})
