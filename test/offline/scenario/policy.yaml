# Uses everything that a scenario can drive. policy.test.yaml, beside it, makes every rule fail.
version: 1
roles: [app, clerk, controller, bank, compliance]
streams:
  refunds:
    openers: [app]
    actors: [clerk]
    supervisors: [controller]
    approvers: { role: controller }
    grants: { max_ttl: 30m }
    ttl: 30d
    input: { type: object, properties: { shop: { type: string } }, additionalProperties: false }
    phases: [working, closed]
    require:
      - { id: weekday, that: "now.getDayOfWeek() in [1, 2, 3, 4, 5]" }
    contracts:
      get_order:
        effect: read
        executor: { http: { url: "https://shop.example.com/order" } }
        ensure:
          - { id: found, that: has(result.id), else: fail }
        learn: { orders: "{result.id: result}" }
      refund:
        effect: irreversible
        executor: { role: bank }
        from: working
        args:
          type: object
          required: [order, amount]
          properties: { order: { type: string }, amount: { type: number } }
          additionalProperties: false
        once: args.order
        require:
          - { id: known, that: args.order in facts.orders || said(args.order), message: Look the order up first. }
          - { id: small, that: args.amount <= 100, else: ask }
        ensure:
          - { id: settled, that: result.settled }
      hold:
        effect: reversible
        resource: "'order/' + args.order"
        rollback: { action: release, args: "{'order': args.order}" }
        require:
          - { id: senior, that: has(principal.attributes.senior), else: grant }
      release: { effect: reversible, rollback: { plan: Hold it again. } }
      close:
        effect: irreversible
        to: closed
        ask: true
        approvers: { role: controller, quorum: 2 }
        verifier: { role: compliance }
    budgets:
      - { id: daily, actions: [refund], sum: args.amount, max: 500, per: stream, window: 24h }
    monitors:
      - { id: probing, denials: 3, window: 1m, then: halt }
    done:
      - { id: refunded, action: refund }
  notes:
    actors: [clerk]
    memory: { review: false }
    contracts:
      note: { effect: read, executor: { role: bank } }
    done:
      - { id: noted, action: note }
