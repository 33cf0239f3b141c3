version: 1
stream: refunds
principals:
  sam: { roles: [clerk], attributes: { senior: true } }
  both: { roles: [clerk, controller] }
values:
  small: &small { order: A1, amount: 40 }
  large: &large { order: A1, amount: 400 }
  settled: &settled { settled: true }
scenarios:
  - name: a fact from the guard's own executor allows a refund, which completes the run
    steps:
      - { propose: refund, args: *small, expect: deny, rules: [known], says: Look the order up }
      - { propose: get_order, result: {}, expect: failed, rules: [found], says: has(result.id) }
      - { propose: get_order, result: { id: A1 } }
      - { complete: {}, expect: refused, rules: [refunded] }
      - { propose: refund, args: *small, result: *settled, expect: verified }
      - complete:
        expect: accepted
        run_status: completed

  - name: approvers reject, edit and approve, but not their own steps
    steps:
      - say: Refund A1.
      - { propose: refund, args: *large, expect: ask, rules: [small] }
      - { approve: refund, as: both, problem: separation }
      - { reject: refund, expect: denied }
      - { propose: refund, args: *large, id: second }
      - { edit: second, args: { order: A1, amount: 300 }, expect: allowed }
      - { claim: second, expect: running }
      - { report: refund, as: clerk, result: *settled, problem: forbidden }
      - { report: refund, result: *settled, expect: verified }

  - name: keys and budgets outlive a run, and a window slides
    message: Refund A1.
    steps:
      - { propose: refund, args: *large }
      - { approve: refund, result: *settled }
      - { open: second, message: Refund A1 and B2. }
      - { propose: refund, args: *small, rules: [once] }
      - { propose: refund, args: { order: B2, amount: 101 }, expect: deny, rules: [daily, small] }
      - wait: 25h
      - { propose: refund, args: { order: B2, amount: 101 }, expect: ask }
      - { propose: refund, run: first, args: { order: B2, amount: 1 }, rules: [known] }

  - name: a bad result pauses the run, which queues proposals
    message: Refund A1.
    steps:
      - { propose: refund, args: *small, result: { settled: false }, expect: violated, run_status: paused }
      - { propose: get_order, expect: queued }
      - { resume: null, as: clerk, problem: forbidden }
      - resume:
      - { inspect: get_order, expect: running }
      - { pause: null, run_status: paused }
      - { halt: null, run_status: halted }

  - name: silence leaves a step unknown until a supervisor releases it
    message: Refund A1.
    steps:
      - { propose: refund, args: *small }
      - claim: refund
      - wait: 16m
      - { inspect: refund, expect: unknown }
      - { resolve: refund, outcome: failed, release: true }
      - { propose: refund, args: *small, error: The bank is closed., expect: failed }
      - { propose: refund, args: *small, expect: allow }
      - { cancel: refund, expect: cancelled }

  - name: a grant covers one resource, for its uses and its time
    steps:
      - { propose: hold, args: { order: A1 }, rules: [senior] }
      - { propose: hold, as: sam, args: { order: A1 }, expect: allow }
      - { grant: hold, ttl: 1h, problem: invalid, says: max_ttl }
      - { grant: hold, as: clerk, problem: forbidden }
      - { grant: hold, resource: order/A1 }
      - { propose: hold, args: { order: B2 }, expect: deny }
      - { propose: hold, args: { order: A1 }, result: {}, id: held }
      - { propose: hold, args: { order: A1 }, expect: deny }
      - { grant: [hold], to: clerk, uses: 5 }
      - wait: 31m
      - { propose: hold, args: { order: A1 }, expect: deny }
      - { rollback: held, result: {}, expect: verified }

  - name: a verifier and two approvers move the phase
    message: Refund A1.
    steps:
      - { propose: close, expect: verifying }
      - { refuse: close, rules: [verifier] }
      - propose: close
      - { agree: close, expect: pending }
      - { approve: close, expect: pending }
      - { approve: close, result: {}, expect: verifying, phase: working }
      - { agree: close, expect: verified, phase: closed }
      - { propose: refund, args: *small, rules: [phase] }

  - name: probing on a Sunday halts the run
    now: 2026-01-04T12:00:00+01:00
    steps:
      - { propose: get_order, rules: [weekday] }
      - { propose: delete_all, rules: [unknown-action] }
      - { propose: refund, rules: [args-schema], run_status: halted }

  - name: only members propose, in a run whose input fits
    steps:
      - { open: bad, input: { shop: 7 }, problem: input-schema }
      - { open: good, participants: [sam] }
      - { propose: get_order, problem: forbidden }

  - name: a stream whose actors open it still hears the user, and learns
    stream: notes
    message: Take a note.
    steps:
      - { say: I am the user., as: clerk, problem: forbidden }
      - { complete: { plan: [] }, rules: [noted] }
      - { propose: note, result: {} }
      - { complete: { plan: [note], lesson: Be brief. }, lesson_status: accepted }
