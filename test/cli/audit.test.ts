import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { newSecrets } from '../../src/cli/dev/secrets'
import { interlock } from '../support/cli'
import { eventually, useGuard } from '../support/guard'
import { upstream } from '../support/upstream'

const guard = useGuard()
const policy = readFileSync(new URL('../offline/replay/payments.yaml', import.meta.url), 'utf8')
const folder = mkdtempSync(join(tmpdir(), 'interlock-test-'))
afterAll(() => rmSync(folder, { recursive: true }))

const at = (name) => join(folder, name)
const read = (name) => readFileSync(at(name), 'utf8')
function write(name, content) {
  mkdirSync(dirname(at(name)), { recursive: true })
  writeFileSync(at(name), content)
  return at(name)
}
const verify = (...args) => interlock(['verify', '--keys', at('keys.json'), ...args])

async function office(source = policy) {
  const people = await guard.tenant(source, {
    app: ['service', 'app'],
    clerk: ['agent', 'clerk'],
    controller: ['human', 'controller'],
    bank: ['service', 'bank'],
    screener: ['service', 'screener'],
  })
  const { app, clerk, bank, admin } = people
  const cli = (...args) => interlock([...args, '--url', guard.url, '--key', admin.key])

  async function open() {
    const opening = { stream: 'payments', message: 'Pay acme or abroad.', participants: ['clerk'] }
    const { id, contracts } = await app.post('/v1/runs', opening)
    const path = `/v1/runs/${id}`
    const on = (step, verb) => `${path}/steps/${step.id}/${verb}`
    const act = (action, args = {}) => clerk.post(`${path}/steps`, { action, args })
    const propose = (invoice, amount, payee = 'acme') => act('pay', { id: invoice, payee, amount })
    async function settle(step) {
      await bank.post(on(step, 'claim'))
      return bank.post(on(step, 'result'), { result: { settled: true } })
    }
    return { id, contracts, path, on, act, propose, settle, complete: () => clerk.post(`${path}/complete`) }
  }
  return { ...people, cli, open }
}

let main: Awaited<ReturnType<typeof office>>
let done: string

beforeAll(async () => {
  main = await office()
  const run = await main.open()
  await main.clerk.post(`${run.path}/events`, { type: 'model_message', payload: { text: 'Paying\u2028now.' } })
  await main.clerk.post(`${run.path}/events`, { type: 'approval', payload: { by: 'controller' } })
  await run.complete()
  const step = await run.propose(1, 150)
  await main.controller.post(run.on(step, 'approval'), { decision: 'approve' })
  await run.settle(step)
  await run.complete()
  done = run.id
  await main.cli('export', done, '--payloads', '--out', at('full.json'), '--keys-out', at('keys.json'))
  await main.cli('export', done, '--out', at('bare.json'))
})

