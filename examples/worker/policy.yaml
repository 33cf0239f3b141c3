version: 1
roles: [app, assistant, manager]

streams:
  support:
    openers: [app]
    actors: [assistant]
    # A manager has a day to answer, and the Worker then has a day to take the answer up.
    approvers: { role: manager, ttl: 24h }
    notify: { url: "https://support.example.com/webhook", secret: support-webhook }
    contracts:
      refund:
        description: Refund an order.
        effect: irreversible
        args:
          type: object
          properties: { order: { type: string }, euros: { type: number, exclusiveMinimum: 0 } }
          required: [order, euros]
          additionalProperties: false
        once: args.order
        require:
          - { id: large, that: args.euros <= 50, else: ask, message: A manager approves refunds over 50 euros. }
