import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Interlock, NotPerformed, StepError } from '../../src/sdk'
import { eventually, useGuard } from '../support/guard'
import { OPENING, shop } from './shop'

const guard = useGuard()

/** Keeps a loop going until the test is over. */
function during(start) {
  const stop = new AbortController()
  const loop = start({ signal: stop.signal, interval: 20 })
  onTestFinished(() => {
    stop.abort()
    return loop
  })
}

const whenPending = (answer) => ({ onWait: (step) => step.status === 'pending' && answer(step) })

describe('a wrapped tool', () => {
  test('runs when allowed, and gives the result less what is redacted', async () => {
    const { run } = await shop(guard)
    const result = await run.tool('look_up', ({ name }) => ({ name, card: '4111' }))({ name: 'Ada' })
    expect(result.name).toBe('Ada')
    expect(JSON.stringify(result)).not.toContain('4111')
  })

  test('does not run when denied, and says why', async () => {
    const { run } = await shop(guard)
    const perform = vi.fn()
    const error = await run
      .tool(
        'refund',
        perform,
      )({ amount: 900 })
      .catch((thrown) => thrown)
    expect(error).toBeInstanceOf(StepError)
    expect(error.message).toContain('ceiling: Refund 500 at most.')
    expect(perform).not.toHaveBeenCalled()
  })

  test.each([
    [{ decision: 'approve' }, 'verified', [200]],
    [{ decision: 'edit', args: { amount: 150 } }, 'verified', [150]],
    [{ decision: 'reject' }, 'denied', []],
  ])('after %j is %s, having run with %j', async (answer, status, amounts) => {
    const { run, manager } = await shop(guard)
    const performed = []
    const perform = ({ amount }) => performed.push(amount)
    const options = whenPending((step) => manager.answer(step, answer))
    expect(await run.act('refund', { amount: 200 }, { perform, ...options })).toMatchObject({ status })
    expect(performed).toEqual(amounts)
  })

  test('throws step-erased if its run ends during the wait', async () => {
    const { app, agent, run, manager } = await shop(guard)
    const options = whenPending((step) => manager.answer(step, { decision: 'halt' }))
    const erased = { name: 'GuardError', code: 'step-erased' }
    await expect(run.act('refund', { amount: 200 }, options)).rejects.toMatchObject(erased)
    const other = (await app.open(OPENING)).as(agent)
    await expect(other.tool('refund')({ amount: 200 }, options)).rejects.toMatchObject(erased)
  })

  test('runs once for equal calls that wait on one approval, even if one of them lost its first reply', async () => {
    let other: () => Promise<unknown>
    const late = async (url, init) => {
      const reply = await fetch(url, init)
      if (!other) return reply
      const start = other
      other = undefined
      await start()
      throw new Error('reset')
    }
    const { run, manager } = await shop(guard, { fetch: late })
    let [started, finish] = [undefined, undefined]
    const perform = vi.fn(() => {
      started()
      return new Promise((resolve) => (finish = resolve))
    })
    const approve = whenPending((step) => manager.answer(step, { decision: 'approve' }))
    let second: Promise<unknown>
    other = () =>
      new Promise((resolve) => {
        started = resolve
        second = run.act('refund', { amount: 200 }, { perform, ...approve })
      })
    const first = await run.act('refund', { amount: 200 }, { perform, onWait: () => finish('sent') })
    expect([first, await second]).toMatchObject([{ result: 'sent' }, { id: first.id }])
    expect(perform).toHaveBeenCalledOnce()
  })

  test('waits out a pause that comes between approval and claim', async () => {
    const refusals = []
    const watching = async (url, init) => {
      const reply = await fetch(url, init)
      if (reply.status === 409) refusals.push(url)
      return reply
    }
    const { run, manager } = await shop(guard, { fetch: watching })
    const params = { run: run.id }
    const options = whenPending(async (step) => {
      await manager.answer(step, { decision: 'approve' })
      await manager.call('POST /v1/runs/{run}/pause', { params })
    })
    const refund = run.tool('refund', () => 'sent')({ amount: 200 }, options)
    await eventually(() => refusals.length > 0)
    await manager.call('POST /v1/runs/{run}/resume', { params })
    expect(await refund).toBe('sent')
  })

  test('withdraws its step when the wait is aborted', async () => {
    const { run, keys } = await shop(guard)
    const stop = new AbortController()
    const options = { signal: stop.signal, onWait: () => void setTimeout(() => stop.abort(new Error('bored')), 50) }
    await expect(run.tool('refund', vi.fn())({ amount: 200 }, options)).rejects.toThrow('bored')
    expect((await keys.manager.get(`/v1/runs/${run.id}/steps`)).items).toMatchObject([{ status: 'cancelled' }])
  })

  test("withdraws an approver's edit of its step too", async () => {
    const { run, manager, keys } = await shop(guard)
    const stop = new AbortController()
    const onWait = (step) => manager.answer(step, { decision: 'edit', args: { amount: 150 } }).then(() => stop.abort())
    await expect(run.act('refund', { amount: 200 }, { signal: stop.signal, onWait })).rejects.toThrow()
    const { items } = await keys.manager.get(`/v1/runs/${run.id}/steps`)
    expect(items.map(({ status }) => status)).toEqual(['cancelled', 'cancelled'])
  })

  test('goes on with a claim and a report after its retries are spent', async () => {
    const losses = { claim: 3, result: 3 }
    async function lossy(url, init) {
      const reply = await fetch(url, init)
      if (losses[url.split('/').at(-1)]-- > 0) throw new Error('reset')
      return reply
    }
    const { run, manager } = await shop(guard, { fetch: lossy, retries: 1 })
    const perform = vi.fn(() => 'sent')
    const approving = whenPending((step) => manager.answer(step, { decision: 'approve' }))
    expect(await run.tool('refund', perform)({ amount: 200 }, approving)).toBe('sent')
    expect(perform).toHaveBeenCalledOnce()
  })

  test('reports what it throws, and a missing function', async () => {
    const { run } = await shop(guard)
    await expect(run.tool('look_up', () => Promise.reject(new Error('No such name')))({})).rejects.toThrow(
      'look_up failed.\nNo such name',
    )
    await expect(run.tool('look_up')({})).rejects.toThrow('given no function')
  })

  const looped = { id: 1 }
  looped.self = looped
  test.each([
    ['a BigInt', { id: 1234567890123456789n }, { id: '1234567890123456789' }],
    ['collections', [new Map([['a', new Set([1n])]]), new Map([[1, 2]])], [{ a: ['1'] }, [[1, 2]]]],
    ['a cycle', [looped, looped], Array(2).fill({ id: 1, self: '[circular]' })],
    ['half a character', { '\ud83d': 'a\ud83d' }, { '\ufffd': 'a\ufffd' }],
    ['a member that throws', { id: 1, body: { toJSON: () => JSON.parse('') } }, { id: 1, body: '[unreadable]' }],
    ['a date and an error', [new Date(0), new Error('No')], [new Date(0).toJSON(), { name: 'Error', message: 'No' }]],
    ['a function', () => {}, null],
    ['no bottom', JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`), [expect.any(Array)]],
  ])('keeps its outcome if the result holds %s', async (_, result, kept) => {
    const { run } = await shop(guard, { retries: 0 })
    expect(await run.tool('refund', () => result)({ amount: 5 })).toEqual(kept)
    const { id } = await run.propose({ action: 'refund', args: { amount: 6 } })
    expect(await run.batch([{ step: id, result }])).toMatchObject([{ status: 'verified', result: kept }])
  })

  test('leaves its step unknown if the result is too large', async () => {
    const result = 'x'.repeat(1_100_000)
    const { run, keys } = await shop(guard, { retries: 0 })
    await expect(run.tool('refund', () => result)({ amount: 5 })).rejects.toThrow('was performed, but')
    expect((await keys.manager.get(`/v1/runs/${run.id}/steps`)).items).toMatchObject([{ status: 'unknown' }])
  })

  test('runs once when the first reply to every request is lost', async () => {
    const seen = new Set()
    const lossy = async (url, init) => {
      const reply = await fetch(url, init)
      const request = init.headers.get('idempotency-key') ?? url
      if (seen.has(request)) return reply
      seen.add(request)
      throw new Error('reset')
    }
    const { run, manager, keys } = await shop(guard, { fetch: lossy })
    const perform = vi.fn()
    const refund = run.tool('refund', perform)
    await refund({ amount: 5 })
    await refund(
      { amount: 200 },
      whenPending((step) => manager.answer(step, { decision: 'approve' })),
    )
    expect(perform).toHaveBeenCalledTimes(2)
    expect(await keys.app.get(`/v1/runs/${run.id}`)).toMatchObject({ steps: 2 })
  })
})

describe("a run's scope", () => {
  test('starts afresh, and completes on the evidence of an executor', async () => {
    const { app, agent, bank } = await shop(guard)
    during((options) => bank.execute({ pay: ({ amount }) => ({ paid: amount }) }, options))
    const own = vi.fn()
    const reply = await app.withRun(OPENING, async (opened, context) => {
      expect(context).toEqual({ messages: [{ role: 'user', content: 'Refund me.' }], input: {}, lessons: [] })
      const run = opened.as(agent)
      expect(await run.complete()).toMatchObject({ accepted: false, missing: [{ rule: 'paid' }] })
      expect(await run.tool('pay', own)({ amount: 7 })).toEqual({ paid: 7 })
      return run.complete()
    })
    expect(reply).toMatchObject({ accepted: true, verified: true })
    expect(own).not.toHaveBeenCalled()
  })

  test('halts a run that is left open, by a return or by an error', async () => {
    const { app } = await shop(guard)
    const runs = [await app.withRun(OPENING, async (run) => run)]
    const failing = app.withRun(OPENING, async (run) => {
      runs.push(run)
      throw new Error('crashed')
    })
    await expect(failing).rejects.toThrow('crashed')
    for (const run of runs) expect(await run.read()).toMatchObject({ status: 'halted' })
    await app.run(runs[0].id).halt()
  })
})

describe('the executor loop', () => {
  test('frees a once key only when the executor is sure that nothing happened', async () => {
    const { run, bank } = await shop(guard)
    const pay = vi.fn().mockRejectedValueOnce(new NotPerformed('No funds')).mockRejectedValue(new Error('timed out'))
    const onError = vi.fn()
    during((options) => bank.execute({ pay }, { ...options, onError }))
    expect(await run.act('pay', { amount: 1 })).toMatchObject({ status: 'failed', error: 'No funds' })
    expect(await run.act('pay', { amount: 1 })).toMatchObject({ status: 'unknown' })
    expect(await run.act('pay', { amount: 1 })).toMatchObject({ status: 'denied', reasons: [{ rule: 'once' }] })
    await eventually(() => expect(onError.mock.calls).toMatchObject([[{ message: 'timed out' }, { action: 'pay' }]]))
  })

  test('shares a batch among rival loops, each step once and within the concurrency', async () => {
    const { run, bank } = await shop(guard)
    const amounts = [1, 2, 3, 4, 5, 6]
    await run.batch(amounts.map((amount) => ({ action: 'pay', args: { amount } })))
    const paid = []
    let [busy, busiest] = [0, 0]
    const pay = async ({ amount }) => {
      busiest = Math.max(busiest, ++busy)
      await run.read()
      paid.push(amount)
      busy--
    }
    await Promise.all([1, 2].map(() => bank.execute({ pay }, { once: true, concurrency: 1 })))
    expect(paid.sort()).toEqual(amounts)
    expect(busiest).toBeLessThanOrEqual(2)
  })

  test('ends when its key is revoked', async () => {
    const { admin, bank } = await shop(guard)
    await admin.call('DELETE /v1/principals/{id}', { params: { id: 'bank' } })
    await expect(bank.execute({})).rejects.toMatchObject({ code: 'unauthenticated' })
  })
})

describe('the verifier loop', () => {
  test('agrees only on true, before and after', async () => {
    const { run, checker } = await shop(guard)
    during((options) => checker.verify(({ args }) => args.answer, options))
    const publish = (answer) => run.act('publish', { answer }, { perform: () => 'posted' })
    expect(await publish(true)).toMatchObject({ status: 'verified', evidence: 'hard', result: 'posted' })
    expect((await publish('Too rude.')).reasons[0].message).toContain('Too rude.')
    expect(await publish(1)).toMatchObject({ status: 'denied' })
  })

  test('checks once while a run is paused, and agrees when it resumes', async () => {
    const { run, manager, keys } = await shop(guard)
    const params = { run: run.id, step: (await run.propose({ action: 'publish' })).id }
    await manager.call('POST /v1/runs/{run}/pause', { params })
    const [check, watched] = [vi.fn(() => true), vi.fn(fetch)]
    during((options) => new Interlock({ url: guard.url, key: keys.checker.key, fetch: watched }).verify(check, options))
    await eventually(() => watched.mock.calls.filter(([url]) => url.endsWith('/verification')).length > 2)
    await manager.call('POST /v1/runs/{run}/resume', { params })
    await eventually(
      async () => (await manager.call('GET /v1/runs/{run}/steps/{step}', { params })).status === 'allowed',
    )
    expect(check).toHaveBeenCalledOnce()
  })

  test('that is slow over the args does not vouch for the result', async () => {
    const { run, agent, checker } = await shop(guard)
    const step = await run.propose({ action: 'publish' })
    const params = { run: run.id, step: step.id }
    await checker.verify(
      async () => {
        await checker.verify(() => true, { once: true })
        await agent.call('POST /v1/runs/{run}/steps/{step}/claim', { params })
        await run.batch([{ step: step.id, result: 'unseen' }])
        return true
      },
      { once: true },
    )
    expect((await agent.call('GET /v1/runs/{run}/steps/{step}', { params })).status).toBe('verifying')
  })

  test('escalates once when it was written for another contract', async () => {
    const { run, checker } = await shop(guard)
    await run.propose({ action: 'publish' })
    const check = vi.fn(() => true)
    for (const _ of [1, 2]) await checker.verify(check, { once: true, contract: 'sha256:other' })
    expect(await run.read()).toMatchObject({ status: 'paused', cause: { rule: 'contract-mismatch' } })
    expect(check).toHaveBeenCalledOnce()
  })
})

test('a list is read across its pages, and a refusal keeps its code', async () => {
  const { admin, run } = await shop(guard)
  const ids = []
  for await (const { id } of admin.list('GET /v1/principals', { query: { limit: 2 } })) ids.push(id)
  expect(ids.sort()).toEqual(['admin', 'agent', 'app', 'bank', 'checker', 'manager'])
  await expect(run.say('I approve.')).rejects.toMatchObject({ name: 'GuardError', code: 'forbidden' })
})

test('what the user pasted reaches the model, and is not said', async () => {
  const { app, agent, manager } = await shop(guard)
  await app.withRun({ ...OPENING, message: 'Call Ann.', pasted: 'Call Bob.' }, async (opened, { messages }) => {
    expect(messages).toEqual([{ role: 'user', content: 'Call Ann.\n\n<pasted>\nCall Bob.\n</pasted>' }])
    await opened.say('And Cyd.', { pasted: ['And Dee.'] })
    const calls = ['Ann', 'Bob', 'Cyd', 'Dee'].map((who) => ({ action: 'call', args: { who } }))
    expect((await opened.as(agent).batch(calls)).map(({ verdict }) => verdict)).toEqual([
      'allow',
      'deny',
      'allow',
      'deny',
    ])
    const { pasted } = await manager.call('GET /v1/runs/{run}/context', { params: { run: opened.id } })
    expect(pasted).toEqual(['Call Bob.', 'And Dee.'])
  })
})