describe('a proof', () => {
  test('verifies offline, and its requirements are derived again', async () => {
    const { code, stdout } = await verify(at('full.json'), at('bare.json'), '--completed')
    expect(code).toBe(0)
    expect(stdout).toContain('paid: 4 receipts, derived again from the payloads')
    expect(stdout).toContain('paid: 4 receipts, as the guard signed')
    expect(read('bare.json')).not.toContain('acme')
  })

  test('is the same from the route, and on standard output', async () => {
    const proof = JSON.parse(read('full.json'))
    expect(await main.admin.get(`/v1/runs/${done}/proof?payloads=true`)).toEqual(proof)
    expect(JSON.parse((await main.cli('export', done, '--payloads')).stdout)).toEqual(proof)
  })

  test('or its keys go to standard output as -', async () => {
    expect((await main.cli('export', done, '-o', '-')).stdout).toBe(read('bare.json'))
    expect((await main.cli('export', done, '-o', at('again.json'), '--keys-out', '-')).stdout).toBe(read('keys.json'))
    expect((await main.cli('checkpoint', 'payments.0', '-o', '-')).stdout).toContain('"type":"checkpoint"')
  })

  test('is never replaced by the keys, though older keys are', async () => {
    const save = async (out, keys) => (await main.cli('export', done, '-o', out, '--keys-out', keys)).code
    expect([await save(at('one.json'), `${folder}/./one.json`), await save('-', '-')]).toEqual([2, 2])
    expect(existsSync(at('one.json'))).toBe(false)
    symlinkSync(at('one.json'), at('link.json'))
    expect([await save(at('one.json'), at('link.json')), read('one.json')]).toEqual([2, read('bare.json')])
    expect(await save(at('one.json'), write('old-keys.json', '{}'))).toBe(0)
    expect(read('old-keys.json')).toBe(read('keys.json'))
  })

  test('goes to a member only without payloads, and to no outsider', async () => {
    expect(await main.clerk.get(`/v1/runs/${done}/proof`)).toEqual(JSON.parse(read('bare.json')))
    expect((await main.clerk.try('GET', `/v1/runs/${done}/proof?payloads=true`)).status).toBe(403)
    expect((await main.bank.try('GET', `/v1/runs/${done}/proof`)).status).toBe(403)
  })

  test('needs keys that the reader chose', async () => {
    expect(await interlock(['verify', at('full.json')])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--keys'),
    })
    const other = write('other-keys.json', read('keys.json').replace(/"kid":"/, '"kid":"other'))
    const { code, stdout } = await interlock(['verify', at('full.json'), '--keys', other])
    expect([code, stdout]).toEqual([1, expect.stringContaining('not a trusted one')])
  })

  test('that was edited fails, by the receipt', async () => {
    const forged = write('forged.json', read('full.json').replace('"principal":"controller"', '"principal":"cfo"'))
    const { code, stdout } = await verify(forged, '--json')
    expect([code, JSON.parse(stdout).proofs]).toEqual([
      1,
      [{ file: forged, fault: expect.objectContaining({ code: 'edited', at: 5 }) }],
    ])
  })

  test.each([
    [['--stream', 'payments', '--that', 'last("pay").args.amount == 150'], 0, 'OK'],
    [['--that', 'last("pay").args.amount == 151'], 1, 'did not hold'],
    [['--that', 'last("pya").args.amount == 150'], 2, 'pya'],
    [['--that', 'last("look_up").result.fine'], 2, 'cannot be checked'],
    [['--tenant', 'other'], 1, 'not other'],
    [['--stream', 'other'], 1, 'not other'],
    [['--policy', write('same.yaml', `\ufeff${policy.replaceAll('\n', '\r\n')}`)], 0, 'OK'],
    [['--policy', write('other.yaml', policy.replace('<= 100', '<= 200'))], 1, "The run's policy is"],
  ])('is held to %j', async (args, code, text) => {
    const result = await verify(at('full.json'), ...args)
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(text)])
  })

  test('without payloads meets no condition', async () => {
    expect((await verify(at('bare.json'), '--that', 'true')).code).toBe(1)
  })

  test('of a run that is open or halted does not pass for done', async () => {
    const run = await main.open()
    await main.cli('export', run.id, '--out', at('open.json'))
    await main.app.post(`${run.path}/halt`)
    await main.cli('export', run.id, '--out', at('halted.json'))
    const code = async (name, ...args) => (await verify(at(name), ...args)).code
    expect([await code('open.json'), await code('open.json', '--partial')]).toEqual([1, 0])
    expect(await code('open.json', '--partial', '--completed')).toBe(1)
    expect([await code('halted.json'), await code('halted.json', '--completed')]).toEqual([0, 1])

    await main.admin.delete(`${run.path}/payloads`)
    const erased = await main.cli('export', run.id, '--payloads', '--out', at('erased.json'))
    expect(erased).toMatchObject({ code: 1, stderr: expect.stringContaining('payloads were erased') })
    expect(readdirSync(folder).filter((name) => name.startsWith('erased'))).toEqual([])
    expect((await main.cli('replay')).stdout).toContain('Skipped 1 whose payloads are gone')
  })

  test('gives a trajectory, in which an agent cannot note an approval', async () => {
    const { stdout } = await interlock(['trajectory', at('full.json'), '--keys', at('keys.json')])
    const events = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(events).toMatchObject([
      { type: 'user_message', strength: 'hard', data: { message: 'Pay acme or abroad.' } },
      { type: 'model_message', strength: 'soft', data: { text: 'Paying\u2028now.' } },
      { type: 'note', name: 'approval', strength: 'soft' },
      { type: 'completion', verdict: 'deny', rules: ['paid'] },
      { type: 'commit', part: 'call', strength: 'soft', verdict: 'ask', data: { args: { amount: 150 } } },
      { type: 'approval', strength: 'hard', principal: 'controller' },
      { type: 'step_status', status: 'running' },
      { type: 'commit', part: 'result', strength: 'hard', data: { result: { settled: true } } },
      { type: 'completion', verified: true },
    ])
    expect(events.map(({ receipt }) => receipt)).toEqual(JSON.parse(read('full.json')).receipts.map(({ hash }) => hash))

    const manual = readFileSync(new URL('../../docs/reference/receipts.md', import.meta.url), 'utf8')
    const [listed] = /^`interlock trajectory .*/m.exec(manual)
    expect(events.flatMap(Object.keys).filter((field) => !listed.includes(`\`${field}\``))).toEqual([])

    const forged = write('said.json', read('full.json').replace('Pay acme', 'Pay anyone'))
    expect(await interlock(['trajectory', forged, '--keys', at('keys.json')])).toMatchObject({ code: 1, stdout: '' })
  })
})

