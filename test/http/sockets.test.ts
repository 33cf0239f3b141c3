import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../src/base/limits'
import { Interlock } from '../../src/sdk'
import { eventually, startRecorder, useGuard } from '../support/guard'
import { openSocket } from '../support/socket'

const guard = useGuard({
  wrapper: readFileSync(new URL('../../scripts/bench/metering-worker.js', import.meta.url), 'utf8'),
  variables: { INTERLOCK_SEAL_SECONDS: undefined },
})
const meter = () => guard.client().get('/meter')

const WRITE = { effect: 'irreversible', autonomous: 'A test.', args: { type: 'object' } }
const STREAM = {
  actors: ['clerk'],
  approvers: { role: 'boss' },
  supervisors: ['boss'],
  contracts: {
    look: { effect: 'read' },
    pay: { ...WRITE, once: 'args.id' },
    ask: { ...WRITE, require: [{ id: 'always', that: 'args.fine', else: 'ask' }] },
    wire: { ...WRITE, executor: { role: 'bank' } },
    check: { ...WRITE, executor: { role: 'bank' }, verifier: { role: 'checker', when: 'both' } },
  },
}
const LOOK = { action: 'look', args: {} }
const ASK = { action: 'ask', args: { fine: false } }

async function desk(streams: object = { desk: STREAM }) {
  const t = await guard.tenant(
    { version: 1, roles: ['clerk', 'boss', 'bank', 'checker'], streams },
    { clerk: ['agent', 'clerk'], boss: ['human', 'boss'], bank: ['service', 'bank'], checker: ['service', 'checker'] },
  )
  const open = async (stream = 'desk') => `/v1/runs/${(await t.clerk.post('/v1/runs', { stream })).id}`
  const sdk = ({ key }, url = guard.url) => new Interlock({ url, key })
  return { ...t, open, sdk, socket: (path, who = t.clerk) => openSocket(`${guard.url}${path}/socket`, who) }
}

const outcomes = (items) => items.map((item) => item.code ?? item.status)

