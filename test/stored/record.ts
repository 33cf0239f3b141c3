// `npx tsx test/stored/record.ts NAME` saves what today's code stores, as NAME.json.gz. Add one for each release that
// changes a stored format, and never replace one. Its keys and secrets are made for it, and guard nothing.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { buildWorker } from '../../scripts/build-worker'
import { startRuntime } from '../../src/cli/dev/runtime'
import { newSecrets } from '../../src/cli/dev/secrets'
import { approve, at, GRANT, LARGE, PAY, PEOPLE, perform, policyWith, propose, REFUND, SMALL } from '../http/treasury'
import { apiClient } from '../support/client'
import { transfer } from './transfer'

const AGES = '36500d'
const policy = policyWith({
  ttl: AGES,
  retain: AGES,
  approvers: { role: 'controller', ttl: AGES },
  grants: { max_ttl: AGES },
  budgets: [
    { id: 'total', actions: ['pay'], sum: 'args.amount', max: 6000, per: 'stream', window: AGES },
    { id: 'each', actions: ['credit'], sum: 'args.amount', max: 100, per: 'stream', key: 'args.to' },
  ],
  done: [{ id: 'paid', action: 'pay' }],
  memory: { review: false },
  contracts: {
    look: { effect: 'read', learn: { seen: 'result' } },
    pay: { ...PAY, once: 'args.id', timeout: AGES },
    refund: { ...REFUND, timeout: AGES },
    credit: { effect: 'read', executor: { role: 'bank' }, once: 'args.id', timeout: AGES },
    recall: { effect: 'read', require: [{ id: 'remembered', that: 'args.id in facts.seen && said(args.id)' }] },
  },
})

const [build, state, variables] = [await buildWorker(), mkdtempSync(join(tmpdir(), 'interlock-')), newSecrets()]
const runtime = await startRuntime(build, { port: 0, state, variables })
const { origin } = await runtime.ready
const created = await apiClient(origin, variables.INTERLOCK_ROOT_TOKEN).post('/v1/tenants', { id: 'stored' })
const admin = apiClient(origin, created.admin.key)
await admin.post(`/v1/policies/${(await admin.post('/v1/policies', policy)).hash}/activate`)
const keys = { admin: admin.key }
for (const [id, [kind, ...roles]] of Object.entries(PEOPLE))
  keys[id] = (await admin.post('/v1/principals', { id, kind, roles })).key
const [app, clerk, dana, bank] = ['app', 'clerk', 'dana', 'bank'].map((id) => apiClient(origin, keys[id]))
await admin.delete('/v1/principals/helper')
await admin.put('/v1/secrets/bank', { value: 'stored-secret', origin: 'https://bank.example.com' })
await dana.post('/v1/grants', { ...GRANT, ttl: AGES, uses: 2 })
const selfRotated = async (key: string) => {
  const holder = apiClient(origin, key)
  return (await holder.post(`/v1/keys/${(await holder.get('/v1/me')).key_id}/rotate`)).key
}
const leaked = await admin.post('/v1/principals/clerk/keys')
const rotated = { first: leaked.id, last: await selfRotated(await selfRotated(leaked.key)) }
await admin.patch('/v1/tenant', { second_human: true })

const open = () => app.post('/v1/runs', { stream: 'treasury', message: 'See 42.', participants: ['clerk'] })
const [completed, live] = [await open(), await open()]
await perform(clerk, await propose(clerk, live, 'look'), { result: ['42'] })
await perform(bank, await approve(dana, await propose(clerk, completed, 'pay', LARGE)))
for (const id of ['A1', 'Inv-2'])
  await perform(bank, await propose(clerk, completed, 'credit', { id, to: 'Ann', amount: 30 }))
const credit = await propose(clerk, live, 'credit', { id: 'B3', to: 'Ann', amount: 30 })
await clerk.post(at(completed, 'complete'), { plan: ['pay', 'credit', 'credit'], lesson: 'Pay on Fridays.' })
const checkpoint = await admin.get('/v1/logs/treasury.0/checkpoint')

// These are still in the journal when the guard stops, with their changes unfolded.
const calls = Array.from({ length: 16 }, (_, count) => ({ action: 'recall', args: { id: `größe-${count}` } }))
const { items: batch } = await clerk.post(at(live, 'batch'), { calls })
const unknown = await perform(bank, await propose(clerk, live, 'refund', SMALL), { unknown: 'Timed out.' })
const proposal = { action: 'pay', args: { ...LARGE, id: '8' } }
const pending = await clerk.post(at(live, 'steps'), proposal, { 'idempotency-key': 'stored' })
await runtime.dispose()

const storage = await transfer(build, state, (stored) => stored.get('/?object=stored/treasury.0'))
const fixture = { variables, keys, checkpoint, completed, live, batch, unknown, pending, credit, rotated, storage }
writeFileSync(new URL(`${process.argv[2]}.json.gz`, import.meta.url), gzipSync(JSON.stringify(fixture)), { flag: 'wx' })
rmSync(state, { recursive: true })