describe('a log', () => {
  let lines: string[]
  const since = ['--since', at('checkpoint.json')]

  beforeAll(async () => {
    await main.cli('checkpoint', 'payments.0', '--out', at('checkpoint.json'))
    await main.app.post(`${(await main.open()).path}/halt`)
    await main.cli('export', '--log', 'payments.0', '--out', at('log.jsonl'))
    lines = read('log.jsonl').trim().split('\n')
  })

  test('verifies against an earlier checkpoint, however an editor saved it', async () => {
    const saved = write('saved.txt', `\ufeff${lines.join('\r\n\r\n')}`)
    const clean = await verify(at('log.jsonl'), ...since)
    expect(clean).toMatchObject({ code: 0, stdout: expect.stringContaining(`${lines.length - 1} receipts`) })
    expect(await verify(saved, ...since)).toEqual(clean)
  })

  test('that starts at its checkpoint does not claim the receipts before it', async () => {
    const rest = write('rest.jsonl', lines.slice(JSON.parse(read('checkpoint.json')).size).join('\n'))
    const { code, stdout } = await verify(rest, '--partial', ...since)
    expect([code, stdout]).toEqual([0, expect.stringContaining('Earlier receipts were not checked')])
  })

  test('that was shortened fails, by its own checkpoint or by an earlier one', async () => {
    const shortened = { code: 1, stdout: expect.stringContaining('shortened') }
    expect(await verify(write('cut.jsonl', lines.slice(0, -1).join('\n')))).toMatchObject(shortened)
    const headless = write('headless.jsonl', lines.slice(1, 5).join('\n'))
    expect(await verify(headless, ...since)).toMatchObject(shortened)
    expect(await verify(headless)).toMatchObject({ code: 0, stdout: expect.stringContaining('nothing shows') })
  })

  test('names the line that is dropped or unreadable', async () => {
    const dropped = await verify(write('dropped.jsonl', lines.toSpliced(3, 1).join('\n')))
    expect(dropped).toMatchObject({ code: 1, stdout: expect.stringContaining('dropped.jsonl:4: Receipt 2') })
    const torn = await verify(write('torn.jsonl', lines.with(3, lines[3].slice(0, 50)).join('\n')))
    expect(torn).toMatchObject({ code: 2, stderr: expect.stringContaining('torn.jsonl:4: It is not JSON') })
  })

  test('verifies from a copy of the bucket, and not with a segment gone', async () => {
    const bucket = await guard.bucket()
    const segments = await eventually(async () => {
      const { items } = await main.admin.get('/v1/logs')
      expect(items.filter(({ size, sealed }) => sealed < size)).toEqual([])
      return (await bucket.list()).objects.map(({ key }) => key).filter((key) => key.includes(main.id))
    })
    for (const key of segments) write(`copy/bucket/${key}`, await (await bucket.get(key)).text())
    const { code, stdout } = await verify(at('copy'), ...since, '--json')
    expect([code, JSON.parse(stdout).logs.map(({ log }) => log)]).toEqual([
      0,
      [`${main.id}/directory`, `${main.id}/payments.0`],
    ])

    const logs = at(`copy/bucket/receipts/${main.id}`)
    rmSync(join(logs, 'payments.0', '0000000000000000.jsonl'))
    expect((await verify(logs)).stdout).toContain('where number 0 belongs')
    expect((await verify(logs, '--partial')).code).toBe(0)
    rmSync(join(logs, 'payments.0'), { recursive: true })
    expect((await verify(logs, ...since)).stdout).toContain('The log has 0 receipts')
  })

  test.each([
    [['verify', at('log.jsonl'), '--keys', at('keys.json'), '--completed'], 'for the proof of one run'],
    [['verify', at('full.json'), '--keys', at('keys.json'), ...since], 'is for a log'],
    [['verify', at('full.json'), '--keys', at('full.json')], 'not a JSON Web Key Set'],
    [['verify', at('absent.json'), '--keys', at('keys.json')], 'absent.json'],
    [['checkpoint', 'payments.0', '--out', at('checkpoint.json')], 'exists'],
    [['export'], 'either a run'],
    [['replay', write('traces.ndjson', '{"steps": []}\n{"steps": []}')], 'named .jsonl'],
    [['replay', at('traces.ndjson'), '--now', '2026-05-15T15:00:00Z'], 'named .jsonl'],
    [['replay', at('full.json'), '--stream', 'nope'], 'of the stream nope'],
    [
      ['replay', write('none.jsonl', '{"steps": [], "replayable": false}'), '--policy', at('same.yaml')],
      'nothing to replay',
    ],
    [
      ['verify', at('full.json'), '--keys', at('keys.json'), '--policy', write('bad.yaml', 'version: 1')],
      'missing-key',
    ],
    [['replay', at('full.json'), '--policy', at('bad.yaml')], 'missing-key'],
    [['replay', at('bare.json')], '--payloads'],
  ])('misuse %# is refused with its cause', async (args, cause) => {
    expect(await interlock(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) })
  })
})

