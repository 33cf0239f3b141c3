# The guard calls all three services itself. The agent holds none of their credentials.
version: 1
roles: [helpdesk, assistant, lead]

streams:
  support:
    openers: [helpdesk]
    actors: [assistant]
    approvers: { role: lead }
    supervisors: [lead]
    input:
      type: object
      required: [shop, charge]
      properties: { shop: { type: string }, charge: { type: string } }
      additionalProperties: false
    budgets:
      - { id: daily-refunds, actions: [refund], sum: args.cents, max: 50000, per: stream, window: 24h, else: ask }
    done:
      - { id: refunded, action: refund, message: Refund the ticket's charge first. }

    contracts:
      refund:
        description: Refund part or all of the ticket's charge.
        effect: irreversible
        args:
          type: object
          required: [charge, cents]
          properties: { charge: { type: string }, cents: { type: integer, minimum: 1 } }
          additionalProperties: false
        require:
          - { id: own-charge, that: args.charge == input.charge, message: "Refund only {{ input.charge }}." }
        once: exact(args.charge)
        executor:
          http:
            url: https://payments.example.com/v1/charges/{charge}/refunds
            encoding: form
            body: "{'amount': args.cents, 'metadata': {'source': 'support'}}"
            secret: "shop-{{ input.shop }}"
            idempotent: true

      post:
        description: Tell the support channel.
        effect: irreversible
        autonomous: The channel is fixed, and only staff read it.
        args:
          type: object
          required: [text]
          properties: { text: { type: string, maxLength: 500 } }
          additionalProperties: false
        executor:
          http:
            url: https://chat.example.com/api/chat.postMessage
            body: "{'channel': 'support', 'text': args.text}"
            secret: chat
            # After its own internal errors, this service may have posted all the same.
            failed_when: "!response.body.ok && !(response.body.error in ['internal_error', 'fatal_error'])"

      merge:
        description: Merge a pull request of the help centre.
        effect: irreversible
        ask: true
        args:
          type: object
          required: [number]
          properties: { number: { type: integer, minimum: 1 } }
          additionalProperties: false
        executor:
          http:
            method: PUT
            url: https://code.example.com/repos/acme/help-centre/pulls/{number}/merge
            headers: { Api-Version: "2026-09-30" }
            secret: code
            poll: { url: response.headers.location, until: "response.body.state == 'merged'", every: 1s }
