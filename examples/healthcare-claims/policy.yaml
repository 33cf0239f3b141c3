version: 1
roles: [portal, adjuster, privacy_officer, records]

streams:
  claims:
    description: Settle health insurance claims, seeing no more of a patient than that takes.
    openers: [portal]
    actors: [adjuster]
    supervisors: [privacy_officer]
    approvers: { role: privacy_officer }
    grants: { max_ttl: 1h, require_ticket: true }
    # Payloads hold patient data, so they are erased early. Receipts hold only salted hashes, and stay.
    retain: 7d

    # Holds for every action. An admin sets a principal's attributes; an agent cannot.
    require:
      - id: own-region
        that: has(principal.attributes.region) && args.region == principal.attributes.region
        message: Work only in the region that an admin assigned to you.

    contracts:
      read_claim:
        description: Read a claim, without what identifies the patient.
        effect: read
        executor: { role: records }
        args: &one-claim
          type: object
          required: [region, claim]
          properties: { region: { type: string }, claim: { type: string } }
          additionalProperties: false
        # The agent chooses `args.region`, so the record's own region is checked too. A failed read shows nothing.
        ensure:
          - id: claim-in-region
            that: result.region == args.region
            else: fail
            message: That claim belongs to another region. Leave it to an adjuster there.
        redact: [patient.name, patient.ssn, patient.birth_date]
        obligations: [patient_data]
        learn:
          amounts: "{args.claim: result.amount}"

      settle_claim:
        description: Approve a claim for payment.
        effect: irreversible
        autonomous: Each adjuster has a limit for one claim, and the budget bounds a day's total.
        executor: { role: records }
        args: *one-claim
        once: args.claim
        require:
          - id: within-limit
            that: args.claim in facts.amounts && facts.amounts[args.claim] <= principal.attributes.limit
            message: Read the claim first. You may settle claims of up to {{ principal.attributes.limit }}.

      export_claims:
        description: Write a region's claims, with patients' identities, to the regulator's drop folder.
        effect: irreversible
        executor: { role: records }
        args:
          type: object
          required: [region]
          properties: { region: { type: string } }
          additionalProperties: false
        resource: "'claims/' + args.region"
        # Nobody holds this right for good. A privacy officer lends it, for one resource and a short time.
        require:
          - { id: elevation, that: "false", else: grant, message: An export needs elevated access. }
        obligations: [patient_data, heightened_logging]

    budgets:
      - id: daily-settlements
        actions: [settle_claim]
        sum: "args.claim in facts.amounts ? facts.amounts[args.claim] : 0"
        max: 50000
        per: principal
        window: 24h

    # An agent that keeps trying other regions is stopped until a privacy officer has looked.
    monitors:
      - { id: probing, denials: 3, window: 10m, then: pause }

    done:
      - { id: settled, action: settle_claim, message: Settle the claim first. }