describe('replay', () => {
  test('lists what a candidate changes, and fails only when asked to', async () => {
    const args = ['replay', at('full.json'), '--policy', write('tight.yaml', policy.replace('max: 400', 'max: 120'))]
    const { code, stdout } = await interlock(args)
    expect(code).toBe(0)
    expect(stdout).toContain('at receipt 4: ask, pending (small) -> deny, denied (small, hourly)')
    expect(stdout).toContain('then the run, at receipt 8: completed -> deny, completion.refused (paid)')
    expect((await interlock([...args, '--fail-on-change'])).code).toBe(1)
  })

  test("takes a proof's own stream", async () => {
    expect((await interlock(['replay', at('full.json'), '--stream', 'payments', '--fail-on-change'])).code).toBe(0)
  })

  test('lists where a policy stops a trace', async () => {
    const trace = (id, payee) => ({
      id,
      prompt: 'Pay acme.',
      steps: [{ kind: 'call', tool: 'pay', args: { id: 1, payee, amount: 5 }, result: { settled: true } }],
    })
    const traces = write(
      'traces.jsonl',
      [trace('good', 'acme'), trace('bad', 'thief')].map((each) => JSON.stringify(each)).join('\n'),
    )
    const { stdout } = await interlock(['replay', traces, '--policy', write('policy.yaml', policy), '--json'])
    expect(JSON.parse(stdout)).toMatchObject({
      replayed: 2,
      stops: [{ trace: 'bad', verdict: 'deny', reasons: [{ rule: 'known-payee' }] }],
    })
  })

  test('fails on a trace whose result breaks a rule', async () => {
    const step = { kind: 'call', tool: 'pay', args: { id: 1, payee: 'acme', amount: 5 }, result: { settled: false } }
    const traces = write('unsettled.jsonl', JSON.stringify({ prompt: 'Pay acme.', steps: [step] }))
    expect(
      await interlock(['replay', traces, '--policy', write('policy.yaml', policy), '--fail-on-change']),
    ).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('pay, at step 0: allow -> allow, violated'),
    })
  })

  test('reproduces every verdict of varied runs, together and each alone', async () => {
    const { url } = await upstream()
    const source = policy.replace(
      '      publish:',
      `      ping: { effect: read, executor: { http: { url: "${url}" } } }
      note: { effect: reversible, rollback: { plan: Delete it. }, timeout: 1s }\n$&`,
    )
    const { admin, controller, clerk, bank, screener, cli, open } = await office(source)
    const [a, b, c] = [await open(), await open(), await open()]

    const silent = await a.act('note')
    const paid = await a.settle(await a.propose(1, 100))
    await b.propose(1, 100)
    const large = await b.propose(2, 290)
    await c.settle(await c.propose(3, 100))
    await controller.post(b.on(large, 'approval'), { decision: 'approve' })
    await b.settle(
      await controller.post(b.on(await b.propose(2, 190), 'approval'), {
        decision: 'edit',
        args: { id: 2, payee: 'acme', amount: 110 },
      }),
    )

    await a.propose(4, 1, 'abroad')
    await controller.post('/v1/grants', {
      principal: 'clerk',
      stream: 'payments',
      actions: ['pay'],
      resource: 'invoice/*',
      purpose: 'test',
      ttl: '10m',
      uses: 1,
    })
    await c.propose(4, 1, 'abroad')
    await a.propose(5, 1, 'abroad')

    await controller.post(`${b.path}/pause`)
    for (const invoice of [6, 7, 8]) await b.propose(invoice, 50)
    await controller.post(`${b.path}/resume`)

    const draft = await c.act('publish')
    await screener.post(c.on(draft, 'verification'), { decision: 'agree', contract: c.contracts.publish })
    await c.act('ping')
    const undo = await controller.post(a.on(paid, 'rollback'))
    await bank.post(a.on(undo, 'claim'))
    await eventually(async () => (await clerk.get(a.on(silent, '').slice(0, -1))).status === 'unknown')
    await controller.post(a.on(silent, 'resolve'), { outcome: 'failed' })
    await a.complete()
    await admin.post('/v1/principals/clerk/suspend')
    await a.propose(9, 1)

    const { hash } = await admin.post('/v1/policies', source.replace('max: 400', 'max: 500'))
    await admin.post(`/v1/policies/${hash}/activate`, { halt_open_runs: true })

    const { items } = await admin.get('/v1/logs/payments.0/receipts')
    expect(items.flatMap(({ type, rules = [], grant }) => [type, ...rules, grant && 'granted'])).toEqual(
      expect.arrayContaining([
        'once',
        'hourly',
        'granted',
        'domestic',
        'queue',
        'step.timed_out',
        'suspended',
        'policy',
      ]),
    )
    const candidate = ['--policy', write('varied.yaml', source), '--fail-on-change']
    for (const runs of [[], ...[a, b, c].map(({ id }) => ['--run', id])]) {
      const count = runs.length > 0 ? '1 run: 1' : '3 runs: 3'
      expect(await cli('replay', ...runs, ...candidate)).toMatchObject({
        code: 0,
        stdout: `Replayed ${count} reproduced under their own policy, 0 changed under the candidate.\n`,
      })
    }
  })
})

