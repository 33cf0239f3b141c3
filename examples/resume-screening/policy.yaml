version: 1
roles:
  - recruiter
  - tracker # the applicant tracking system, which holds the résumés
  # One actor for each stage. The orchestrator also opens and completes the run.
  - parser
  - extractor
  - evaluator
  - compliance
  - orchestrator
  # One verifier for each stage. A verifier serves one contract, and never proposes.
  - parse_verifier
  - criteria_verifier
  - score_verifier
  - compliance_verifier
  - decision_verifier

streams:
  screening:
    description: Screen one application.
    openers: [orchestrator]
    supervisors: [recruiter]
    approvers: { role: recruiter }
    input: &application
      type: object
      required: [application]
      properties: { application: { type: string } }
      additionalProperties: false
    # A stage starts only when the one before it has been verified.
    phases: [received, parsed, extracted, evaluated, cleared, decided]

    contracts:
      parse:
        description: Split the résumé into the candidate's identity and work history.
        actors: [parser]
        from: received
        to: parsed
        effect: read
        executor: { role: tracker }
        verifier: { role: parse_verifier, when: after }
        args: *application
        require:
          - &this-application
            id: this-application
            that: args.application == input.application
            message: This run is about {{ input.application }} alone.
        # No agent sees `identity`, and the evaluator is not a reader, so it does not see the history either.
        redact: [identity]
        readers: [extractor, criteria_verifier]

      extract_criteria:
        description: Reduce the work history to what the job asks for.
        actors: [extractor]
        from: parsed
        to: extracted
        effect: read
        # The agent does this itself. Its verifier's agreement is what makes the result evidence.
        verifier: { role: criteria_verifier, when: after }
        args:
          type: object
          required: [parse_step]
          properties: { parse_step: { type: string } } # where the verifier finds the work history
          additionalProperties: false
        # No free text, so neither a protected attribute nor an instruction fits through.
        result: &criteria
          type: object
          required: [skills, years]
          properties:
            skills: { type: array, uniqueItems: true, items: { enum: [typescript, sql, kubernetes] } }
            years: { type: integer, minimum: 0, maximum: 5 } # capped, so that it does not tell age
          additionalProperties: false
        readers: [evaluator]

      evaluate:
        description: Score the criteria from 0 to 100.
        actors: [evaluator]
        from: extracted
        to: evaluated
        effect: read
        verifier: { role: score_verifier, when: after }
        args: *criteria
        require:
          - id: extracted-criteria
            that: count('extract_criteria') > 0 && args == last('extract_criteria').result
            message: Score exactly the criteria that were extracted in this run.
        result:
          type: object
          required: [score]
          properties: { score: { type: integer, minimum: 0, maximum: 100 } }
          additionalProperties: false
        readers: [orchestrator]

      check_compliance:
        description: Check that the candidate agreed to automated screening.
        actors: [compliance]
        from: evaluated
        to: cleared
        effect: read
        verifier: { role: compliance_verifier, when: after }
        args: *application
        require: [*this-application]
        ensure:
          - id: consent
            that: result.consent == true
            message: The candidate did not agree to automated screening. A recruiter must take over.

      decide:
        description: Record the decision.
        actors: [orchestrator]
        from: cleared
        to: decided
        effect: irreversible
        executor: { role: tracker }
        verifier: { role: decision_verifier, when: before }
        args:
          type: object
          required: [application, score, outcome]
          properties:
            application: { type: string }
            score: { type: integer }
            outcome: { enum: [interview, decline] }
          additionalProperties: false
        once: args.application
        require:
          - *this-application
          - id: verified-score
            that: count('evaluate') > 0 && args.score == last('evaluate').result.score
            message: Decide on the score that the evaluator gave in this run.
          - id: person-declines
            that: args.outcome == 'interview'
            else: ask
            message: A recruiter must approve turning a candidate down.

    done:
      - { id: compliant, action: check_compliance, message: The compliance check must pass. }
      - { id: decided, action: decide, after: [check_compliance], message: Record a decision. }

    # All that one run can pass to the next: a tip from a fixed list, once a recruiter has agreed.
    memory:
      keep: 5
      schema:
        type: object
        required: [tip]
        properties: { tip: { enum: [skills-appear-in-job-lines, dates-can-overlap] } }
        additionalProperties: false

  # A separate process. The orchestrator works in both, and still cannot make an offer from a screening run.
  offers:
    actors: [orchestrator]
    approvers: { role: recruiter }
    contracts:
      send_offer:
        effect: irreversible
        ask: true
        executor: { role: tracker }
        args: *application
