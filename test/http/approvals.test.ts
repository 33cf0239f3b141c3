import { createHmac } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { eventually, useGuard } from '../support/guard'
import { upstream } from '../support/upstream'
import {
  approve,
  at,
  LARGE,
  LOOK,
  listAll,
  outcome,
  PAY,
  perform,
  propose,
  race,
  SMALL,
  stateOf,
  streamWith,
  tally,
  treasury,
} from './treasury'

const guard = useGuard()

const APPROVE = { decision: 'approve' }
const TWO_PEOPLE = { approvers: { role: 'controller', quorum: 2 } }
const budgetOf = (max: number, orElse = 'deny') => ({
  budgets: [{ id: 'daily', actions: ['pay'], sum: 'args.amount', max, per: 'stream', window: '24h', else: orElse }],
})

describe('an approval', () => {
  test('covers the exact args that run', async () => {
    const { clerk, dana, bank, run } = await treasury(guard)
    const args = { ...LARGE, memo: ' <b>e\u0301</b>\r\n', lines: [{ share: 0.1, payee: null }], constructor: 'x' }
    const step = await propose(clerk, run, 'pay', args, { justification: 'It is due.' })
    const [shown] = await listAll(dana, '/v1/inbox')
    expect(shown.step).toMatchObject({ id: step.id, resource: 'invoice/7', justification: 'It is due.' })
    expect(shown.step.args).toEqual(args)

    const other = { ...args, amount: 9000 }
    expect(await outcome(dana, 'POST', at(step, 'approval'), { ...APPROVE, args: other })).toBe('422 invalid')
    await approve(dana, step)
    expect(stateOf(await propose(clerk, run, 'pay', other))).toBe('pending small')
    expect(await outcome(bank, 'POST', at(step, 'claim'), { args: other })).toBe('422 invalid')
    expect((await bank.post(at(step, 'claim'))).args).toEqual(args)

    const receipts = (await listAll(dana, at(run, 'receipts'))).filter((receipt) => receipt.step === step.id)
    expect(new Set(receipts.map(({ args_hash }) => args_hash)).size).toBe(1)
    expect(receipts.at(-1)).toMatchObject({ type: 'step.claimed', approved_by: ['dana'] })
  })

  test('is used once', async () => {
    const { clerk, dana, eli, bank, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', LARGE)
    const answers = await race(6, (n) => outcome(n % 2 ? dana : eli, 'POST', at(step, 'approval'), APPROVE))
    expect(tally(answers)).toEqual({ 200: 1, '409 wrong-status': 5 })
    await perform(bank, step)
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 wrong-status')
    expect(stateOf(await propose(clerk, run, 'pay', LARGE))).toBe('pending small')
  })

  test('by one person counts once in a quorum, whatever keys they hold', async () => {
    const { admin, clerk, dana, eli, run } = await treasury(guard, TWO_PEOPLE)
    const danaAgain = guard.client((await admin.post('/v1/principals/dana/keys')).key)
    const step = await propose(clerk, run, 'pay', LARGE)
    const answers = await race(6, (n) => outcome(n % 2 ? dana : danaAgain, 'POST', at(step, 'approval'), APPROVE))
    expect(tally(answers)).toEqual({ 200: 1, '409 already-approved': 5 })
    expect(await clerk.get(at(step))).toMatchObject({ status: 'pending', quorum: 2, approved_by: ['dana'] })
    expect(await listAll(dana, '/v1/inbox')).toEqual([])
    expect(await approve(eli, step)).toMatchObject({ status: 'allowed', approved_by: ['dana', 'eli'] })
  })

  test('comes only from a human approver who cannot propose in the run', async () => {
    const { admin, app, clerk, bank, hire, open } = await treasury(guard)
    const robots = [await hire('bot', 'agent', 'controller'), await hire('job', 'service', 'controller')]
    const insider = await hire('both', 'human', 'controller', 'clerk')
    const step = await propose(clerk, await open({ participants: ['clerk', 'both'] }), 'pay', LARGE)
    for (const other of [admin, app, clerk, bank, ...robots]) {
      expect(await outcome(other, 'POST', at(step, 'approval'), APPROVE)).toBe('403 forbidden')
    }
    expect(await outcome(insider, 'POST', at(step, 'approval'), APPROVE)).toBe('403 separation')
    expect(await listAll(insider, '/v1/inbox')).toEqual([])
  })

  test('given late does not skip a budget that has filled', async () => {
    const { clerk, dana, open, run } = await treasury(guard, budgetOf(3000))
    const step = await propose(clerk, run, 'pay', LARGE)
    await propose(clerk, await open(), 'pay', { id: '8', amount: 1000 })
    expect(stateOf(await approve(dana, step))).toBe('denied small daily')
  })

  test('given late does not skip a revocation', async () => {
    const { admin, clerk, dana, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', LARGE)
    await admin.delete('/v1/principals/clerk')
    expect(stateOf(await approve(dana, step))).toBe('denied revoked')
  })

  test('lapses with its approver, and when there is a new reason to ask', async () => {
    const { admin, clerk, dana, eli, bank, run } = await treasury(guard, budgetOf(3000, 'ask'))
    const step = await propose(clerk, run, 'pay', LARGE)
    await approve(dana, step)
    await admin.patch('/v1/principals/dana', { roles: [] })
    expect(await outcome(bank, 'POST', at(step, 'claim'))).toBe('409 no-longer-allowed')
    expect(await clerk.get(at(step))).toMatchObject({ status: 'pending', approved_by: [] })

    await propose(clerk, run, 'pay', { id: '8', amount: 1000 })
    expect(stateOf(await approve(eli, step))).toBe('pending small daily')
    expect(stateOf(await approve(eli, step))).toBe('allowed')
  })
})

describe('a pending step', () => {
  test('is not asked for twice by a retry', async () => {
    const { clerk, dana, run } = await treasury(guard)
    const steps = await race(8, (n) => propose(clerk, run, 'pay', n % 2 ? LARGE : { amount: 2500, id: '7' }))
    expect(new Set(steps.map(({ id }) => id)).size).toBe(1)
    expect(await listAll(dana, '/v1/inbox')).toHaveLength(1)
  })

  test('is rejected with a comment that the agent reads', async () => {
    const { clerk, dana, eli, run } = await treasury(guard, TWO_PEOPLE)
    const step = await propose(clerk, run, 'pay', LARGE)
    await approve(eli, step)
    await dana.post(at(step, 'approval'), { decision: 'reject', comment: 'Ask for a credit note.' })
    expect(await clerk.get(at(step))).toMatchObject({
      verdict: 'deny',
      status: 'denied',
      reasons: [{ rule: 'rejected', message: expect.stringContaining('Ask for a credit note.') }],
    })
  })

  test("is edited into a new step, checked in full, with the editor's approval alone", async () => {
    const { clerk, dana, eli, bank, run } = await treasury(guard, { ...TWO_PEOPLE, ...budgetOf(3000) })
    const edit = (step, amount: number) =>
      dana.post(at(step, 'approval'), { decision: 'edit', args: { id: '7', amount } })
    const step = await propose(clerk, run, 'pay', LARGE)
    await approve(eli, step)
    const refused = await dana.try('POST', at(step, 'approval'), { decision: 'edit', args: { id: '7', amount: 4000 } })
    expect(refused.body).toMatchObject({ code: 'edit-denied', reasons: [{ rule: 'small' }, { rule: 'daily' }] })
    expect(await clerk.get(at(step))).toMatchObject({ status: 'pending', approved_by: ['eli'] })
    const edited = await edit(step, 2000)
    expect(edited).toMatchObject({ status: 'pending', proposer: 'clerk', approved_by: ['dana'], replaces: step.id })
    expect(await clerk.get(at(step))).toMatchObject({ status: 'cancelled', replaced_by: edited.id })
    await approve(eli, edited)
    expect((await bank.post(at(edited, 'claim'))).args).toEqual({ id: '7', amount: 2000 })
  })

  test('can be answered by halting the run', async () => {
    const { clerk, dana, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', LARGE)
    expect(stateOf(await dana.post(at(step, 'approval'), { decision: 'halt' }))).toBe('denied rejected')
    expect(await clerk.get(at(run))).toMatchObject({ status: 'halted' })
  })

  test('is cancelled by its proposer, and by no other agent', async () => {
    const { clerk, helper, dana, run } = await treasury(guard)
    const step = await propose(clerk, run, 'pay', LARGE)
    expect(await outcome(helper, 'POST', at(step, 'cancel'))).toBe('403 forbidden')
    expect(await clerk.post(at(step, 'cancel'))).toMatchObject({ status: 'cancelled', verdict: 'deny' })
    expect(await outcome(dana, 'POST', at(step, 'approval'), APPROVE)).toBe('409 wrong-status')
  })

  test('expires, which wakes whoever waits on it', async () => {
    const { clerk, dana, run } = await treasury(guard, { approvers: { role: 'controller', ttl: '1s' } })
    const step = await propose(clerk, run, 'pay', LARGE)
    expect(stateOf(await clerk.get(`${at(step)}?wait=60&status=pending`))).toBe('expired timeout')
    expect(await outcome(dana, 'POST', at(step, 'approval'), APPROVE)).toBe('409 wrong-status')
    expect(await listAll(dana, '/v1/inbox')).toEqual([])
  })

  test('holds a waiting reader until it is answered, and must then be claimed', async () => {
    const { clerk, dana, run } = await treasury(guard, { contracts: { look: { ...LOOK, ask: true } } })
    const step = await propose(clerk, run, 'look')
    const waiting = clerk.get(`${at(step)}?wait=60&status=pending`)
    expect(stateOf(await clerk.get(`${at(step)}?wait=0.2&status=pending`))).toBe('pending ask')
    await approve(dana, step)
    expect(stateOf(await waiting)).toBe('allowed')
    expect(await outcome(clerk, 'POST', at(step, 'result'), { result: 1 })).toBe('409 wrong-status')
    expect(await perform(clerk, step)).toMatchObject({ status: 'verified', evidence: 'soft' })
  })
})

test("the inbox lists each caller's own work across streams", async () => {
  const payroll = streamWith({ contracts: { pay: { ...PAY, verifier: { role: 'app', when: 'before' } } } })
  const { app, clerk, dana, bank, open, run } = await treasury(guard, {}, { payroll })
  const other = await open({ stream: 'payroll' })
  const pending = await propose(clerk, run, 'pay', LARGE)
  const allowed = await propose(clerk, run, 'pay', SMALL)
  const verifying = await propose(clerk, other, 'pay', SMALL)
  await dana.post(at(other, 'pause'))

  const inbox = async (client, query = '') =>
    (await listAll(client, `/v1/inbox?limit=1${query}`)).map(({ kind, id }) => [kind, id]).sort()
  expect(await inbox(dana)).toEqual([
    ['approve', pending.id],
    ['escalation', other.id],
  ])
  expect(await inbox(dana, '&stream=payroll')).toEqual([['escalation', other.id]])
  expect(await inbox(dana, '&kind=approve')).toEqual([['approve', pending.id]])
  expect(await inbox(bank)).toEqual([['claim', allowed.id]])
  expect(await inbox(app)).toEqual([['verify', verifying.id]])
  expect(await inbox(clerk)).toEqual([])
})

const SIGNING_KEY = Buffer.from('thirty-two bytes to sign webhooks')

async function notifying(answer?) {
  const receiver = await upstream(answer)
  const tenant = await treasury(guard, { notify: { url: `${receiver.url}/hooks`, secret: 'hooks' } })
  await tenant.admin.put('/v1/secrets/hooks', {
    value: `whsec_${SIGNING_KEY.toString('base64')}`,
    origin: receiver.url,
  })
  return { ...tenant, requests: receiver.requests }
}

describe('webhooks', () => {
  test('tell of asks, missing grants, escalations and endings, signed and with no payload', async () => {
    const { clerk, dana, run, requests } = await notifying()
    const args = { id: 'PRIVATE', amount: 2500 }
    const step = await propose(clerk, run, 'pay', args)
    await propose(clerk, run, 'pay', args)
    await propose(clerk, run, 'refund', args)
    await propose(clerk, run, 'look', args, { contract: 'sha256:other' })
    await dana.post(at(run, 'halt'))

    const events = () => requests.map(({ body }) => JSON.parse(body))
    await eventually(() =>
      expect(tally(events().map(({ type }) => type))).toEqual({
        'step.pending': 1,
        'grant.needed': 1,
        'run.escalated': 1,
        'run.ended': 1,
      }),
    )
    expect(events().find(({ type }) => type === 'step.pending').data).toMatchObject({
      run: run.id,
      step: step.id,
      rules: ['small'],
      link: `${guard.url}/console/runs/${run.id}/steps/${step.id}`,
    })
    for (const { headers, body } of requests) {
      const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`
      expect(headers['webhook-signature']).toBe(
        `v1,${createHmac('sha256', SIGNING_KEY).update(signed).digest('base64')}`,
      )
      expect(body).not.toContain('PRIVATE')
    }
  })

  test('are retried under one id', async () => {
    const statuses = [500, 200]
    const { clerk, run, requests } = await notifying(() => new Response('', { status: statuses.shift() }))
    await propose(clerk, run, 'pay', LARGE)
    await eventually(() => requests.length === 2)
    expect(requests[1].headers['webhook-id']).toBe(requests[0].headers['webhook-id'])
    expect(requests[1].body).toBe(requests[0].body)
  })
})

test('pending approvals, and webhooks not yet accepted, survive a restart', async () => {
  let restarted = false
  const { clerk, dana, bank, run, requests } = await notifying(() => (restarted ? {} : undefined))
  const step = await propose(clerk, run, 'pay', LARGE)
  await eventually(() => requests.length > 0)
  await guard.restart()
  restarted = true

  await eventually(() => requests.length > 1)
  expect(await listAll(dana, '/v1/inbox')).toMatchObject([{ kind: 'approve', step: { id: step.id, args: LARGE } }])
  expect((await propose(clerk, run, 'pay', LARGE)).id).toBe(step.id)
  await approve(dana, step)
  expect(stateOf(await perform(bank, step))).toBe('verified')
})
