import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { afterEach, expect, test, vi } from 'vitest'
import { STARTER_POLICY } from '../../src/authoring/starter'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'
import { eventually, useGuard } from '../support/guard'

const guard = useGuard()
afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

const POLICY = `version: 1
roles: [agent, manager, shop]
streams:
  desk:
    actors: [agent]
    approvers: { role: manager }
    supervisors: [manager]
    memory: {}
    contracts:
      read: { effect: read, executor: { role: shop } }
      slow: { effect: reversible, rollback: { plan: Undo it. }, timeout: 1s }
      pay:
        effect: irreversible
        ask: true
        require: [{ id: capped, that: args.amount <= 100 }]
      hold:
        effect: reversible
        resource: args.order
        require: [{ id: granted, that: "false", else: grant }]
        rollback: { action: release, args: args }
      release: { effect: reversible, rollback: { plan: Hold it again. } }
    budgets: [{ id: daily, actions: [pay], sum: args.amount, max: 500, per: stream, window: 24h }]
    done: [{ id: seen, action: read }]
`

/** The command line with this key. `json` also asserts success. */
function cliAs({ key }) {
  const cli = (...args: string[]) => interlock([...args, '--url', guard.url, '--key', key])
  async function json(...args: string[]) {
    const { code, stdout, stderr } = await cli(...args, '--json')
    expect([code, stderr]).toEqual([0, ''])
    return JSON.parse(stdout)
  }
  return Object.assign(cli, { json })
}

async function desk() {
  const people = { agent: ['agent', 'agent'], manager: ['human', 'manager'], shop: ['service', 'shop'] }
  const tenant = await guard.tenant(POLICY, people)
  const { id: run } = await tenant.agent.post('/v1/runs', { stream: 'desk' })
  const steps = `/v1/runs/${run}/steps`
  return {
    tenant,
    run,
    steps,
    admin: cliAs(tenant.admin),
    manager: cliAs(tenant.manager),
    propose: (action: string, args = {}, justification?: string) =>
      tenant.agent.post(steps, { action, args, justification }),
    statusOf: async ({ id }) => (await tenant.agent.get(`${steps}/${id}`)).status,
  }
}

function fileOf(content: string) {
  const path = join(tempFolder(), 'policy.yaml')
  writeFileSync(path, content)
  return path
}

function typing(answer: string) {
  const terminal = Object.assign(new PassThrough(), { isTTY: true })
  terminal.write(`${answer}\n`)
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(terminal as never)
}

test('a new tenant pushes and activates a policy, and sees what the next one loosens', async () => {
  vi.stubEnv('INTERLOCK_ROOT_TOKEN', guard.root.key)
  const created = await interlock(['tenants', 'create', 'acme', '--url', guard.url, '--json'])
  const admin = cliAs(JSON.parse(created.stdout).admin)
  expect((await admin('whoami')).stdout).toBe('In acme, admin (human; roles: admin) is active.\n')

  const first = fileOf(STARTER_POLICY)
  expect(await admin('activate', first)).toMatchObject({ code: 1, stderr: expect.stringContaining('Push it first') })
  const { hash } = await admin.json('push', first)
  expect(await admin.json('activate', hash)).toMatchObject({ hash, active: true })
  expect((await admin('policies', 'show', hash)).stdout).toBe(STARTER_POLICY)

  const next = fileOf(STARTER_POLICY.replace('max: 2000', 'max: 9000'))
  expect((await admin.json('diff', next)).counts).toEqual({ loosened: 1, tightened: 0, changed: 0 })
  expect((await admin.json('diff', next, hash)).counts).toEqual({ loosened: 0, tightened: 1, changed: 0 })
  await admin.json('push', next)
  expect(await admin('activate', next)).toMatchObject({ code: 1, stderr: expect.stringContaining('--halt-open-runs') })
  await admin.json('tenants', 'update', '--second-human', 'on')
  expect(await admin('activate', next, '--halt-open-runs')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('separation'),
  })
  const second = cliAs(await admin.json('principals', 'add', 'sue', '--kind', 'human', '--roles', 'admin'))
  expect((await second('activate', next, '--halt-open-runs')).stdout).toContain('LOOSENED: budgets daily modified')
  expect((await admin('policies', 'list')).stdout).toMatch(/2 \(active\).*\n {2}1 /)

  const forgetful = fileOf(STARTER_POLICY.replace('        once: args.order\n', ''))
  await admin.json('push', forgetful)
  expect((await admin('diff', forgetful)).stdout).toContain('LOST: What was recorded for once on refund')
  expect(await second('activate', forgetful)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--forget-history'),
  })
  expect((await second('activate', forgetful, '--forget-history', '--halt-open-runs')).code).toBe(0)
})