describe("a run's socket", () => {
  test('answers frames as batches, under keys that it shares with HTTP', async () => {
    const t = await desk()
    const run = await t.open()
    const socket = await t.socket(run)
    const calls = [
      { action: 'pay', args: { id: 'a' } },
      { action: 'guess', args: {} },
    ]
    const items = await socket.ask(calls, 'one')
    expect(outcomes(items)).toEqual(['running', 'denied'])
    expect(await socket.ask(calls, 'one')).toEqual(items)
    expect(await t.clerk.post(`${run}/batch`, { calls }, { 'idempotency-key': 'one' })).toEqual({ items })
    expect(outcomes(await socket.ask([LOOK], 'one'))).toEqual(['idempotency-mismatch'])
    expect(outcomes(await socket.ask([{ step: items[0].id, result: {} }]))).toEqual(['verified'])
    expect(socket.messages.filter(({ step }) => step)).toEqual([])

    await t.boss.post(`${run}/halt`)
    expect(await socket.closed).toBe('1000 run-ended')
    await expect(t.socket(run)).rejects.toMatchObject({ code: 'run-ended' })
  })

  test('a bad frame fails alone', async () => {
    const t = await desk()
    const socket = await t.socket(await t.open())
    const bad = {
      1: ['{"id":1,"calls":[', 'malformed'],
      2: ['{"id":2,"calls":[{"action":7}]}', 'invalid'],
      3: ['{"id":3,"calls":[{"action":"look","args":{"n":12345678901234567890}}]}', 'inexact-number'],
      4: [JSON.stringify({ id: 4, calls: [{ ...LOOK, args: { text: 'x'.repeat(LIMITS.bodyBytes) } }] }), 'too-large'],
      5: [JSON.stringify({ id: 5, calls: [LOOK], kee: 'a' }), 'invalid'],
      null: [Buffer.from([0xff, 0xfe, 0xfd]), 'malformed'],
    }
    const good = Object.values(bad).map(([text]) => {
      socket.raw(text)
      return socket.ask([LOOK])
    })
    expect(outcomes((await Promise.all(good)).flat())).toEqual(Array(6).fill('running'))
    for (const [id, [, code]] of Object.entries(bad))
      expect(outcomes((await socket.heard((message) => String(message.id) === id)).items)).toEqual([code])
  })

  test('is for members, and is bounded', async () => {
    const upstream = await startRecorder(() => sleep(1500, {}))
    onTestFinished(() => upstream.stop())
    const slow = { effect: 'read', executor: { http: { url: upstream.url } } }
    const t = await desk({ desk: { ...STREAM, contracts: { slow } } })
    const run = await t.open()
    await expect(t.socket(run, t.bank)).rejects.toMatchObject({ code: 'forbidden' })
    await expect(t.socket(run, (await desk()).clerk)).rejects.toMatchObject({ code: 'not-found' })
    await expect(t.socket(run, guard.client('ilk_unknown'))).rejects.toMatchObject({ code: 'unauthenticated' })
    expect((await t.clerk.try('GET', `${run}/socket`)).body.detail).toContain('Upgrade: websocket')

    const sockets = []
    while (sockets.length < LIMITS.sockets) sockets.push(await t.socket(run))
    await expect(t.socket(run)).rejects.toMatchObject({ code: 'rate-limited' })
    await t.socket(run, t.boss)
    sockets.pop().drop()
    await eventually(() => t.socket(run))

    for (let id = 0; id < LIMITS.framesInFlight; id++)
      sockets[0].raw(JSON.stringify({ id, calls: [{ action: 'slow', args: { id } }] }))
    expect(outcomes(await sockets[0].ask([{ action: 'slow', args: {} }]))).toEqual(['rate-limited'])
    await t.boss.post(`${run}/halt`)
  })

  test('holds brakes and revocations as a request does, and pushes, after its object has slept', async () => {
    const acts = {
      revoked: [(t) => t.admin.delete('/v1/principals/clerk'), 'unauthenticated'],
      suspended: [(t) => t.admin.post('/v1/principals/clerk/suspend'), 'denied'],
      stopped: [(t) => t.admin.post('/v1/tenant/stop'), 'denied'],
      demoted: [(t) => t.admin.patch('/v1/principals/clerk', { roles: [] }), 'denied'],
      expired: [() => {}, 'unauthenticated'],
      approved: [
        (t, step) => t.boss.post(`/v1/runs/${step.run}/steps/${step.id}/approval`, { decision: 'approve' }),
        'running',
      ],
    }
    const cases = []
    for (const [name, [act, outcome]] of Object.entries(acts)) {
      const t = await desk()
      const run = await t.open()
      const who = name === 'expired' ? await t.admin.post('/v1/principals/clerk/keys', { ttl: '8s' }) : t.clerk
      const socket = await t.socket(run, who)
      const [step] = await socket.ask([ASK])
      cases.push({ name, act, outcome, t, run, who, socket, step })
    }
    // The runtime puts an object to sleep after ten seconds.
    await sleep(12_000)
    await meter()
    for (const { name, act, outcome, t, run, who, socket, step } of cases) {
      await act(t, step)
      const { body } = await guard.client(who.key).try('POST', `${run}/steps`, LOOK)
      expect([name, outcomes([body, ...(await socket.ask([LOOK]))])]).toEqual([name, [outcome, outcome]])
      if (outcome === 'unauthenticated') expect(await socket.closed).toBe('1008 unauthenticated')
      const pushed = socket.messages.flatMap(({ step }) => step?.status ?? [])
      expect(pushed).toEqual(name === 'approved' ? ['allowed'] : [])
    }
    expect((await meter()).wakings).toBeGreaterThanOrEqual(cases.length * 2 - 2)
  })
})

