import type { JsonSchema } from '../../src/policy/schema-format'

// What all three servers are asked: may this clerk make this payment?

export const PAYEE = 'DE89370400440532013000'
export const LIMIT = 5000

let invoices = 0

export interface Payment {
  invoice: string
  payee: string
  amount: number
  currency: string
  memo: string
}

export function payment(memoLength = 0): Payment {
  const number = invoices++
  const amount = (1000 + (number % 90_000)) / 100
  const memo = `Office supplies, order ${number}`.padEnd(memoLength, ' and more')
  return { invoice: `INV-${number}`, payee: PAYEE, amount, currency: 'EUR', memo }
}

export const several = <Item>(count: number, make: () => Item): Item[] => Array.from({ length: count }, make)

export const PAYMENT_SCHEMA: JsonSchema = {
  type: 'object',
  required: ['invoice', 'payee', 'amount', 'currency'],
  properties: {
    invoice: { type: 'string' },
    payee: { type: 'string' },
    amount: { type: 'number', exclusiveMinimum: 0 },
    currency: { type: 'string' },
    memo: { type: 'string' },
  },
  additionalProperties: false,
}

/** The five rules, in the CEL of a server that has these names for the args, the caller's attributes and the payees. */
export const rules = (args: string, attributes: string, payees: string): Record<string, string> => ({
  'within-limit': `${args}.amount <= ${attributes}.limit`,
  currency: `${args}.currency in ['EUR', 'USD', 'GBP']`,
  'invoice-number': `${args}.invoice.startsWith('INV-')`,
  'no-link': `!${args}.memo.contains('://')`,
  'known-payee': `${args}.payee in ${payees}`,
})
