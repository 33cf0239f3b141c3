- name: a threshold with no budget
  code: splittable-threshold
  at: pay.require.0
  example:
    - "Propose `pay` with args.amount = 999: the rule holds."
    - "Propose it again with args.amount = 999: the rule holds."
    - After ten such steps the total is 9990, with no approval.
  stream: |
    budgets: [{ id: b, sum: args.«fee|amount», max: 5000, per: stream }]
    contracts: { pay: { effect: irreversible, require: [{ id: small, that: args.amount < 1000, else: ask }] } }
- name: a budget that each run starts afresh
  code: per-run-budget
  example:
    ["Open a run, and use `pay` up to the 50 of `b`.", "Open another run, and use `pay` up to the 50 of `b` again."]
  stream: |
    budgets:
      - { id: b, sum: args.amount, max: 50, per: run }
      - { id: c, actions: [«get|pay, get»], sum: args.amount, max: 500, per: principal }
    contracts: { pay: { effect: irreversible, ask: true }, get: { effect: read } }
- name: one endpoint under a looser limit
  code: weaker-twin
  at: b.executor
  says: rule `small`
  stream: |
    contracts:
      a: { effect: read, executor: { http: { url: 'https://a.example.com/x' } }, require: [{ id: small, that: args.n <= 100 }] }
      b: { effect: read, executor: { http: { url: 'https://A.example.com/x/' } }, require: [{ id: cap, that: '«1000|100.0» >= args.n' }] }
- name: one tool without the approval
  code: weaker-twin
  stream: |
    contracts:
      send: { effect: read, ask: true, executor: { mcp: { url: 'https://a.example.com' } } }
      post: { effect: read, executor: { mcp: { url: 'https://a.example.com'«, tool: send|» } } }
- name: one name with two effects
  code: effect-mismatch
  policy: |
    version: 1
    roles: [a]
    streams:
      s: { actors: [a], contracts: { sync: { effect: irreversible, autonomous: Harmless. } } }
      t: { actors: [a], contracts: { «sync|look»: { effect: read } } }
- name: a shortcut past the review
  code: phase-bypass
  at: phases.2
  example: [Perform `write`., Perform `skip`., "The run is in `reviewed`, and `review` has not run."]
  stream: |
    phases: [new, draft, reviewed]
    done: [{ id: d, action: review }]
    contracts:
      write: { effect: read, to: draft }
      review: { effect: read, executor: { role: bank }, from: draft, to: reviewed }
      skip: { effect: read, from: draft, to: reviewed«|, require: [{ id: r, that: "count('review') > 0" }]» }
- name: a phase with no way back
  code: dead-end-phase
  at: phases.1
  stream: |
    phases: [open, parked]
    done: [{ id: d, action: pay }]
    contracts:
      pay: { effect: read, executor: { role: bank }, from: open }
      park: { effect: read, from: open, to: parked }
      wake: { effect: read, from: parked, to: «parked|open» }
- name: a rule on what the agent reported
  code: soft-fact
  at: pay.require.0.that
  stream: |
    contracts:
      get: { effect: read, learn: { payees: result }«|, executor: { role: bank }» }
      pay: { effect: read, require: [{ id: known, that: args.to in facts.payees }] }
- name: said where the actors open
  code: said-by-actor
  policy: |
    version: 1
    roles: [agent, app]
    streams: { s: { actors: [agent], «|openers: [app], »contracts: { get: { effect: read, require: [{ id: r, that: said(args.to) }] } } } }
- {
    name: a write that takes anything,
    code: no-args-schema,
    stream: "contracts: { pay: { effect: irreversible, ask: true«|, args: { type: object }» } }",
  }
- {
    name: a grant with no resource,
    code: no-resource,
    contract: "require: [{ id: a, that: 'false', else: grant }]\n«|resource: args.id»",
  }
- {
    name: done on the output alone,
    code: done-without-evidence,
    stream: "done: [{ id: d, that: output.ok«|, action: get» }]\ncontracts: { get: { effect: read, executor: { role: bank } } }",
  }
- {
    name: memory that no run can add to,
    code: memory-without-done,
    stream: "memory: {}\n«|done: [{ id: d, action: get }]»\ncontracts: { get: { effect: read, executor: { role: bank } } }",
  }
- name: a message that shows a redacted field
  code: redacted-in-message
  contract: |
    redact: [patient.ssn]
    learn: { people: 'result.«patient|patient.visits»' }
    require: [{ id: a, that: args.a, message: 'Known: {{ facts.people }}' }]
- name: a resource that shows a redacted field
  code: redacted-in-message
  at: resource
  contract: |
    redact: [iban]
    resource: "last('get').result.«iban|name»"
- name: a budget whose refusal shows a redacted field
  code: redacted-in-message
  at: sum
  stream: |
    budgets: [{ id: payroll, sum: "last('get').result.«salary|days»", max: 100, per: stream }]
    contracts: { get: { effect: read, redact: [salary] } }
- name: a rollback that hands the agent a redacted field
  code: redacted-in-message
  at: rollback.args
  stream: |
    contracts:
      book: { effect: reversible, redact: [token], rollback: { action: cancel, args: "{'token': result.token}" } }
      cancel: { effect: irreversible, ask: true«|, executor: { role: bank }» }
- name: a header with no secret
  code: unusable-header
  contract: "executor: { http: { url: 'https://api.example.com', header: X-Api-Key«|, secret: bank» } }"
- name: a secret in a header that frames the request
  code: unusable-header
  contract: "executor: { http: { url: 'https://api.example.com', secret: bank, header: «Content-Type|X-Api-Key» } }"
- name: an action named like a tool of the gateway
  code: reserved-id
  stream: "contracts: { «interlock_wait|wait»: { effect: read } }"
- name: a stream that only observes
  code: observing
  stream: |
    mode: «observe|enforce»
    contracts: { look: { effect: read } }
