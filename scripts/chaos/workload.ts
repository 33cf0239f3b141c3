import type { CallRoute } from '../../src/api/call'
import type { Receipt } from '../../src/api/receipts'
import type { Proposal, StepView } from '../../src/api/steps'
import { sha256 } from '../../src/base/hash'

export const CUSTOMERS = 4
/** Above this, a payment needs a grant. */
export const SMALL = 80
const STEPS_PER_RUN = 20
const GRANT_USES = 1
/** Many receipts in one journal row. */
const BATCH_SIZE = 10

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
  /** What the collector took, in order and with repeats. */
  readonly exported: Receipt[] = []
  readonly receipts: string[] = []
  readonly runs: string[] = []
  readonly steps: StepView[] = []
  readonly effects: Effect[] = []
  /** Refresh tokens that were presented after they had been spent. */
  readonly spentTokens: string[] = []
  /** Which of a retry, a poll and a refresh the upstream has seen. */
  readonly quirks = new Set<string>()
  /** How often each may be used for one customer. */
  readonly grants = new Map<string, number>()
}

/** Whole numbers below a bound, the same for the same seed. */
export function seeded(seed: string): (bound: number) => number {
  let drawn = 0
  return (bound) => Number.parseInt(sha256(`${seed}/${drawn++}`).slice(0, 8), 16) % bound
}

const ACTIONS = ['pay', 'pay', 'pay', 'charge', 'queue', 'wire', 'wire', 'wire']

/** The bank claims `wire`, and the guard performs the rest. Every limit is per customer. */
export function policyFor(upstream: string, budget: number): object {
  const payment = {
    effect: 'irreversible',
    autonomous: 'The budget bounds it.',
    args: { type: 'object', required: ['invoice', 'amount'] },
    resource: "'invoice/' + args.invoice",
    once: 'args.invoice',
    require: [{ id: 'small', that: `args.amount <= ${SMALL}`, else: 'grant' }],
  }
  const poll = { url: 'response.headers.location', until: 'response.body.done', every: '1s' }
  const payments = {
    actors: ['clerk'],
    approvers: { role: 'boss' },
    input: { type: 'object', required: ['customer'] },
    partition: { by: 'input.customer', shards: 3 },
    rate: { max: 1_000_000, window: '1m', per: 'principal' },
    budgets: [{ id: 'total', sum: 'args.amount', max: budget, per: 'stream', window: '1d' }],
    contracts: {
      pay: { ...payment, executor: { http: { url: `${upstream}/pay` } } },
      charge: { ...payment, executor: { http: { url: `${upstream}/charge`, secret: 'bank', idempotent: true } } },
      queue: { ...payment, executor: { http: { url: `${upstream}/queue`, secret: 'bank', poll } } },
      wire: { ...payment, executor: { role: 'bank' } },
    },
  }
  return { version: 1, roles: ['clerk', 'boss', 'bank'], streams: { payments } }
}

export interface Agent {
  readonly id: string
  readonly clerk: CallRoute
  readonly boss: CallRoute
  readonly bank: CallRoute
  readonly witness: Witness
  /** How many different invoices there are, so that agents contend for them. */
  readonly invoices: number
  draw(bound: number): number
  /** How many of these may be proposed: fewer, once the steps run out. */
  takeSteps(wanted: number): number
}

/** One run after another, each under a new grant, until the steps run out. */
export async function work(agent: Agent): Promise<void> {
  const { id, clerk, boss, witness, draw } = agent
  for (let more = true; more; ) {
    const customer = `customer-${draw(CUSTOMERS)}`
    const terms = { stream: 'payments', actions: [...new Set(ACTIONS)], resource: '*', purpose: 'Chaos', ttl: '1h' }
    const grant = await boss('POST /v1/grants', { body: { ...terms, principal: id, uses: GRANT_USES } })
    witness.grants.set(grant.id, GRANT_USES)
    const { id: run } = await clerk('POST /v1/runs', { body: { stream: 'payments', input: { customer } } })
    witness.runs.push(run)
    const steps: StepView[] = []
    for (let count = 0; more && count < STEPS_PER_RUN; ) {
      const wanted = draw(20) === 0 ? BATCH_SIZE : 1
      const proposals = Array.from({ length: agent.takeSteps(wanted) }, () => proposalFor(agent, customer))
      more = proposals.length === wanted
      count += wanted
      for (const step of await propose(clerk, run, proposals)) {
        steps.push(step)
        await followUp(agent, step)
      }
    }
    // Half the runs wait for their retries and polls, and half are halted in the middle of them.
    for (const { id: step } of draw(2) === 0 ? steps.filter(({ status }) => status === 'running') : [])
      await untilFinished(agent, { run, step })
    await clerk('POST /v1/runs/{run}/halt', { params: { run } })
    // A grant has its uses for each customer, so old ones would leave none scarce.
    if (draw(4) > 0) await boss('DELETE /v1/grants/{id}', { params: { id: grant.id } })
  }
}

async function untilFinished({ clerk, witness }: Agent, params: { run: string; step: string }): Promise<void> {
  const query = { wait: 60, status: 'running' } as const
  const { status, receipt } = await clerk('GET /v1/runs/{run}/steps/{step}', { params, query })
  if (status === 'running') throw new Error(`The step ${params.step} was left running.`)
  witness.receipts.push(receipt)
}

function proposalFor({ invoices, draw }: Agent, customer: string): Proposal {
  const action = ACTIONS[draw(ACTIONS.length)] as string
  return { action, args: { customer, invoice: `${action}-${draw(invoices)}`, amount: 1 + draw(100) } }
}

async function propose(clerk: CallRoute, run: string, calls: Proposal[]): Promise<StepView[]> {
  if (calls.length <= 1)
    return Promise.all(calls.map((body) => clerk('POST /v1/runs/{run}/steps', { params: { run }, body })))
  const { items } = await clerk('POST /v1/runs/{run}/batch', { params: { run }, body: { calls } })
  return items.map((item) => {
    if ('code' in item) throw new Error(`A call of a batch was refused: ${item.detail}`)
    return item
  })
}

async function followUp({ bank, witness }: Agent, step: StepView): Promise<void> {
  witness.steps.push(step)
  witness.receipts.push(step.receipt)
  if (step.status !== 'allowed') return

  const params = { run: step.run, step: step.id }
  const claimed = await bank('POST /v1/runs/{run}/steps/{step}/claim', { params })
  witness.effects.push({ ...(claimed.args as unknown as Payment), step: claimed.id })
  const reported = await bank('POST /v1/runs/{run}/steps/{step}/result', { params, body: { result: {} } })
  witness.receipts.push(claimed.receipt, reported.receipt)
}