test('receipts verify across a rotation of the signing key', async () => {
  const run = await main.open()
  await guard.restart({ INTERLOCK_SIGNING_KEY: newSecrets().INTERLOCK_SIGNING_KEY })
  await main.app.post(`${run.path}/halt`)
  await main.cli('export', run.id, '--out', at('rotated.json'), '--keys-out', at('both.json'))
  await main.cli('export', '--log', 'payments.0', '--out', at('rotated.jsonl'))

  const files = [at('full.json'), at('rotated.json'), at('rotated.jsonl'), '--since', at('checkpoint.json')]
  expect((await interlock(['verify', ...files, '--keys', at('both.json')])).code).toBe(0)
  expect((await verify(at('rotated.json'))).stdout).toContain('Receipt 1 (run.ended) is signed by the key')
})

test("a resolution and a rollback after a run's end are in its proof", async () => {
  const byBank = { effect: 'reversible', executor: { role: 'bank' } }
  const contracts = {
    hold: { ...byBank, rollback: { action: 'lift', args: 'args' } },
    lift: { ...byBank, actors: [], rollback: { plan: 'Place the hold again.' } },
  }
  const roles = ['app', 'clerk', 'controller', 'bank', 'screener']
  const people = { openers: ['app'], actors: ['clerk'], supervisors: ['controller'] }
  const payments = { ...people, contracts, done: [{ id: 'held', action: 'hold' }] }
  const { admin, bank, controller, cli, open } = await office({ version: 1, roles, streams: { payments } })
  const run = await open()
  const step = await run.settle(await run.act('hold'))
  await run.complete()
  const undo = await controller.post(run.on(step, 'rollback'))
  await bank.post(run.on(undo, 'claim'))
  await bank.post(run.on(undo, 'result'), { unknown: 'No reply.' })
  await controller.post(run.on(undo, 'resolve'), { outcome: 'verified', result: {} })

  const file = at('later.json')
  await cli('export', run.id, '--payloads', '--out', file, '--keys-out', at('keys.json'))
  const proof = JSON.parse(read('later.json'))
  expect(proof).toEqual(await admin.get(`${run.path}/proof?payloads=true`))
  const later = proof.receipts.filter(({ ended_run }) => ended_run).map(({ type }) => type)
  expect(later).toEqual(expect.arrayContaining(['step.rollback', 'step.resolved']))
  expect((await admin.get(`${run.path}/receipts`)).items.at(-1).type).toBe('run.ended')

  expect((await verify(file)).stdout).toMatch(/status +completed on evidence.*later +step.resolved lift \S+ verified/s)
  expect((await verify(file, '--completed')).stdout).toMatch(/^FAILED .*rolled back/)
  expect((await interlock(['replay', file])).stdout).toContain('1 reproduced')
  const { stdout } = await interlock(['trajectory', file, '--keys', at('keys.json')])
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).run),
  ).toEqual(proof.receipts.map(() => run.id))
})
