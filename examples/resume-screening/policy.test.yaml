version: 1
stream: screening

values:
  application: &application { application: A }
  criteria: &criteria { skills: [sql], years: 5 }
  parse: &parse { propose: parse, args: *application, result: { identity: {}, jobs: [] } }
  extract: &extract { propose: extract_criteria, args: { parse_step: s }, result: *criteria }
  evaluate: &evaluate { propose: evaluate, args: *criteria, result: { score: 60 } }
  check: &check { propose: check_compliance, args: *application, result: { consent: true } }
  decision: &decision { application: A, score: 60, outcome: interview }

scenarios:
  - name: five verified stages, one decision, and a lesson for review
    input: *application
    steps:
      - *parse
      - { agree: parse, phase: parsed }
      - *extract
      - { agree: extract_criteria, phase: extracted }
      - { propose: evaluate, args: { skills: [sql], years: 4 }, expect: deny, rules: [extracted-criteria] }
      - *evaluate
      - { agree: evaluate, phase: evaluated }
      - { propose: decide, args: *decision, expect: deny, rules: [phase] }
      - *check
      - { agree: check_compliance, phase: cleared }
      - { propose: decide, args: { <<: *decision, score: 99 }, expect: deny, rules: [verified-score] }
      - { propose: decide, args: { <<: *decision, outcome: decline }, expect: verifying }
      - { agree: decide, expect: pending, rules: [person-declines] }
      - { reject: decide, expect: denied }
      - { propose: decide, args: *decision, expect: verifying }
      - { agree: decide, result: {}, expect: verified, phase: decided }
      - { propose: decide, args: *decision, expect: deny, rules: [phase, once] }
      - complete:
          plan: [parse, extract_criteria, evaluate, check_compliance, decide]
          lesson: { tip: dates-can-overlap }
        expect: accepted
        lesson_status: pending

  - name: no stage starts out of turn
    input: *application
    steps:
      - { propose: extract_criteria, args: { parse_step: s }, expect: deny, rules: [phase] }
      - { propose: evaluate, args: *criteria, expect: deny, rules: [phase, extracted-criteria] }
      - { propose: check_compliance, args: { application: B }, expect: deny, rules: [phase, this-application] }
      - { complete: { plan: [] }, expect: refused, rules: [compliant, decided] }
      - *parse
      - { agree: parse }
      - { propose: parse, args: { application: B }, expect: deny, rules: [phase, this-application] }
      - { propose: decide, args: { <<: *decision, application: B }, rules: [phase, this-application, verified-score] }

  - name: an actor keeps to its own stage
    input: *application
    steps: [{ propose: parse, as: evaluator, args: *application, expect: deny, rules: [role] }]

  - name: a silent verifier refuses
    input: *application
    steps: [*parse, { wait: 16m }, { inspect: parse, expect: violated, rules: [verifier], run_status: paused }]

  - name: without consent a recruiter takes over
    input: *application
    steps:
      - *parse
      - { agree: parse }
      - *extract
      - { agree: extract_criteria }
      - *evaluate
      - { agree: evaluate }
      - { <<: *check, result: { consent: false }, expect: violated, rules: [consent], run_status: paused }

  - name: an offer is made from its own stream, with approval
    stream: offers
    steps: [{ propose: send_offer, args: *application, expect: ask }]
