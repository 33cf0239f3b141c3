import type { StepView } from '../../src/api/steps'
import { sha256 } from '../../src/base/hash'
import type { Call } from '../../src/sdk/routes'

export const CUSTOMERS = 4
/** Above this, a payment needs a grant. */
export const SMALL = 80
const STEPS_PER_RUN = 20
const GRANT_USES = 1

export interface Payment {
  readonly customer: string
  readonly invoice: string
  readonly amount: number
}

/** A payment as whoever performed it saw it. The checks take this for the truth, and not what the guard says. */
export interface Effect extends Payment {
  readonly step: string
}

/** What the callers were told, and what the bank did. */
export class Witness {
  readonly receipts: string[] = []
  readonly runs: string[] = []
  readonly steps: StepView[] = []
  readonly effects: Effect[] = []
  /** How often each may be used for one customer. */
  readonly grants = new Map<string, number>()
}

/** Whole numbers below a bound, the same for the same seed. */
export function seeded(seed: string): (bound: number) => number {
  let drawn = 0
  return (bound) => Number.parseInt(sha256(`${seed}/${drawn++}`).slice(0, 8), 16) % bound
}

/** The guard performs `pay`, and the bank claims `wire`. Every limit is per customer. */
export function policyFor(upstream: string, budget: number): object {
  const payment = {
    effect: 'irreversible',
    autonomous: 'The budget bounds it.',
    args: { type: 'object', required: ['invoice', 'amount'] },
    resource: "'invoice/' + args.invoice",
    once: 'args.invoice',
    require: [{ id: 'small', that: `args.amount <= ${SMALL}`, else: 'grant' }],
  }
  const payments = {
    actors: ['clerk'],
    approvers: { role: 'boss' },
    input: { type: 'object', required: ['customer'] },
    partition: { by: 'input.customer', shards: 3 },
    rate: { max: 1_000_000, window: '1m', per: 'principal' },
    budgets: [{ id: 'total', sum: 'args.amount', max: budget, per: 'stream', window: '1d' }],
    contracts: {
      pay: { ...payment, executor: { http: { url: upstream } } },
      wire: { ...payment, executor: { role: 'bank' } },
    },
  }
  return { version: 1, roles: ['clerk', 'boss', 'bank'], streams: { payments } }
}

export interface Agent {
  readonly id: string
  readonly clerk: Call
  readonly boss: Call
  readonly bank: Call
  readonly witness: Witness
  /** How many different invoices there are, so that agents contend for them. */
  readonly invoices: number
  draw(bound: number): number
  /** False once enough steps have been proposed. */
  takeTurn(): boolean
}

/** One run after another, each under a new grant, until the steps run out. */
export async function work(agent: Agent): Promise<void> {
  const { id, clerk, boss, witness, draw } = agent
  for (let more = true; more; ) {
    const customer = `customer-${draw(CUSTOMERS)}`
    const terms = { stream: 'payments', actions: ['pay', 'wire'], resource: '*', purpose: 'Chaos', ttl: '1h' }
    const grant = await boss('POST /v1/grants', { body: { ...terms, principal: id, uses: GRANT_USES } })
    witness.grants.set(grant.id, GRANT_USES)
    const { id: run } = await clerk('POST /v1/runs', { body: { stream: 'payments', input: { customer } } })
    witness.runs.push(run)
    for (let count = 0; count < STEPS_PER_RUN; count++) {
      more = agent.takeTurn()
      if (!more) break
      await pay(agent, run, customer)
    }
    await clerk('POST /v1/runs/{run}/halt', { params: { run } })
    // A grant has its uses for each customer, so old ones would leave none scarce.
    if (draw(4) > 0) await boss('DELETE /v1/grants/{id}', { params: { id: grant.id } })
  }
}

async function pay({ clerk, bank, witness, invoices, draw }: Agent, run: string, customer: string): Promise<void> {
  const action = draw(3) === 0 ? 'wire' : 'pay'
  const args = { customer, invoice: `${action}-${draw(invoices)}`, amount: 1 + draw(100) }
  const step = await clerk('POST /v1/runs/{run}/steps', { params: { run }, body: { action, args } })
  witness.steps.push(step)
  witness.receipts.push(step.receipt)
  if (step.status !== 'allowed') return

  const params = { run, step: step.id }
  const claimed = await bank('POST /v1/runs/{run}/steps/{step}/claim', { params })
  witness.effects.push({ ...(claimed.args as unknown as Payment), step: claimed.id })
  const reported = await bank('POST /v1/runs/{run}/steps/{step}/result', { params, body: { result: {} } })
  witness.receipts.push(claimed.receipt, reported.receipt)
}
