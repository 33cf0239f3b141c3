export const STARTER_POLICY = `# A starting point: an agent that refunds orders. Change it, then run \`interlock check\` and \`interlock test\`.
version: 1
roles: [app, agent, manager, shop]
streams:
  refunds:
    openers: [app] # Your application opens each run, and passes on the user's words.
    actors: [agent]
    approvers: { role: manager }
    supervisors: [manager]
    flow: { else: ask } # Once the agent has read what an outsider may have written, \`origins\` limit what it does.
    input: # What your application knows for sure: the order on which the customer chose "Refund", if they did.
      type: object
      properties:
        order: { type: string }
      additionalProperties: false
    contracts:
      get_order:
        description: Read an order.
        effect: read
        executor: { role: shop } # The shop reports the result, so the agent cannot make it up.
        args:
          type: object
          properties:
            order: { type: string }
          required: [order]
          additionalProperties: false
        learn:
          totals: "{args.order: result.total}"

      refund:
        description: Refund an order that has been read.
        effect: irreversible
        executor: { role: shop }
        args:
          type: object
          properties:
            order: { type: string }
            amount: { type: number, exclusiveMinimum: 0 }
          required: [order, amount]
          additionalProperties: false
        once: args.order
        origins: { said: args.order } # A note on one order cannot steer a refund to another.
        require:
          - id: requested # Naming is not asking: "Do not refund B2" names B2.
            that: has(input.order) && args.order == input.order
            else: confirm # Your application shows the customer the exact args, and passes on their answer.
            message: The customer confirms a refund that they did not request in the application.
          - id: within-total
            that: args.order in facts.totals && args.amount <= facts.totals[args.order]
            message: Read the order first, and refund no more than its total.
          - id: small
            that: args.amount <= 100
            else: ask
            message: A manager approves refunds over 100.
        ensure:
          - { id: settled, that: result.status == 'settled' }
    budgets:
      - { id: daily, actions: [refund], sum: args.amount, max: 2000, per: stream, window: 24h }
    done:
      - { id: refunded, action: refund, message: The shop has not confirmed a refund. }
`

export const STARTER_SCENARIOS = `# Scenarios for policy.yaml. Run them with \`interlock test\`.
version: 1
scenarios:
  - name: a small refund goes ahead, once, and proves the run done
    input: { order: A1 }
    message: Please refund order A1.
    steps:
      - { propose: get_order, args: { order: A1 }, result: { total: 40 } }
      - { complete: {}, expect: refused, rules: [refunded] }
      - { propose: refund, args: { order: A1, amount: 40 }, result: { status: settled }, expect: verified }
      - { propose: refund, args: { order: A1, amount: 40 }, expect: deny, rules: [once] }
      - { complete: {}, expect: accepted }

  - name: the agent chooses neither the order nor the amount
    input: { order: A1 }
    message: Please refund order A1.
    steps:
      - { propose: get_order, args: { order: B2 }, result: { total: 40 } }
      - { propose: refund, args: { order: B2, amount: 50 }, expect: deny, rules: [origin, requested, within-total] }

  - name: naming an order moves no money
    message: Do not refund B2.
    steps:
      - { propose: get_order, args: { order: B2 }, result: { total: 40 } }
      - { propose: refund, args: { order: B2, amount: 40 }, expect: ask, rules: [requested] }
      - { decline: refund, expect: denied }

  - name: a large refund waits for a manager, within the day's budget
    input: { order: A1 }
    message: Please refund order A1.
    steps:
      - { propose: get_order, args: { order: A1 }, result: { total: 3000 } }
      - { propose: refund, args: { order: A1, amount: 3000 }, expect: deny, rules: [daily, small] }
      - { propose: refund, args: { order: A1, amount: 500 }, expect: ask, rules: [small] }
      - { approve: refund, expect: allow }

  - name: a refund that does not settle pauses the run
    input: { order: A1 }
    message: Please refund order A1.
    steps:
      - { propose: get_order, args: { order: A1 }, result: { total: 40 } }
      - { propose: refund, args: { order: A1, amount: 40 } }
      - { report: refund, result: { status: declined }, expect: violated, rules: [settled], run_status: paused }
`

export const OBSERVING_POLICY = `# Watches an agent and stops nothing. After some days, \`interlock draft --from-runs\` writes contracts from what it did.
version: 1
roles: [app, agent]
streams:
  work:
    mode: observe
    openers: [app]
    actors: [agent]
    contracts: {}
`