/** Passes bytes to the guard, until `cut` says of a chunk from the guard that the line should drop instead. */
async function startProxy(cut: (fromGuard: string, request: string) => boolean) {
  const lines = new Set()
  const server = createServer((client) => {
    const target = connect(Number(new URL(guard.url).port), '127.0.0.1')
    let request = ''
    client.once('data', (chunk) => (request = String(chunk)))
    client.pipe(target)
    target.on('data', (chunk) => (cut(String(chunk), request) ? client.destroy() : client.write(chunk)))
    for (const [one, other] of [
      [client, target],
      [target, client],
    ])
      lines.add(one.on('error', () => {}).on('close', () => other.destroy()))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => {
    server.close()
    for (const line of lines) line.destroy()
  })
  return `http://127.0.0.1:${server.address().port}`
}

describe('the SDK', () => {
  test("sends a run's steps on its socket, and waits there for an approval", async () => {
    const t = await desk()
    const run = await t.sdk(t.clerk).open({ stream: 'desk' })
    await meter()
    for (let id = 0; id < 10; id++) await run.tool('pay', () => ({}))({ id })
    expect((await meter()).requests).toBe(2)
    await expect(run.propose({ action: 7 })).rejects.toThrow('body.action')

    const asking = run.act('ask', ASK.args, { perform: () => 'done' })
    const { step } = await eventually(async () => (await t.boss.get('/v1/inbox')).items[0] ?? false)
    await sleep(200)
    await meter()
    await sleep(500)
    await t.boss.post(`/v1/runs/${run.id}/steps/${step.id}/approval`, { decision: 'approve' })
    expect(await asking).toMatchObject({ status: 'verified', result: 'done' })
    // The approval and the claim.
    expect((await meter()).requests).toBe(2)

    const abandoned = run.act(
      'ask',
      { fine: false, again: true },
      { onWait: () => void sleep(200).then(() => run.halt()) },
    )
    await expect(abandoned).rejects.toMatchObject({ code: 'step-erased' })
  })

  test('two calls that share a step both hear how it ends', async () => {
    const t = await desk()
    const run = await t.sdk(t.clerk).open({ stream: 'desk' })
    await run.tool('look', () => ({}))({})
    const both = [1, 2].map(() => run.act('ask', ASK.args, { perform: () => sleep(1500, 'done') }))
    await sleep(200)
    const [step] = (await t.boss.get('/v1/inbox')).items
    await t.boss.post(`/v1/runs/${run.id}/steps/${step.id}/approval`, { decision: 'approve' })
    expect(await Promise.all(both)).toMatchObject([1, 2].map(() => ({ id: step.id, result: 'done' })))
  })

  test.each([
    ['drops every other answer', 2, /^GET .*socket/],
    ['allows no socket', 1, /upgrade: websocket/i],
  ])('performs each step once through a proxy that %s', async (_, every, isSocket) => {
    const t = await desk()
    let [seen, cuts] = [0, 0]
    const url = await startProxy(
      (chunk, request) =>
        (every === 1 ? chunk.startsWith('HTTP/1.1 101') : chunk.includes('"items"')) &&
        isSocket.test(request) &&
        ++seen % every === 0 &&
        ++cuts > 0,
    )
    const run = await t.sdk(t.clerk, url).open({ stream: 'desk' })
    const paid = []
    for (let id = 0; id < 5; id++) await run.tool('pay', (args) => paid.push(args.id))({ id })
    expect(paid).toEqual([0, 1, 2, 3, 4])
    expect(outcomes((await t.clerk.get(`/v1/runs/${run.id}/steps`)).items)).toEqual(Array(5).fill('verified'))
    expect(cuts).toBeGreaterThan(0)
  })

  test('executors and verifiers ask nothing while idle, and are pushed their work', async () => {
    const t = await desk()
    const stop = new AbortController()
    const options = { signal: stop.signal, interval: 20 }
    const loops = [
      t.sdk(t.bank).execute({ wire: () => 'sent', check: () => 'sent' }, options),
      t.sdk(t.checker).verify(() => true, options),
    ]
    const run = await t.sdk(t.clerk).open({ stream: 'desk' })
    expect(await run.tool('check')({})).toBe('sent')
    await eventually(async () => {
      await meter()
      await sleep(600)
      return (await meter()).requests === 0
    })

    // A change to the tenant closes their sockets, and work that a pause held back is pushed again.
    stop.abort()
    await Promise.all(loops)
    const held = await run.propose({ action: 'wire', args: {} })
    await t.boss.post(`/v1/runs/${run.id}/pause`)
    const executing = t.sdk(t.bank).execute({ wire: () => 'sent' }, { interval: 20 })
    const refused = expect(executing).rejects.toMatchObject({ code: 'unauthenticated' })
    await sleep(200)
    await t.admin.post('/v1/principals', { id: 'other', kind: 'agent', roles: [] })
    await sleep(200)
    await t.boss.post(`/v1/runs/${run.id}/resume`)
    await eventually(async () => (await t.clerk.get(`/v1/runs/${run.id}/steps/${held.id}`)).status === 'verified')
    await t.admin.delete('/v1/principals/bank')
    await refused
  })
})

describe('growth', () => {
  test('an inbox asks only the logs that have work for its caller', async () => {
    const names = Array.from({ length: 100 }, (_, index) => `s${index}`)
    const { ask, wire } = STREAM.contracts
    const t = await desk(Object.fromEntries(names.map((name) => [name, { ...STREAM, contracts: { ask, wire } }])))
    const runs = []
    for (const name of names) runs.push(await t.open(name))
    for (const run of runs) await t.clerk.post(`${run}/steps`, ASK)
    const step = await t.clerk.post(`${runs[77]}/steps`, { action: 'wire', args: {} })
    await meter()
    expect(await t.bank.get('/v1/inbox')).toMatchObject({ items: [{ id: step.id }], cursor: null })
    expect((await meter()).objectCalls).toBeLessThanOrEqual(3)

    // A page's cursor stays good when its log has no work left.
    const first = await t.boss.get('/v1/inbox?limit=1')
    await t.boss.post(`${runs[1]}/halt`)
    await t.bank.post(`${runs[77]}/steps/${step.id}/claim`)
    await eventually(async () => {
      await meter()
      expect((await t.bank.get('/v1/inbox')).items).toEqual([])
      expect((await meter()).objectCalls).toBe(1)
    })
    const { items } = await t.boss.get(`/v1/inbox?limit=1&cursor=${first.cursor}`)
    expect(items.map(({ stream }) => stream)).toEqual(['s2'])
  }, 120_000)

  test('a refused request is receipted, and leaves the epoch alone', async () => {
    const t = await desk()
    const state = async () => [(await t.admin.get('/v1/tenant')).epoch, (await t.admin.get('/v1/logs')).items[0].size]
    const [epoch, size] = await state()
    for (let count = 0; count < 2; count++) expect((await t.clerk.try('GET', '/v1/principals')).status).toBe(403)
    expect(await state()).toEqual([epoch, size + 2])
    await t.admin.post('/v1/tenant/stop')
    expect(await state()).toEqual([size + 2, size + 3])
  })

  // Last, because it leaves the clock ahead.
  test('after retain, an object keeps only the once keys of a run, which can still be read and proved', async () => {
    const t = await desk({ desk: { ...STREAM, retain: '2d' } })
    const forward = (days) => guard.client().get(`/forward?object=${t.id}/desk.0&by=${days * 86_400_000}`)
    const run = await t.sdk(t.clerk).open({ stream: 'desk' })
    await run.tool('pay', () => ({}))({ id: 'a' })
    await run.halt()
    const read = async () => [await t.admin.get(`/v1/runs/${run.id}`), await t.admin.get(`/v1/runs/${run.id}/proof`)]
    const stored = async () =>
      (await guard.dumpObjects()).find(({ meta = [] }) => meta.some(({ value }) => value.includes(t.id)))
    const before = await read()
    await forward(1.5)
    expect(JSON.stringify(await stored())).toContain(run.id)

    for (let round = 0; round < 2; round++) {
      await forward(1)
      const { pages, run_segments, retention } = await stored()
      const keys = pages.flatMap(({ lines }) => lines.match(/^[^\t]+/gm))
      expect([keys, run_segments, retention]).toEqual([[expect.stringMatching(/^ledger\/once\//)], [], []])
      expect(await read()).toEqual(before)
    }
    expect((await t.clerk.post(`${await t.open()}/steps`, { action: 'pay', args: { id: 'a' } })).status).toBe('denied')
  })
})