test("push shows the guard's findings by line", async () => {
  const file = fileOf(POLICY.replace('actors: [agent]', 'actors: [agnet]'))
  const { code, stdout } = await cliAs((await guard.tenant()).admin)('push', file)
  expect(code).toBe(1)
  expect(stdout).toContain(`${file}:5:14: error unknown-role`)
})

test('a change under second_human is listed, and rejected or approved', async () => {
  const tenant = await guard.tenant(undefined, { sue: ['human', 'admin'] })
  const [admin, sue] = [cliAs(tenant.admin), cliAs(tenant.sue)]
  await admin.json('tenants', 'update', '--second-human', 'on')
  const asked = await admin('principals', 'add', 'eli', '--kind', 'human')
  await admin('tenants', 'update', '--second-human', 'off')
  const [adding, ending] = (await sue.json('changes', 'list')).items
  expect(asked).toMatchObject({ code: 1, stderr: expect.stringContaining(adding.id) })
  await sue.json('changes', 'reject', ending.id)
  expect((await cliAs(await sue.json('changes', 'approve', adding.id))('whoami')).stdout).toContain('eli (human')
  expect((await sue('changes', 'list')).stdout).toBe('None.\n')
})

test('a key that rotates itself outlives a lost reply, and then ends', async () => {
  const { admin } = await guard.tenant()
  const { key_id } = await admin.get('/v1/me')
  const send = fetch
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(async (url, init) => {
    const reply = await send(url, init)
    if (init.method !== 'POST') return reply
    spy.mockImplementation(send)
    throw new Error('The connection broke.')
  })
  const next = await cliAs(admin).json('keys', 'rotate', key_id)
  expect((await admin.try('GET', '/v1/me')).status).toBe(401)
  expect((await cliAs(next)('whoami')).code).toBe(0)
})

test('principals and their keys are added, changed and revoked', async () => {
  const admin = cliAs((await guard.tenant()).admin)
  const added = await admin.json('principals', 'add', 'a+b@x.co', '--kind=agent', '--roles=a,b', '--attributes={"n":1}')
  expect(added).toMatchObject({ roles: ['a', 'b'], attributes: { n: 1 } })
  expect(await admin.json('principals', 'update', added.id, '--roles=')).toMatchObject({
    roles: [],
    attributes: { n: 1 },
  })

  const extra = await admin.json('keys', 'add', added.id, '--environment', 'staging')
  const rotated = await admin.json('keys', 'rotate', added.key_id)
  await admin.json('keys', 'revoke', extra.id)
  const codes = []
  for (const key of [added, extra, rotated]) codes.push((await cliAs(key)('whoami')).code)
  expect(codes).toEqual([1, 1, 0])
  expect((await admin('keys', 'list', added.id)).stdout).toMatch(new RegExp(`${extra.id} +revoked +staging`))

  await admin.json('principals', 'revoke', added.id)
  expect((await admin.json('principals', 'list', '--status', 'revoked')).items).toMatchObject([{ id: added.id }])
  expect(await admin('principals', 'add', 'x', '--kind', 'robot')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('agent, service, human'),
  })
})

test('a secret is read from a file, and never printed', async () => {
  const admin = cliAs((await guard.tenant()).admin)
  const stored = await admin(
    'secrets',
    'set',
    'bank',
    '--origin',
    'https://bank.example.com',
    '--file',
    fileOf('hunter2\r\n'),
  )
  const listed = await admin('secrets', 'list')
  expect(listed.stdout).toMatch(/bank +https:\/\/bank.example.com/)
  expect(JSON.stringify([stored, listed])).not.toContain('hunter2')
  await admin.json('secrets', 'remove', 'bank')
  expect((await admin('secrets', 'list')).stdout).toBe('None.\n')
})

test('an approver sees the exact args, which cannot steer the terminal', async () => {
  const { run, manager, propose, statusOf } = await desk()
  const step = await propose('pay', { amount: 70, to: 'DE\u202E12' }, 'Safe\n  status  verified\x1b[2J')
  const inbox = (await manager('inbox')).stdout
  expect(inbox).toContain(`approve ${run} ${step.id}\n    pay {"amount":70,"to":"DE\\u202e12"}`)

  typing('')
  const declined = await manager('approve', run, step.id)
  expect(declined.code).toBe(1)
  expect(declined.stderr).toContain('"to": "DE\\u202e12"')
  expect(declined.stderr).toContain('Safe\\u000a  status  verified\\u001b[2J')
  expect(declined.stderr).toContain('daily: 70 on top of 0, of 500')
  expect(await statusOf(step)).toBe('pending')

  typing('y')
  expect(await manager('approve', run, step.id)).toMatchObject({ code: 0, stdout: `pay ${step.id} is allowed.\n` })
  expect((await manager('status')).stdout).toContain('daily 70 of 500')
})

