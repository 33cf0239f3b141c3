import { mkdtempSync, rmSync } from 'node:fs'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { CallRoute } from '../../src/api/call'
import type { PublicKey } from '../../src/api/receipts'
import type { WorkerBuild } from '../../src/cli/dev/runtime'
import type { PrincipalKind } from '../../src/engine/directory'
import { Interlock } from '../../src/sdk'
import type { Evidence } from './checks'
import { startCollector } from './collector'
import { MortalGuard } from './runtime'
import { FIRST_REFRESH_TOKEN, startUpstream } from './upstream'
import { CUSTOMERS, policyFor, seeded, Witness, work } from './workload'

export interface Plan {
  /** Fixes each agent's choices, and the steps at which the runtime dies. The order of their requests is the machine's. */
  readonly seed: string
  readonly steps: number
  readonly kills: number
  readonly agents: number
}

export interface Outcome extends Evidence {
  readonly kills: number
}

/** Loads a guard on loopback while killing it, and gathers what there is to check. */
export async function runChaos(build: WorkerBuild, plan: Plan): Promise<Outcome> {
  const state = mkdtempSync(join(tmpdir(), 'interlock-chaos-'))
  const witness = new Witness()
  const upstream = await startUpstream(witness, plan.seed)
  const collector = await startCollector(witness, plan.seed)
  const guard = new MortalGuard(build, state)
  // About four fifths of what the agents would spend without it.
  const budget = Math.ceil((plan.steps * 23) / CUSTOMERS)
  try {
    await guard.start()
    const origin = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}`
    const admin = await setUp(guard, origin, policyFor(origin, budget))
    const url = `http://127.0.0.1:${(collector.address() as AddressInfo).port}/v1/logs`
    await admin('PATCH /v1/tenant', { body: { export: { url } } })
    await load(guard, admin, witness, plan)
    await untilSealed(guard, admin)
    const { keys } = (await (await fetch(`${guard.url}/.well-known/jwks.json`)).json()) as { keys: PublicKey[] }
    return { ...witness, budget, keys, kills: guard.kills, segments: await guard.readArchiveAlone() }
  } finally {
    for (const server of [upstream, collector]) server.close().closeAllConnections()
    await guard.stop()
    rmSync(state, { recursive: true, force: true, maxRetries: 5 })
  }
}

/** The SDK retries under one idempotency key, here for long enough to outlast any restart. */
const clientOf = ({ url }: MortalGuard, key: string | undefined, socket = false): CallRoute =>
  new Interlock({ url, key, retries: 12, socket }).call

async function setUp(guard: MortalGuard, origin: string, policy: object): Promise<CallRoute> {
  const root = clientOf(guard, guard.secrets.INTERLOCK_ROOT_TOKEN)
  const admin = clientOf(guard, (await root('POST /v1/tenants', { body: { id: 'chaos' } })).admin.key)
  const oauth = {
    token_url: `${origin}/token`,
    client_id: 'guard',
    client_secret: 'client-secret',
    refresh_token: FIRST_REFRESH_TOKEN,
  }
  await admin('PUT /v1/secrets/{name}', { params: { name: 'bank' }, body: { origin, oauth } })
  const { hash } = await admin('POST /v1/policies', { body: policy })
  await admin('POST /v1/policies/{hash}/activate', { params: { hash } })
  return admin
}

async function load(guard: MortalGuard, admin: CallRoute, witness: Witness, plan: Plan): Promise<void> {
  const add = async (id: string, kind: PrincipalKind, role: string, socket = false): Promise<CallRoute> =>
    clientOf(guard, (await admin('POST /v1/principals', { body: { id, kind, roles: [role] } })).key, socket)
  const shared = {
    boss: await add('boss', 'human', 'boss'),
    bank: await add('bank', 'service', 'bank'),
    witness,
    invoices: Math.ceil(plan.steps / 2),
  }
  const clerks = new Map<string, CallRoute>()
  // Every other agent uses sockets.
  for (let count = 0; count < plan.agents; count++)
    clerks.set(`agent-${count}`, await add(`agent-${count}`, 'agent', 'clerk', count % 2 === 0))

  let stepsLeft = plan.steps
  let failed = false

  function takeSteps(wanted: number): number {
    const taken = failed ? 0 : Math.min(wanted, stepsLeft)
    stepsLeft -= taken
    return taken
  }

  async function kill(): Promise<void> {
    const draw = seeded(`${plan.seed}/kills`)
    const stretch = Math.floor(plan.steps / (plan.kills + 1))
    for (let count = 0; count < plan.kills && !failed; count++) {
      const at = count * stretch + Math.floor(stretch / 2) + draw(stretch)
      while (witness.steps.length < at && !failed) await sleep(2)
      await guard.killAndRestart()
    }
  }

  const agents = [...clerks].map(([id, clerk]) =>
    work({ ...shared, id, clerk, takeSteps, draw: seeded(`${plan.seed}/${id}`) }),
  )
  const tasks = [kill(), ...agents]
  // Nothing may still be starting a runtime once this has thrown.
  await Promise.all(tasks.map((task) => task.catch(() => (failed = true))))
  await Promise.all(tasks)
}

async function untilSealed(guard: MortalGuard, admin: CallRoute): Promise<void> {
  for (let attempt = 0; attempt < 60; attempt++) {
    // A kill can cut off the sealing of a change to the directory, which the hourly upkeep then makes good.
    if ((await guard.fireCron()) !== 'ok') throw new Error('The hourly upkeep raised an alert.')
    const { items } = await admin('GET /v1/logs')
    if (items.every(({ size, sealed, exported }) => size === sealed && size === exported)) return
    await sleep(1000)
  }
  throw new Error('Some receipts never reached R2 or the collector.')
}
