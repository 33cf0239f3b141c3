import { readFileSync } from 'node:fs'
import { build } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import { startRuntime, WORKER_NAME } from '../../src/cli/dev/runtime'
import { newSecrets } from '../../src/cli/dev/secrets'
import { workerBuild } from '../support/build'
import { apiClient } from '../support/client'
import { eventually } from '../support/eventually'
import { tempFolder } from '../support/folder'

test('the Worker example pauses, is restarted, and refunds once when the webhook comes', async () => {
  const [guard, state] = [await workerBuild(), tempFolder()]
  const variables = { ...newSecrets(), INTERLOCK_ALLOW_LOOPBACK: 'true' }
  const entryPoints = ['test/examples/scripted-worker.ts']
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, format: 'esm' })
  const bindings = {
    GUARD_URL: 'https://guard.invalid',
    WEBHOOK_SECRET: `whsec_${btoa('a secret')}`,
    CHAT_TOKEN: 'chat',
  }
  const refunds = []
  const SHOP = async (request) => Response.json({ refund: refunds.push(await request.json()) })
  let runtime: Awaited<ReturnType<typeof startRuntime>>
  async function start(port = 0, appPort = 0) {
    await runtime?.dispose()
    runtime = await startRuntime(guard, { port, state, variables, quiet: true }, [
      {
        name: 'support',
        modules: [{ type: 'ESModule', path: 'support.js', contents: outputFiles[0].text }],
        compatibilityDate: guard.compatibilityDate,
        bindings,
        serviceBindings: { GUARD: WORKER_NAME, SHOP },
        r2Buckets: ['CHATS'],
        unsafeDirectSockets: [{ host: '127.0.0.1', port: appPort }],
      },
    ])
  }
  await start()
  onTestFinished(() => runtime.dispose())
  const [at, app] = [await runtime.ready, await runtime.unsafeGetDirectURL('support')]
  const restart = () => start(Number(at.port), Number(app.port))

  const tenant = await apiClient(at.origin, variables.INTERLOCK_ROOT_TOKEN).post('/v1/tenants', { id: 'shop' })
  const admin = apiClient(at.origin, tenant.admin.key)
  await admin.put('/v1/secrets/support-webhook', { origin: app.origin, value: bindings.WEBHOOK_SECRET })
  const policy = readFileSync('examples/worker/policy.yaml', 'utf8').replace('https://support.example.com', app.origin)
  await admin.post(`/v1/policies/${(await admin.post('/v1/policies', policy)).hash}/activate`)
  const keyOf = async (id, kind) => (await admin.post('/v1/principals', { id, kind, roles: [id] })).key
  Object.assign(bindings, { APP_KEY: await keyOf('app', 'service'), AGENT_KEY: await keyOf('assistant', 'agent') })
  const manager = apiClient(at.origin, await keyOf('manager', 'human'))
  await restart()

  const user = apiClient(app.origin, 'chat')
  for (const path of ['/chats', '/webhook'])
    expect((await apiClient(app.origin).try('POST', path, '{}')).status).toBe(401)
  const { id, waiting } = await user.post('/chats', 'Refund order A-1.')
  expect([waiting, refunds]).toEqual([true, []])
  await restart()

  const [{ step }] = (await manager.get('/v1/inbox')).items
  const args = { order: 'A-1', euros: 150 }
  await manager.post(`/v1/runs/${id}/steps/${step.id}/approval`, { decision: 'edit', args })
  await eventually(async () => (await manager.get(`/v1/runs/${id}`)).status === 'completed')
  expect(refunds).toEqual([args])
  expect((await user.get(`/chats/${id}`)).at(-1).content[0].text).toContain('An approver changed')
})
