import { setTimeout as sleep } from 'node:timers/promises'
import type { PublicKey } from '../../api/receipts'
import { randomHex } from '../../base/hash'
import { messageOf } from '../../base/problem'
import type { PrincipalKind } from '../../engine/directory'
import { TrustedKeys } from '../../receipts/keys'
import { completionFault, verifyProof } from '../../receipts/proof'
import type { Interlock } from '../../sdk/interlock'
import { fetchProof } from '../audit/fetch'
import { defineCommand } from '../command'
import { connectionFrom, guardFrom, ROOT_OPTIONS, rootFrom } from '../connection'

const POLICY = {
  version: 1,
  roles: ['agent', 'approver', 'executor'],
  streams: {
    doctor: {
      actors: ['agent'],
      approvers: { role: 'approver' },
      contracts: { ping: { effect: 'read', ask: true, executor: { role: 'executor' } } },
      done: [{ id: 'pinged', action: 'ping' }],
    },
  },
}

export default defineCommand({
  summary: 'Check a deployed guard from outside, in a tenant that is deleted afterwards',
  args: ['URL'],
  options: { key: ROOT_OPTIONS.key },

  async run({ key }, [given]) {
    const root = rootFrom({ url: given, key })
    const { url } = connectionFrom({ url: given, key: 'none' })
    const checks: { name: string; problem?: string }[] = []
    async function check<Value>(name: string, work: () => Promise<Value>): Promise<Value> {
      try {
        const value = await work()
        checks.push({ name })
        return value
      } catch (error) {
        checks.push({ name, problem: messageOf(error) })
        throw error
      }
    }

    const id = `doctor-${randomHex(4)}`
    try {
      const { admin } = await check('A tenant is created', () => root.call('POST /v1/tenants', { body: { id } }))
      await examine(url, guardFrom({ url, key: admin.key }), check).finally(() =>
        check('The tenant is deleted', () => discard(root, guardFrom({ url, key: admin.key }), id)),
      )
    } catch {
      // It is among the checks.
    }
    const ok = checks.every(({ problem }) => !problem)
    const lines = checks.map(({ name, problem }) => (problem ? `FAILED  ${name}: ${problem}` : `ok      ${name}`))
    return { ok, json: { ok, checks }, lines }
  },
})

type Check = <Value>(name: string, work: () => Promise<Value>) => Promise<Value>

function expectStatus(actual: string, expected: string): void {
  if (actual !== expected) throw new Error(`The step is ${actual}, not ${expected}.`)
}

async function examine(url: string, admin: Interlock, check: Check): Promise<void> {
  const hire = async (role: string, kind: PrincipalKind): Promise<Interlock> =>
    guardFrom({ url, key: (await admin.call('POST /v1/principals', { body: { id: role, kind, roles: [role] } })).key })

  const run = await check('A policy is activated, and a run opens', async () => {
    const { hash } = await admin.call('POST /v1/policies', { body: POLICY })
    await admin.call('POST /v1/policies/{hash}/activate', { params: { hash } })
    return (await hire('agent', 'agent')).open({ stream: 'doctor' })
  })
  await check('An action with no contract is denied', async () =>
    expectStatus((await run.propose({ action: 'unheard_of' })).status, 'denied'),
  )
  await check('A step waits for approval, and is then performed', async () => {
    const [approver, { call }] = [await hire('approver', 'human'), await hire('executor', 'service')]
    const step = await run.propose({ action: 'ping' })
    expectStatus(step.status, 'pending')
    expectStatus((await approver.answer(step, { decision: 'approve' })).status, 'allowed')
    const params = { run: run.id, step: step.id }
    await call('POST /v1/runs/{run}/steps/{step}/claim', { params })
    await call('POST /v1/runs/{run}/steps/{step}/result', { params, body: { result: 'pong' } })
    if (!(await run.complete()).verified) throw new Error('The run did not complete on evidence.')
  })
  await check('Its receipts are sealed in R2', async () => {
    for (let attempt = 0; attempt < 40; attempt++, await sleep(250))
      if ((await admin.call('GET /v1/logs')).items.every(({ size, sealed }) => size === sealed)) return
    throw new Error("Some are still waiting. Look for seal.failed in the Worker's log.")
  })
  await check('Its proof verifies', async () => {
    const { keys } = (await (await fetch(`${url}/.well-known/jwks.json`)).json()) as { keys: PublicKey[] }
    const proof = await fetchProof(admin, run.id, true)
    const fault = verifyProof(proof, new TrustedKeys(keys)) ?? completionFault(proof.receipts)
    if (fault) throw new Error(fault.message)
  })
}

async function discard(root: Interlock, admin: Interlock, id: string): Promise<void> {
  await root.call('POST /v1/tenants/{id}/stop', { params: { id } })
  const exported = (await admin.call('GET /v1/logs')).items.reduce((sum, { size }) => sum + size, 0)
  await root.call('DELETE /v1/tenants/{id}', { params: { id }, query: { exported } })
}
