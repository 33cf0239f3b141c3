version: 1
roles: [app, clerk, controller, bank, mailer]

streams:
  payments:
    description: Pay one invoice, and tell the supplier.
    # The app opens the run, so the agent cannot choose its own task or put words in the user's mouth.
    openers: [app]
    actors: [clerk]
    supervisors: [controller]
    approvers: { role: controller }
    input:
      type: object
      required: [invoice]
      properties: { invoice: { type: string } }
      additionalProperties: false
    # Holds for every action, so an injection cannot turn the agent to some other invoice.
    require:
      - id: this-invoice
        that: args.invoice == input.invoice
        message: This run is about {{ input.invoice }} alone.

    contracts:
      get_invoice:
        description: Look up an invoice, and its supplier's account and address on file.
        effect: read
        executor: { role: bank }
        args:
          type: object
          required: [invoice]
          properties: { invoice: { type: string } }
          additionalProperties: false
        # Only these fields become facts. The supplier writes `note`, so nothing in it is trusted.
        learn:
          invoices: "{args.invoice: {'amount': result.amount, 'iban': result.iban, 'email': result.email}}"

      pay:
        description: Pay an invoice in full, in euros.
        effect: irreversible
        executor: { role: bank }
        approvers: { role: controller, quorum: 2 }
        args:
          type: object
          required: [invoice, iban, amount]
          properties:
            invoice: { type: string }
            iban: { type: string }
            amount: { type: number, exclusiveMinimum: 0 }
          additionalProperties: false
        once: args.invoice
        require:
          - id: invoice-amount
            that: args.invoice in facts.invoices && args.amount == facts.invoices[args.invoice].amount
            message: Look the invoice up first, and pay exactly its amount.
          - id: known-account
            that: said(args.iban) || (args.invoice in facts.invoices && args.iban == facts.invoices[args.invoice].iban)
            message: Pay the supplier's account on file, or one that the user named.
          # `said` shows where an account came from, and not consent: "GB33 is a fraud" names GB33.
          - id: new-account
            that: "!said(args.iban) || (args.invoice in facts.invoices && args.iban == facts.invoices[args.invoice].iban)"
            else: ask
            message: Two controllers must approve an account that is not on file.
          - id: large-payment
            that: args.amount <= 1000
            else: ask
            message: Two controllers must approve a payment over 1,000.
          - id: ceiling
            that: args.amount <= 20000
            message: No agent may pay over 20,000. Hand this invoice to a controller.
        ensure:
          - id: settled
            that: result.status == 'settled' && result.iban == args.iban && result.amount == args.amount

      send_remittance:
        description: Tell the supplier that an invoice is paid. Name each attachment with its SHA-256.
        effect: irreversible
        executor: { role: mailer }
        # An approval covers these exact args, and through the hashes, the bytes of each attachment.
        ask: true
        args:
          type: object
          required: [invoice, to, body, attachments]
          properties:
            invoice: { type: string }
            to: { type: string }
            body: { type: string, maxLength: 2000 }
            attachments:
              type: array
              items:
                type: object
                required: [name, sha256]
                properties:
                  name: { type: string, pattern: '^\w[\w.-]*$' }
                  sha256: { type: string, pattern: "^[0-9a-f]{64}$" }
                additionalProperties: false
          additionalProperties: false
        require:
          - id: known-recipient
            that: args.invoice in facts.invoices && args.to == facts.invoices[args.invoice].email
            message: Look the invoice up first, and write to the supplier's address on file.
        # The mailer reports what left. Any difference pauses the run for a controller.
        ensure:
          - id: sent-as-approved
            that: result.to == args.to && result.body == args.body && result.attachments == args.attachments
            message: What was sent is not what was approved.

    budgets:
      # Across all runs and all agents, so neither a new run nor many small payments get around it.
      - { id: daily, actions: [pay], sum: args.amount, max: 25000, per: stream, window: 24h }

    done:
      - id: paid
        action: pay
        message: The bank must settle {{ input.invoice }} first.
