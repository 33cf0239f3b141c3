import { expect } from 'vitest'
import type { Client, Guard } from '../support/guard'

// One small business for the tests of the service. A test adds the keys that it is about.

export const PEOPLE = {
  app: ['service', 'app'],
  clerk: ['agent', 'clerk'],
  helper: ['agent', 'clerk'],
  dana: ['human', 'controller'],
  eli: ['human', 'controller'],
  bank: ['service', 'bank'],
}

const ON_INVOICE = { effect: 'irreversible', executor: { role: 'bank' }, resource: "'invoice/' + args.id" }

export const LOOK = { effect: 'read' }
/** A write that its proposer performs. */
export const NOTE = { effect: 'reversible', rollback: { plan: 'Strike it out.' } }
export const PAY = { ...ON_INVOICE, require: [{ id: 'small', that: 'args.amount <= 1000', else: 'ask' }] }
export const REFUND = { ...ON_INVOICE, require: [{ id: 'granted', that: 'false', else: 'grant' }] }

export const SMALL = { id: '7', amount: 10 }
export const LARGE = { id: '7', amount: 2500 }

export const GRANT = {
  principal: 'clerk',
  stream: 'treasury',
  actions: ['refund'],
  resource: 'invoice/*',
  purpose: 'Undo a double charge.',
  ttl: '10m',
  uses: 3,
}

export const streamWith = ({ contracts = {}, ...keys } = {}) => ({
  openers: ['app'],
  actors: ['clerk'],
  supervisors: ['controller'],
  approvers: { role: 'controller' },
  ...keys,
  contracts: { look: LOOK, note: NOTE, pay: PAY, refund: REFUND, ...contracts },
})

export const policyWith = (keys = {}, otherStreams = {}) => ({
  version: 1,
  roles: ['app', 'clerk', 'controller', 'bank'],
  streams: { treasury: streamWith(keys), ...otherStreams },
})

/** A new tenant whose stream has these keys, with one run open. */
export async function treasury(guard: Guard, keys = {}, otherStreams = {}) {
  const people = await guard.tenant(policyWith(keys, otherStreams), PEOPLE)
  const open = (body = {}) =>
    people.app.post('/v1/runs', {
      stream: 'treasury',
      input: { customer: 'c0' },
      participants: ['clerk', 'helper'],
      ...body,
    })
  async function hire(id: string, kind: string, ...roles: string[]) {
    return guard.client((await people.admin.post('/v1/principals', { id, kind, roles })).key)
  }
  return { ...people, open, hire, run: await open() }
}

/** The path of a run or a step, or of something under it. */
export const at = ({ id, run }: { id: string; run?: string }, ...rest: string[]) =>
  ['/v1/runs', ...(run ? [run, 'steps', id] : [id]), ...rest].join('/')

export const propose = (agent: Client, run, action: string, args = {}, more = {}) =>
  agent.post(at(run, 'steps'), { action, args, ...more })

export const approve = (human: Client, step) => human.post(at(step, 'approval'), { decision: 'approve' })

export async function perform(executor: Client, step, outcome: object = { result: {} }) {
  if (step.status !== 'running') await executor.post(at(step, 'claim'))
  return executor.post(at(step, 'result'), outcome)
}

export async function activate(admin: Client, policy: unknown, options = {}) {
  const { hash } = await admin.post('/v1/policies', policy)
  return admin.post(`/v1/policies/${hash}/activate`, options)
}

/** A step's status, then the rules that it gives as reasons: `denied once`. */
export const stateOf = ({ status, reasons }) => [status, ...reasons.map(({ rule }) => rule)].join(' ')

/** A reply's status, then its problem's code if it has one: `403 forbidden`. */
export async function outcome(client: Client, method: string, path: string, body?: unknown, headers = {}) {
  const reply = await client.try(method, path, body, headers)
  return reply.status < 400 ? String(reply.status) : `${reply.status} ${reply.body?.code}`
}

/** Every item of a list, page by page. */
export async function listAll(client: Client, path: string) {
  const items = []
  for (let cursor = ''; cursor !== null; ) {
    const page = await client.get(`${path}${path.includes('?') ? '&' : '?'}cursor=${cursor}`)
    items.push(...page.items)
    cursor = page.cursor
  }
  return items
}

export const race = <Value>(count: number, attempt: (index: number) => Promise<Value>) =>
  Promise.all(Array.from({ length: count }, (_, index) => attempt(index)))

/** How often each value occurs. */
export function tally(values: string[]) {
  const counts: Record<string, number> = {}
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1
  return counts
}

export function expectOneChain(receipts) {
  expect(receipts.length).toBeGreaterThan(0)
  expect(receipts.map(({ seq, prev }) => [seq, prev])).toEqual(
    receipts.map((_, index) => [index, receipts[index - 1]?.hash ?? null]),
  )
}
