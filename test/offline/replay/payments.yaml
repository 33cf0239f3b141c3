# Uses every part of a policy whose verdicts depend on something outside the run.
version: 1
roles: [app, clerk, controller, bank, screener]
streams:
  payments:
    openers: [app]
    actors: [clerk]
    supervisors: [controller]
    approvers: { role: controller, ttl: 10m }
    queue: 2
    contracts:
      look_up:
        effect: read
        timeout: 1s
        learn: { payees: "[result.payee]" }
      pay:
        effect: reversible
        rollback: { action: refund, args: "{'id': args.id}", within: 20m }
        executor: { role: bank }
        event: commit
        args:
          type: object
          required: [id, payee, amount]
          properties: { id: { type: integer }, payee: { type: string }, amount: { type: number, minimum: 0 } }
        resource: "'invoice/' + string(args.id)"
        once: args.id
        require:
          - { id: known-payee, that: said(args.payee) || args.payee in facts.payees }
          - { id: small, that: args.amount <= 100, else: ask }
          - { id: domestic, that: args.payee != 'abroad', else: grant }
        ensure:
          - { id: settled, that: result.settled }
      refund:
        effect: irreversible
        autonomous: It only returns money.
        executor: { role: bank }
      publish:
        effect: read
        verifier: { role: screener, when: both }
    budgets:
      - { id: hourly, actions: [pay], sum: args.amount, max: 400, per: stream, window: 1h }
      - { id: each, actions: [pay], max: 3, per: run, else: ask }
    monitors:
      - { id: probing, denials: 6, window: 30m, per: principal, then: pause }
    done:
      - { id: paid, action: pay }
