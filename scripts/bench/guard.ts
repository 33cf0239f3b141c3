import { setTimeout as sleep } from 'node:timers/promises'
import type { Miniflare } from 'miniflare'
import type { StepView } from '../../src/api/steps'
import { randomHex } from '../../src/base/hash'
import { startRuntime, type WorkerBuild } from '../../src/cli/dev/runtime'
import { newSecrets } from '../../src/cli/dev/secrets'
import type { BudgetDocument, ContractDocument, PolicyDocument } from '../../src/policy/format'
import { Interlock, type Run } from '../../src/sdk'
import { onSocket, type Server, type Session } from './load'
import { LIMIT, PAYEE, PAYMENT_SCHEMA, payment, rules, several } from './workload'

const PAY: ContractDocument = {
  effect: 'reversible',
  rollback: { plan: 'Recall the payment.' },
  args: PAYMENT_SCHEMA,
  require: Object.entries(rules('args', 'principal.attributes', 'facts.payees')).map(([id, that]) => ({ id, that })),
}

const NOTE: ContractDocument = {
  effect: 'read',
  learn: { seen: '[result]' },
  require: [{ id: 'room', that: 'size(facts.seen) < 100000' }],
}

export interface Shape {
  /** How many contracts the stream has. */
  readonly contracts?: number
  readonly memoLength?: number
  /** Runs are tainted and have an audience, and each payment is held to both. */
  readonly flow?: boolean
  readonly budgetKey?: BudgetDocument['key']
  /** The bank performs payments, and not the clerk. */
  readonly outside?: boolean
  /** Adds `note`, whose rule reads the size of a fact that each of its steps adds to. */
  readonly notes?: boolean
  readonly tags?: Record<string, string>
}

function policyOf({ contracts = 2, budgetKey: key, flow, outside, notes, tags }: Shape): PolicyDocument {
  const others = Array.from({ length: contracts - 2 }, (_, index) => [`pay_${index}`, PAY])
  const payments: PolicyDocument['streams'][string] = {
    actors: ['clerk'],
    ...(tags && { tags }),
    ...(flow && { flow: { else: 'deny' } }),
    // Counted like any rate, but never reached.
    rate: { max: 10_000_000, window: '1m' },
    contracts: {
      list_payees: { effect: 'read', learn: { payees: 'result' }, ...(flow && { audience: 'result' }) },
      pay: flow ? { ...PAY, origins: { payees: 'args.payee', said: 'links(args.memo)' }, sends_to: 'args.payee' } : PAY,
      ...(outside && { pay: { ...PAY, executor: { role: 'bank' } } }),
      ...(notes && { note: NOTE }),
      ...Object.fromEntries(others),
    },
    budgets: [{ id: 'daily', actions: ['pay'], sum: 'args.amount', max: 1e12, per: 'stream', window: '24h', key }],
  }
  return { version: 1, roles: ['clerk', 'bank'], streams: { payments } }
}

export interface Tenant extends Server {
  readonly id: string
  readonly bank: Interlock
  readonly admin: Interlock
  readonly clerk: Interlock
  /** The same tenant, with each session on its run's socket. */
  overSockets(): Server
  /** A run that has learned its payees. */
  open(): Promise<Run>
  /** In a new run, unless one is given. */
  session(size: number, run?: string): Promise<Session & { run: string }>
  settle(): Promise<void>
}

export interface Guard {
  readonly runtime: Miniflare
  tenant(shape?: Shape): Promise<Tenant>
}

export async function startGuard(build: WorkerBuild, state: string, inspectorPort?: number): Promise<Guard> {
  const variables = newSecrets()
  const runtime = await startRuntime(build, { port: 0, state, variables, inspectorPort, quiet: true })
  const { origin: url } = await runtime.ready
  const root = new Interlock({ url, key: variables.INTERLOCK_ROOT_TOKEN })

  async function tenant(shape: Shape = {}): Promise<Tenant> {
    const created = await root.call('POST /v1/tenants', { body: { id: `t${randomHex(6)}` } })
    const admin = new Interlock({ url, key: created.admin.key })
    const { hash } = await admin.call('POST /v1/policies', { body: policyOf(shape) })
    await admin.call('POST /v1/policies/{hash}/activate', { params: { hash } })
    const { key } = await admin.call('POST /v1/principals', {
      body: { id: 'clerk', kind: 'agent', roles: ['clerk'], attributes: { limit: LIMIT } },
    })
    const clerk = new Interlock({ url, key })
    const bank = await admin.call('POST /v1/principals', { body: { id: 'bank', kind: 'service', roles: ['bank'] } })

    // A socket for each of the generator's runs would pass a principal's limit.
    const byHttp = new Interlock({ url, key, socket: false })

    async function open(agent = clerk): Promise<Run> {
      const run = await agent.open({ stream: 'payments' })
      await run.act('list_payees', {}, { perform: () => [PAYEE] })
      return run
    }

    const self: Tenant = {
      id: created.id,
      admin,
      clerk,
      bank: new Interlock({ url, key: bank.key }),
      open,
      overSockets: () => ({
        ...self,
        async session(size) {
          const session = await self.session(size)
          const body = (): object => ({ calls: several(size, () => ({ action: 'pay', args: payment() })) })
          return onSocket({ ...session, url: `${url}/v1/runs/${session.run}/socket`, body })
        },
      }),
      async session(size, given) {
        const run = given ?? (await open(byHttp)).id
        const proposal = (): object => ({ action: 'pay', args: payment(shape.memoLength) })
        return {
          run,
          url: `${url}/v1/runs/${run}/${size === 1 ? 'steps' : 'batch'}`,
          headers: { authorization: `Bearer ${key}` },
          body: () => (size === 1 ? proposal() : { calls: several(size, proposal) }),
          allowed: (reply: StepView & { items?: StepView[] }) =>
            (reply.items ?? [reply]).filter(({ verdict }) => verdict === 'allow').length,
        }
      },
      async settle() {
        // The end of a run seals the log.
        await (await clerk.open({ stream: 'payments' })).halt()
        for (let attempt = 0; attempt < 600; attempt++) {
          const { items } = await admin.call('GET /v1/logs')
          if (items.every(({ log, size, sealed }) => log === 'directory' || sealed === size)) return
          await sleep(100)
        }
        throw new Error('The receipts were not sealed.')
      },
      stop: () => runtime.dispose(),
    }
    return self
  }

  return { runtime, tenant }
}
