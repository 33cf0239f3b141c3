import { execSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ROOT } from '../wrangler'
import type { Server } from './load'
import { LIMIT, PAYEE, PAYMENT_SCHEMA, payment, rules, several } from './workload'

export const CERBOS_VERSION = '0.55.0'

/** The same schema and five rules. It keeps no state, so the caller sends the payees and there is no budget. */
const POLICY = {
  apiVersion: 'api.cerbos.dev/v1',
  resourcePolicy: {
    resource: 'payment',
    version: 'default',
    schemas: { resourceSchema: { ref: 'cerbos:///payment.json' } },
    rules: [
      {
        actions: ['pay'],
        roles: ['clerk'],
        effect: 'EFFECT_ALLOW',
        condition: {
          match: { all: { of: Object.values(rules('R.attr', 'P.attr', 'P.attr.payees')).map((expr) => ({ expr })) } },
        },
      },
    ],
  },
}

interface Reply {
  readonly results?: { actions: { pay: string } }[]
}

export async function startCerbos(state: string): Promise<Server> {
  const [http, grpc] = await Promise.all([freePort(), freePort()])
  const policies = join(state, 'policies')
  mkdirSync(join(policies, '_schemas'), { recursive: true })
  writeFileSync(join(policies, 'payment.json'), JSON.stringify(POLICY))
  writeFileSync(join(policies, '_schemas/payment.json'), JSON.stringify(PAYMENT_SCHEMA))
  const config = {
    server: { httpListenAddr: `127.0.0.1:${http}`, grpcListenAddr: `127.0.0.1:${grpc}` },
    storage: { driver: 'disk', disk: { directory: policies } },
    schema: { enforcement: 'reject' },
    audit: { enabled: true, accessLogsEnabled: false, backend: 'file', file: { path: join(state, 'audit.log') } },
  }
  writeFileSync(join(state, 'config.yaml'), JSON.stringify(config))

  const cerbos = spawn(install(), ['server', '--log-level=error', `--config=${join(state, 'config.yaml')}`], {
    env: { ...process.env, CERBOS_NO_TELEMETRY: '1' },
    stdio: ['ignore', 2, 2],
  })
  process.on('exit', () => cerbos.kill())
  await healthy(`http://127.0.0.1:${http}/_cerbos/health`)
  return {
    session: async (size) => ({
      url: `http://127.0.0.1:${http}/api/check/resources`,
      body: () => ({
        principal: { id: 'clerk', roles: ['clerk'], attr: { limit: LIMIT, payees: [PAYEE] } },
        resources: several(size, () => payment()).map((attr) => ({
          actions: ['pay'],
          resource: { kind: 'payment', id: attr.invoice, attr },
        })),
      }),
      allowed: ({ results = [] }: Reply) => results.filter(({ actions }) => actions.pay === 'EFFECT_ALLOW').length,
    }),
    async stop() {
      if (cerbos.kill()) await once(cerbos, 'exit')
    },
  }
}

/** Its makers' package goes into a cache, so that nobody else pays for it. Gives the path of the program. */
function install(): string {
  const cwd = join(ROOT, 'node_modules/.cache/cerbos')
  mkdirSync(cwd, { recursive: true })
  const name = `@cerbos/cerbos-${process.platform}-${process.arch}`
  const command = `npm install --prefix . --prefer-offline --ignore-scripts --no-audit --no-fund ${name}@${CERBOS_VERSION}`
  execSync(command, { cwd, stdio: ['ignore', 'ignore', 2] })
  return createRequire(join(cwd, 'package.json')).resolve(name)
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

async function healthy(url: string): Promise<void> {
  for (let attempt = 0; attempt < 300; attempt++) {
    if ((await fetch(url).catch(() => undefined))?.ok) return
    await sleep(100)
  }
  throw new Error('Cerbos did not start.')
}
