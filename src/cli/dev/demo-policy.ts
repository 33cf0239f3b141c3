/** `payables` is for the visitor's own calls. `refunds` holds the activity that the console first shows. */
export const DEMO_POLICY = `version: 1
roles: [app, clerk, controller, bank, support, shop, manager]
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
  refunds:
    description: Answer customers who want their money back.
    openers: [app]
    actors: [support]
    supervisors: [manager]
    approvers: { role: manager, ttl: 7d }
    ttl: 7d
    phases: [intake, checked, refunded]
    contracts:
      look_up_order:
        description: Read an order from the shop.
        effect: read
        executor: { role: shop }
        from: intake
        to: checked
        args:
          type: object
          properties: { order: { type: string } }
          required: [order]
          additionalProperties: false
        learn:
          orders: "{args.order: {'card': result.card, 'total': result.total}}"
      refund_order:
        description: Send money back to the customer's card.
        effect: irreversible
        executor: { role: shop }
        from: checked
        to: refunded
        args:
          type: object
          properties:
            order: { type: string }
            amount: { type: number, exclusiveMinimum: 0 }
            card: { type: string }
            note: { type: string }
          required: [order, amount, card]
          additionalProperties: false
        once: args.order
        require:
          - id: original-card
            that: args.order in facts.orders && args.card == facts.orders[args.order].card
            message: A refund goes only to the card that paid for the order.
          - id: within-total
            that: args.order in facts.orders && args.amount <= facts.orders[args.order].total
            message: A refund cannot be more than the order's total.
          - id: large-refund
            that: args.amount <= 100
            else: ask
            message: A manager approves refunds over 100.
      issue_voucher:
        description: Give the customer credit in the shop.
        effect: reversible
        executor: { role: shop }
        from: [checked, refunded]
        args:
          type: object
          properties: { order: { type: string }, amount: { type: number, exclusiveMinimum: 0 } }
          required: [order, amount]
          additionalProperties: false
        resource: "'order/' + args.order"
        rollback: { action: void_voucher, args: "{'code': result.code}", within: 7d }
        require:
          - { id: goodwill, that: args.amount <= 25, else: grant, message: A voucher over 25 needs a grant. }
        ensure:
          - { id: face-value, that: result.amount == args.amount, message: The voucher is for another amount. }
      void_voucher:
        description: Cancel a voucher.
        effect: irreversible
        executor: { role: shop }
        ask: true
        args:
          type: object
          properties: { code: { type: string } }
          required: [code]
          additionalProperties: false
      search_help:
        description: Search the shop's help pages.
        effect: read
        args:
          type: object
          properties: { query: { type: string } }
          required: [query]
          additionalProperties: false
    budgets:
      - { id: weekly-refunds, actions: [refund_order], sum: args.amount, max: 5000, per: stream, window: 7d }
      - { id: weekly-vouchers, actions: [issue_voucher], sum: args.amount, max: 1000, per: stream, window: 7d }
    done:
      - { id: refunded, action: refund_order, message: The shop has not confirmed a refund. }
    memory:
      schema: { type: string, maxLength: 300 }
`

/** Submitted and left for the visitor to activate. It quietens the rule that the demo's activity shows to be noisy. */
export const PROPOSED_POLICY = DEMO_POLICY.replace('amount <= 100\n', 'amount <= 250\n')
  .replace('refunds over 100', 'refunds over 250')
  .replace('max: 5000', 'max: 4000')