test('an edit is checked in full, and a rejection can halt the run', async () => {
  const { run, manager, propose } = await desk()
  const edit = async (args: string) =>
    manager('approve', run, (await propose('pay', { amount: 70 })).id, '--edit', args, '--yes')
  expect(await edit('{"amount": 700}')).toMatchObject({ code: 1, stderr: expect.stringMatching(/edit-denied.*capped/) })
  expect(await edit(`@${fileOf('{"amount": 7}')}`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('is allowed'),
  })
  expect(await edit('{amount: 7}')).toMatchObject({ code: 2, stderr: expect.stringContaining('--edit takes JSON') })

  const [{ id }] = (await manager.json('inbox', '--kind', 'approve')).items
  expect((await manager('reject', run, id, '--halt', '-m', 'Too much')).stdout).toContain('Too much')
  expect((await manager('runs', 'list', '--status', 'halted')).stdout).toContain(run)
})

test('a list follows its cursor to the end', async () => {
  const { tenant, run, manager } = await desk()
  const { id: other } = await tenant.agent.post('/v1/runs', { stream: 'desk' })
  for (const [index, id] of [run, run, other].entries()) {
    const calls = Array.from({ length: 55 }, (_, n) => ({ action: 'pay', args: { amount: 1, n: 55 * index + n } }))
    await tenant.agent.post(`/v1/runs/${id}/batch`, { calls })
  }
  // A run takes 100 requests, and denies the rest.
  expect(new Set((await manager.json('inbox')).items.map(({ id }) => id)).size).toBe(155)
  expect((await manager('runs', 'show', run)).stdout.match(/pay +(pending +ask|denied)/g)).toHaveLength(110)
})

test('a grant lets a step through, which a supervisor then rolls back', async () => {
  const { tenant, run, steps, manager, propose } = await desk()
  const terms = ['--stream=desk', '--actions=hold', '--resource=A*', '--purpose=A dispute', '--uses=2']
  const grant = await manager.json('grants', 'issue', 'agent', ...terms)
  const held = await propose('hold', { order: 'A1' })
  await tenant.agent.post(`${steps}/${held.id}/result`, { result: { ref: 9 } })
  expect((await manager('grants', 'list', '--active')).stdout).toContain('1 of 2')
  await manager.json('grants', 'revoke', grant.id)
  expect((await propose('hold', { order: 'A2' })).verdict).toBe('deny')

  expect((await manager('runs', 'step', run, held.id)).stdout).toMatch(/release, within 24h.*"ref": 9/s)
  expect(await manager.json('rollback', run, held.id)).toMatchObject({ action: 'release', undoes: held.id })
})

test('each brake stops the agent until it is lifted', async () => {
  const { tenant, run, admin, manager, propose, statusOf } = await desk()
  await manager.json('pause', run)
  const queued = await propose('read')
  await manager.json('resume', run)
  expect([queued.status, await statusOf(queued)]).toEqual(['queued', 'allowed'])

  for (const [brake, lift, rule, shown] of [
    [['suspend', 'agent'], ['restore', 'agent'], 'suspended', /suspended +agent/],
    [['stop'], ['start'], 'stopped', /STOPPED/],
  ] as const) {
    await admin.json(...brake, '--comment', 'A drill')
    expect((await propose('read')).reasons).toMatchObject([{ rule }])
    expect((await admin('status')).stdout).toMatch(shown)
    await admin.json(...lift)
    expect((await propose('read')).verdict).toBe('allow')
  }

  const refused = await cliAs(tenant.shop)('halt', run, '--json')
  expect([refused.code, JSON.parse(refused.stdout).problem.code]).toEqual([1, 'forbidden'])
  expect((await manager.json('halt', run)).status).toBe('halted')
})

test('an unknown step is resolved, and the lesson of its run is reviewed', async () => {
  const { tenant, run, steps, admin, manager, propose, statusOf } = await desk()
  const silent = await propose('slow')
  await eventually(async () => expect(await statusOf(silent)).toBe('unknown'))
  const resolved = await manager.json('resolve', run, silent.id, '--outcome', 'verified', '--result', '{"n":1}')
  expect(resolved).toMatchObject({ status: 'verified', result: { n: 1 } })

  const { id } = await propose('read')
  await tenant.shop.post(`${steps}/${id}/claim`)
  await tenant.shop.post(`${steps}/${id}/result`, { result: {} })
  await tenant.agent.post(`/v1/runs/${run}/complete`, { plan: ['slow', 'read'], lesson: 'Be brief.' })
  expect((await manager('inbox')).stdout).toContain(`review ${run}\n    lesson "Be brief."`)
  expect((await manager('runs', 'show', run)).stdout).toContain('completed, on evidence')
  await manager.json('lessons', 'approve', run)
  expect((await admin('lessons', 'list')).stdout).toMatch(/accepted +"Be brief."/)
  await admin.json('lessons', 'withdraw', run)
  expect((await admin.json('lessons', 'list')).items).toEqual([])
})
