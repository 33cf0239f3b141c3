version: 1

values:
  change: &change
    propose: change_setting
    args: { name: workers, from: 8, to: 12 }
    justification: Requests are queueing.
    expect: ask
  approve: &approve { approve: change_setting, result: { value: 12, spare_connections: 80 }, expect: verified }
  roll-back: &roll-back { rollback: change_setting, result: { value: 8 }, expect: verified }

scenarios:
  - name: a change can be undone within ten minutes, even after its run
    steps: [*change, *approve, { complete: {}, expect: accepted }, { wait: 599s }, *roll-back]

  - name: after ten minutes it cannot
    steps: [*change, *approve, { wait: 601s }, { rollback: change_setting, problem: no-rollback }]

  - name: a change that was undone is not evidence
    steps: [*change, *approve, *roll-back, { complete: {}, expect: refused, rules: [changed] }]

  - name: a change needs a justification and one resource
    steps:
      - { <<: *change, justification: " ", expect: deny, rules: [containment] }
      - { <<: *change, args: { name: "*", from: 8, to: 12 }, expect: deny, rules: [containment, ask] }

  - name: an approval that does not come in 15 minutes is a no
    steps: [*change, { wait: 16m }, { inspect: change_setting, expect: expired }]

  - name: a harmful result pauses the run, and can be undone
    steps:
      - *change
      - approve: change_setting
        result: { value: 12, spare_connections: -1 }
        expect: violated
        rules: [connections-fit]
        run_status: paused
      - *roll-back
