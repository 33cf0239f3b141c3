import { hasCode } from '../../sdk/errors'
import { Interlock } from '../../sdk/interlock'
import type { Connection } from '../connection'
import { columns } from '../terminal'

export const DEMO_POLICY = `version: 1
roles: [app, clerk, controller, bank]
streams:
  payables:
    description: Pay suppliers' invoices.
    openers: [app]
    actors: [clerk]
    supervisors: [controller]
    approvers: { role: controller }
    contracts:
      read_invoice:
        description: Read an invoice from the books.
        effect: read
        executor: { role: bank }
        args:
          type: object
          properties: { invoice: { type: string } }
          required: [invoice]
          additionalProperties: false
        learn:
          invoices: "{args.invoice: {'iban': result.iban, 'amount': result.amount}}"
      pay_invoice:
        description: Send the money for an invoice that has been read.
        effect: irreversible
        executor: { role: bank }
        args:
          type: object
          properties:
            invoice: { type: string }
            iban: { type: string }
            amount: { type: number, exclusiveMinimum: 0 }
          required: [invoice, iban, amount]
          additionalProperties: false
        resource: "'invoice/' + args.invoice"
        once: args.invoice
        require:
          - id: account-on-file
            that: args.invoice in facts.invoices && args.iban == facts.invoices[args.invoice].iban
            message: Money goes only to the account that read_invoice gave for this invoice.
          - id: amount-due
            that: args.invoice in facts.invoices && args.amount == facts.invoices[args.invoice].amount
            message: The amount must be the one that read_invoice gave.
          - id: large-payment
            that: args.amount <= 1000
            else: ask
            message: A controller approves payments over 1,000.
        ensure:
          - id: settled
            that: result.status == 'settled'
    budgets:
      - { id: daily-total, actions: [pay_invoice], sum: args.amount, max: 25000, per: stream, window: 24h }
    done:
      - { id: paid, action: pay_invoice, message: The bank has not confirmed a payment. }
`

/** Each principal holds the role of its own name. */
const PRINCIPALS = {
  app: { kind: 'service', does: 'opens runs' },
  clerk: { kind: 'agent', does: 'proposes' },
  controller: { kind: 'human', does: 'approves' },
  bank: { kind: 'service', does: 'executes' },
} as const

export interface Demo {
  readonly tenant: string
  readonly keys: Record<'admin' | keyof typeof PRINCIPALS, string>
}

/** Creates the demo tenant through the public API, as any operator would. */
export async function seedDemo(root: Connection): Promise<Demo> {
  const tenant = await createTenant(new Interlock(root))
  const admin = new Interlock({ url: root.url, key: tenant.admin.key })
  const { hash } = await admin.call('POST /v1/policies', { body: DEMO_POLICY })
  await admin.call('POST /v1/policies/{hash}/activate', { params: { hash }, body: {} })

  const keys: Record<string, string | undefined> = { admin: tenant.admin.key }
  for (const [id, { kind }] of Object.entries(PRINCIPALS)) {
    keys[id] = (await admin.call('POST /v1/principals', { body: { id, kind, roles: [id] } })).key
  }
  return { tenant: tenant.id, keys: keys as Demo['keys'] }
}

/** A start that was killed while seeding leaves a tenant whose keys are lost, so the next takes a new name. */
async function createTenant(root: Interlock, attempt = 1): Promise<{ id: string; admin: { key: string } }> {
  try {
    return await root.call('POST /v1/tenants', { body: { id: attempt === 1 ? 'demo' : `demo-${attempt}` } })
  } catch (error) {
    if (hasCode(error, 'already-exists') && attempt < 100) return createTenant(root, attempt + 1)
    throw error
  }
}

export function demoLines(url: string, { tenant, keys }: Demo): string[] {
  const people = Object.entries({ admin: { kind: 'human', does: 'manages' }, ...PRINCIPALS })
  const run = { stream: 'payables', message: 'Pay invoice 7.', participants: ['clerk'] }
  return [
    `Keys of the tenant "${tenant}":`,
    '',
    ...columns(people.map(([id, { kind, does }]) => [`${id} (${kind}, ${does})`, keys[id as keyof Demo['keys']]])),
    '',
    'Open a run:',
    '',
    `  curl ${url}/v1/runs -H 'Authorization: Bearer ${keys.app}' \\`,
    `    -H 'Content-Type: application/json' -d '${JSON.stringify(run)}'`,
  ]
}
