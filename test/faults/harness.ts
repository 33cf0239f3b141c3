import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { verifyArchive } from '../../scripts/chaos/archive'
import { randomHex } from '../../src/base/hash'
import { eventually, type GuardOptions, startRecorder, useGuard } from '../support/guard'

const wrapper = readFileSync(new URL('wrapper.js', import.meta.url), 'utf8')

/** A budget of 100, and one payment an invoice. `pay` is performed by the guard, and `wire` by the bank. */
export const paymentsPolicy = (upstream: string, stream = {}) => {
  const payment = {
    effect: 'irreversible',
    autonomous: 'The budget bounds it.',
    args: {
      type: 'object',
      required: ['id', 'amount'],
      properties: { id: { type: 'string' }, amount: { type: 'number', minimum: 0 } },
      additionalProperties: false,
    },
    resource: "'invoice/' + args.id",
    once: 'args.id',
  }
  return {
    version: 1,
    roles: ['clerk', 'boss', 'bank'],
    streams: {
      pay: {
        actors: ['clerk'],
        supervisors: ['boss'],
        approvers: { role: 'boss' },
        notify: { url: `${upstream}/webhook`, secret: 'hook' },
        budgets: [{ id: 'total', actions: ['pay', 'wire'], sum: 'args.amount', max: 100, per: 'stream', window: '1d' }],
        contracts: {
          pay: {
            ...payment,
            executor: { http: { url: `${upstream}/upstream` } },
            require: [{ id: 'small', that: 'args.amount <= 40', else: 'grant' }],
          },
          wire: { ...payment, executor: { role: 'bank' } },
        },
        ...stream,
      },
    },
  }
}

/** A guard whose bindings fail on request, and a server that stands in for upstreams and webhook receivers. */
export function useFaultyGuard(options: GuardOptions = {}) {
  const guard = useGuard({ ...options, wrapper })
  let recorder: Awaited<ReturnType<typeof startRecorder>>
  beforeAll(async () => {
    recorder = await startRecorder()
  })
  afterAll(() => recorder.stop())

  /** The controls of a tenant that need not exist yet. */
  function faultsFor(id = `t${randomHex(6)}`) {
    const headers = { 'x-tenant': id }
    const control = (name, body = {}) => guard.client().post(`/faults/${name}`, body, headers)
    const name = `${id}/pay.0`
    const files = (prefix) => control('files', { prefix })
    return {
      id,
      upstream: `${recorder.url}/${id}`,
      hookSecret: { value: 'whsec_c2VjcmV0', origin: recorder.url },
      received: (kind) => recorder.requests.filter(({ path }) => path === `/${id}/${kind}`),
      /** A client whose requests meet this tenant's faults. */
      client: (key) => guard.client(key, headers),
      set: (settings) => control('set', settings),
      /** Puts the Worker's clock forward until the test ends, without firing an alarm. */
      async skip(ahead) {
        onTestFinished(() => control('clock', { ahead: 0 }))
        await control('clock', { ahead })
      },
      read: () => control('read'),
      snapshot: () => control('snapshot', { name }),
      rewind: (snapshot) => control('rewind', { name, snapshot }),
      evict: () => control('evict', { name }),
      files,

      /** Waits until everything is sealed, and gives each log as verified from R2. */
      async archived(admin) {
        const logs = await eventually(async () => {
          const { items } = await admin.get('/v1/logs')
          return items.every(({ size, sealed }) => size === sealed) && items
        })
        const { keys } = await admin.get('/.well-known/jwks.json')
        const archive = verifyArchive(await files(`receipts/${id}/`), keys)
        expect(archive.problems).toEqual([])
        const receipts = Object.fromEntries(logs.map(({ log }) => [log, archive.logs.get(`${id}/${log}`) ?? []]))
        for (const { log, size } of logs) expect(receipts[log]).toHaveLength(size)
        return receipts
      },
    }
  }

  async function tenant(stream = {}) {
    const faults = faultsFor()
    const root = faults.client(guard.variables.INTERLOCK_ROOT_TOKEN)
    const admin = faults.client((await root.post('/v1/tenants', { id: faults.id })).admin.key)
    await admin.put('/v1/secrets/hook', faults.hookSecret)
    const { hash } = await admin.post('/v1/policies', paymentsPolicy(faults.upstream, stream))
    await admin.post(`/v1/policies/${hash}/activate`)
    const add = async (id, kind) => faults.client((await admin.post('/v1/principals', { id, kind, roles: [id] })).key)
    const [clerk, boss, bank] = [await add('clerk', 'agent'), await add('boss', 'human'), await add('bank', 'service')]
    return {
      ...faults,
      root,
      admin,
      clerk,
      boss,
      bank,
      archived: () => faults.archived(admin),
      /** Activates the policy as `change` leaves its streams, and halts the open runs. */
      async activate(change) {
        const policy = paymentsPolicy(faults.upstream, stream)
        change(policy.streams)
        const { hash } = await admin.post('/v1/policies', policy)
        await admin.post(`/v1/policies/${hash}/activate`, { halt_open_runs: true })
      },
      open: async () => `/v1/runs/${(await clerk.post('/v1/runs', { stream: 'pay' })).id}`,
      pay: (run, id, amount, action = 'pay') => clerk.post(`${run}/steps`, { action, args: { id, amount } }),
    }
  }

  return { guard, faultsFor, tenant }
}

export const rulesOf = (step) => step.reasons.map(({ rule }) => rule)

/** The end of a run waits for the log to be sealed. */
export const seal = async (t) => t.boss.post(`${await t.open()}/halt`)
