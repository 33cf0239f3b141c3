import { Interlock } from '../../src/sdk'

const amount = {
  type: 'object',
  properties: { amount: { type: 'number', minimum: 0 } },
  required: ['amount'],
  additionalProperties: false,
}

const POLICY = {
  version: 1,
  roles: ['app', 'agent', 'manager', 'bank', 'checker'],
  streams: {
    shop: {
      openers: ['app'],
      actors: ['agent'],
      supervisors: ['manager'],
      approvers: { role: 'manager' },
      contracts: {
        look_up: { effect: 'read', description: 'Find a customer.', redact: ['card'] },
        refund: {
          effect: 'irreversible',
          description: 'Refund an amount.',
          args: amount,
          require: [
            { id: 'ceiling', that: 'args.amount <= 500', message: 'Refund 500 at most.' },
            { id: 'large', that: 'args.amount <= 100', else: 'ask' },
          ],
        },
        pay: {
          effect: 'irreversible',
          autonomous: 'Small sums.',
          description: 'Pay an amount.',
          args: amount,
          executor: { role: 'bank' },
          once: 'string(args.amount)',
        },
        remove: {
          effect: 'irreversible',
          args: {
            type: 'object',
            properties: { id: { type: 'string' }, note: { type: 'string' }, cents: { type: 'number' } },
          },
          once: 'args.id',
          require: [
            { id: 'gently', that: '!has(args.force)' },
            { id: 'costly', that: '!has(args.cents)', else: 'ask' },
          ],
        },
        cancel: { effect: 'irreversible', args: amount, require: [{ id: 'sure', that: 'false', else: 'confirm' }] },
        call: { effect: 'read', require: [{ id: 'named', that: 'said(args.who)' }] },
        publish: { effect: 'irreversible', autonomous: 'Checked.', verifier: { role: 'checker', when: 'both' } },
      },
      done: [{ id: 'paid', action: 'pay', message: 'Pay first.' }],
    },
  },
}

export const OPENING = { stream: 'shop', message: 'Refund me.', participants: ['agent'] }

/** A tenant of its own, with an SDK client for each principal. `agentOptions` go to the agent's alone. */
export async function shop(guard, agentOptions = {}) {
  const keys = await guard.tenant(POLICY, {
    app: ['service', 'app'],
    agent: ['agent', 'agent'],
    manager: ['human', 'manager'],
    bank: ['service', 'bank'],
    checker: ['service', 'checker'],
  })
  const as = (name, options = {}) => new Interlock({ url: guard.url, key: keys[name].key, ...options })
  const [app, agent] = [as('app'), as('agent', agentOptions)]
  const run = (await app.open(OPENING)).as(agent)
  return { app, agent, run, keys, admin: as('admin'), manager: as('manager'), bank: as('bank'), checker: as('checker') }
}
