import { exportJWK, generateKeyPair } from 'jose'
import { randomHex } from '../../src/base/hash'
import type { Guard } from '../support/guard'
import { at, GRANT, LARGE, LOOK, PAY, perform, policyWith, propose, SMALL, treasury } from './treasury'

/** A request that succeeds. */
export interface Call {
  /** The principal who sends it. Default: `admin`. */
  by?: string
  params?: Record<string, string>
  query?: string
  body?: unknown
  /** Another valid body, for a route that takes one. */
  other?: unknown
}

const KEYS = {
  memory: {},
  done: [{ id: 'paid', action: 'pay' }],
  contracts: {
    confirmed: { ...LOOK, require: [{ id: 'sure', that: 'false', else: 'confirm' }] },
    checked: { ...LOOK, verifier: { role: 'app', when: 'before' } },
    pay: { ...PAY, effect: 'reversible', rollback: { action: 'refund', args: 'args' } },
  },
}

const BRAKE = { body: {}, other: { comment: 'Again.' } }

/** A tenant with `mark` in all of its data, and for each operation a way to get it ready for one call. */
export async function tenantWithCalls(guard: Guard, mark: string) {
  const tenant = await treasury(guard, { ...KEYS, description: mark })
  const { admin, app, clerk, dana, bank, open } = tenant
  const unique = () => `${mark}${randomHex(4)}`
  const jwks = { keys: [await exportJWK((await generateKeyPair('ES256')).publicKey)] }
  const newIssuer = () => ({ issuer: mark, audience: unique(), algorithms: ['ES256'], jwks, subjects: {} })
  const newPolicy = () => policyWith({ ...KEYS, description: unique() })
  const newPrincipal = () => admin.post('/v1/principals', { id: unique(), kind: 'agent' })
  const secret = { value: 'value', origin: 'https://bank.example.com' }
  const grant = { ...GRANT, purpose: mark }

  const onRun = async (by: string, bodies = {}, run?) => ({
    by,
    params: { run: (run ?? (await open())).id },
    ...bodies,
  })
  const onStep = (by: string, { run, id }, bodies = {}) => ({ by, params: { run, step: id }, ...bodies })
  const onPrincipal = async (bodies = {}) => ({ params: { id: (await newPrincipal()).id }, ...bodies })
  const onKey = async (bodies = {}) => ({ params: { id: (await newPrincipal()).key_id }, ...bodies })
  const step = async (action: string, args: object) => propose(clerk, await open(), action, { ...args, mark })
  async function completed() {
    const run = await open()
    await perform(bank, await propose(clerk, run, 'pay', { ...SMALL, mark }))
    await clerk.post(at(run, 'complete'), { plan: ['pay'], lesson: mark })
    return run
  }

  const second = await tenant.hire('second', 'human', 'admin')
  /** Leaves `second_human` on, so it is for the last calls. */
  async function onChange(bodies = {}) {
    await admin.patch('/v1/tenant', { second_human: true })
    const { body } = await second.try('POST', '/v1/principals', { id: unique(), kind: 'human' })
    return { params: { id: body.change }, ...bodies }
  }

  const pending = await step('pay', LARGE)
  const ended = await completed()
  await dana.post('/v1/grants', grant)
  await admin.post('/v1/issuers', newIssuer())
  await admin.put(`/v1/secrets/${mark}`, secret)

  /** For a `GET`, which needs only names of things that exist. */
  const read = (path: string): Call => ({
    by: path === '/v1/tenants' ? 'root' : 'admin',
    params: {
      run: path.includes('proof') ? ended.id : pending.run,
      step: pending.id,
      hash: tenant.run.policy,
      log: 'treasury.0',
      id: mark,
    },
  })
  await tenant.hire(mark, 'agent')

  const writes: Record<string, () => Call | Promise<Call>> = {
    createTenant: () => ({ by: 'root', body: { id: unique() }, other: { id: unique() } }),
    stopAnyTenant: async () => ({ by: 'root', params: { id: (await guard.tenant()).id }, ...BRAKE }),
    appointAdmin: async () => ({
      by: 'root',
      params: { id: (await guard.tenant()).id },
      body: { id: 'a' },
      other: { id: 'b' },
    }),
    async deleteTenant() {
      const { id } = await guard.tenant()
      await guard.root.post(`/v1/tenants/${id}/stop`)
      return { by: 'root', params: { id }, query: '?exported=2' }
    },
    eraseTaggedPayloads: () => ({ query: '?tag=order:1' }),
    updateTenant: () => ({ body: { second_human: false } }),
    stopTenant: () => BRAKE,
    startTenant: () => BRAKE,
    storeSecret: () => ({ params: { name: 'shared-name' }, body: secret }),
    removeSecret: () => ({ params: { name: mark } }),

    createPrincipal: () => ({ body: { id: 'twin', kind: 'agent' }, other: { id: 'twin', kind: 'human' } }),
    updatePrincipal: () => onPrincipal({ body: { roles: ['clerk'] } }),
    revokePrincipal: () => onPrincipal(),
    suspendPrincipal: () => onPrincipal(BRAKE),
    restorePrincipal: () => onPrincipal(BRAKE),
    createKey: () => onPrincipal({ body: {}, other: { ttl: '1h' } }),
    rotateKey: () => onKey({ body: {}, other: { grace: '1h' } }),
    revokeKey: () => onKey(),
    linkSlack: () => ({ body: { user: 'U001' }, other: { user: 'U002' } }),
    trustIssuer: () => ({ body: newIssuer(), other: newIssuer() }),
    removeIssuer: async () => ({ params: { id: (await admin.post('/v1/issuers', newIssuer())).id } }),

    submitPolicy: () => ({ body: newPolicy(), other: newPolicy() }),
    async activatePolicy() {
      const { hash } = await admin.post('/v1/policies', newPolicy())
      return { params: { hash }, body: {}, other: { halt_open_runs: true } }
    },
    issueGrant: () => ({ by: 'dana', body: GRANT, other: grant }),
    revokeGrant: async () => ({ by: 'dana', params: { id: (await dana.post('/v1/grants', grant)).id } }),

    openRun: () => ({ by: 'app', body: { stream: 'treasury' }, other: { stream: 'treasury', input: 1 } }),
    noteEvent: () => onRun('clerk', { body: { type: 'note' }, other: { type: 'file_change' } }),
    completeRun: () => onRun('clerk', { body: {}, other: { output: 1 } }),
    pauseRun: () => onRun('dana', BRAKE),
    resumeRun: async () => onRun('dana', BRAKE, await dana.post(at(await open(), 'pause'))),
    haltRun: () => onRun('dana', BRAKE),
    eraseRunPayloads: async () => onRun('admin', {}, await app.post(at(await open(), 'halt'))),
    reviewLesson: async () =>
      onRun('dana', { body: { decision: 'approve' }, other: { decision: 'reject' } }, await completed()),
    withdrawLesson: async () => onRun('admin', {}, await completed()),

    proposeStep: () => onRun('clerk', { body: { action: 'look' }, other: { action: 'pay' } }),
    submitBatch: () =>
      onRun('clerk', {
        body: { calls: [{ action: 'look' }] },
        other: { calls: [{ action: 'look' }, { action: 'look' }] },
      }),
    answerApproval: async () =>
      onStep('dana', await step('pay', LARGE), {
        body: { decision: 'edit', args: SMALL },
        other: { decision: 'reject' },
      }),
    answerConfirmation: async () =>
      onStep('app', await step('confirmed', {}), { body: { decision: 'confirm' }, other: { decision: 'decline' } }),
    async answerVerification() {
      const checked = await step('checked', {})
      const body = { decision: 'agree', contract: checked.contract }
      return onStep('app', checked, { body, other: { ...body, decision: 'refuse' } })
    },
    claimStep: async () => onStep('bank', await step('pay', SMALL), { body: {} }),
    reportResult: async () => onStep('clerk', await step('look', {}), { body: { result: 1 }, other: { error: 'No.' } }),
    cancelStep: async () => onStep('clerk', await step('pay', LARGE), BRAKE),
    async resolveStep() {
      const running = await step('note', {})
      await app.post(at({ id: running.run }, 'halt'))
      return onStep('dana', running, { body: { outcome: 'failed' }, other: { outcome: 'verified' } })
    },
    rollBackStep: async () => onStep('dana', await perform(bank, await step('pay', SMALL)), BRAKE),

    approveChange: () => onChange({ body: {} }),
    rejectChange: () => onChange(),
  }
  return { ...tenant, root: guard.root, nobody: await tenant.hire('nobody', 'agent'), read, writes }
}
