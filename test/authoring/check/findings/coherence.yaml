- {
    name: a requirement that says nothing,
    code: empty-requirement,
    stream: "done: [{ id: d«|, that: output.ok» }]\ncontracts: {}",
  }
- {
    name: after with no action,
    code: empty-requirement,
    stream: "done: [{ id: d, that: output.ok«, after: [get]|» }]\ncontracts: { get: { effect: read } }",
  }
- {
    name: a screen that refuses nothing,
    code: empty-screen,
    stream: "screen: { on: [args]«|, max_length: 9» }\ncontracts: {}",
  }
- {
    name: too many shards in all,
    code: too-many-shards,
    at: b.partition.shards,
    policy: "{ version: 1, streams: { a: { contracts: {} }, b: { partition: { by: input.a, shards: «256|255» }, contracts: {} } } }",
  }
- { name: a contract nobody may propose, code: no-actors, contract: "actors: [«|agent»]" }
- name: only a rollback needs no actors
  code: no-actors
  stream: |
    contracts:
      put: { effect: reversible, rollback: «{ plan: Undo it. }|{ action: undo, args: args }» }
      undo: { effect: irreversible, actors: [] }
- {
    name: a stream nobody may open,
    code: no-openers,
    policy: "{ version: 1, roles: [a], streams: { s: { actors: [a], openers: [«|a»], contracts: {} } } }",
  }
- {
    name: an ask that nobody answers,
    code: no-approvers,
    at: get.ask,
    policy: "{ version: 1, roles: [a], streams: { s: { actors: [a], contracts: { get: { effect: read, ask: true«|, approvers: { role: admin }» } } } } }",
  }
- {
    name: a grant that nobody gives,
    code: no-approvers,
    at: budgets.0.else,
    policy: "{ version: 1, roles: [a], streams: { s: { actors: [a], budgets: [{ id: b, max: 1, per: run, else: «grant|deny» }], contracts: { get: { effect: read } } } } }",
  }
- {
    name: an irreversible action on its own,
    code: no-human-path,
    at: pay.effect,
    stream: "contracts: { pay: { effect: irreversible«|, autonomous: Small sums.» } }",
  }
- name: a budget that asks about another action
  code: no-human-path
  stream: |
    budgets: [{ id: b, actions: [«get|pay»], max: 1, per: stream, else: ask }]
    contracts: { pay: { effect: irreversible }, get: { effect: read } }
- {
    name: a stream rule that only denies,
    code: no-human-path,
    stream: "require: [{ id: a, that: args.a, else: «deny|grant» }]\ncontracts: { pay: { effect: irreversible } }",
  }
- {
    name: reversible with no way back,
    code: no-rollback,
    stream: "contracts: { put: { effect: reversible«|, rollback: { plan: Undo it. }» } }",
  }
- {
    name: a rollback on a read,
    code: needless-rollback,
    stream: "contracts: { put: { effect: «read|reversible», rollback: { plan: Undo it. } } }",
  }
- {
    name: a write that merely fails,
    code: fail-on-write,
    at: ensure.0.else,
    stream: "contracts: { pay: { effect: «irreversible|read», ask: true, ensure: [{ id: a, that: result.ok, else: fail }] } }",
  }
- {
    name: contained and irreversible,
    code: containment,
    at: put.effect,
    stream: "containment: strict\ncontracts: { put: { executor: { role: bank }, resource: args.id, effect: «irreversible|reversible, rollback: { plan: Undo it. }» } }",
  }
- {
    name: contained and performed by the agent,
    code: containment,
    at: put.executor,
    stream: "containment: strict\ncontracts: { put: { effect: reversible, rollback: { plan: Undo it. }, resource: args.id«|, executor: { role: bank }» } }",
  }
- {
    name: contained with no resource,
    code: containment,
    at: put.resource,
    stream: "containment: strict\ncontracts: { put: { effect: reversible, rollback: { plan: Undo it. }, executor: { role: bank }«|, resource: args.id» } }",
  }
- {
    name: contained with a wildcard,
    code: containment,
    says: wildcard,
    stream: "containment: strict\ncontracts: { put: { effect: reversible, rollback: { plan: Undo it. }, executor: { role: bank }, resource: \"'host/«*|1»'\" } }",
  }
- { name: the actor executes, code: separation, at: executor.role, contract: "executor: { role: «agent|bank» }" }
- { name: the actor verifies, code: separation, at: verifier.role, contract: "verifier: { role: «agent|bank» }" }
- { name: the actor approves, code: separation, at: s.approvers.role, contract: "actors: [«lead|bank»]" }
- {
    name: the actor of another contract executes,
    code: role-overlap,
    stream: "contracts: { get: { effect: read, executor: { role: bank } }, find: { effect: read, actors: [«bank|app»] } }",
  }
- {
    name: the actor supervises,
    code: role-overlap,
    at: supervisors.0,
    stream: "supervisors: [«agent|lead»]\ncontracts: {}",
  }
- {
    name: one verifier for two contracts,
    code: shared-verifier,
    at: find.verifier.role,
    stream: "contracts: { get: { effect: read, verifier: { role: bank } }, find: { effect: read, verifier: { role: «bank|app» } } }",
  }
- {
    name: ranges that do not meet,
    code: contradiction,
    says: "rules `a`, `c`",
    contract: "require: [{ id: a, that: args.n >= 5 }, { id: b, that: args.m > 1 }, { id: c, that: args.n «<|<=» 5 }]",
  }
- {
    name: a person may overrule one side,
    code: contradiction,
    contract: "require: [{ id: a, that: args.n > 9 }, { id: b, that: args.n < 5, else: «deny|ask» }]",
  }
- {
    name: a stream rule against a contract rule,
    code: contradiction,
    stream: "require: [{ id: a, that: args.c == 'EUR' }]\ncontracts: { get: { effect: read, require: [{ id: b, that: \"args.c in ['USD'«|, 'EUR'»]\" }] } }",
  }
- {
    name: a rule against an enum,
    code: contradiction,
    says: args schema,
    contract: "args: { properties: { c: { enum: [a, b] } } }\nrequire: [{ id: a, that: args.c == '«c|b»' }]",
  }
- {
    name: no integer between,
    code: contradiction,
    contract: "args: { properties: { n: { type: «integer|number» } } }\nrequire: [{ id: a, that: 1 < args.n && args.n < 2 }]",
  }
- {
    name: every alternative is excluded,
    code: contradiction,
    contract: "args: { properties: { n: { minimum: 0, maximum: 9 } } }\nrequire: [{ id: a, that: 'args.n < -1 || !(args.n <= «9|8»)' }]",
  }
- {
    name: a schema against itself,
    code: contradiction,
    at: get.args,
    contract: "args: { required: [«n|»], properties: { n: { type: number, minimum: 5, maximum: 1 } } }",
  }
- {
    name: a required field that a closed schema lacks,
    code: contradiction,
    contract: "args: { required: [n], properties: { «m|n»: true }, additionalProperties: false }",
  }
- {
    name: a phase that nothing leads to,
    code: unreachable-phase,
    at: phases.1,
    stream: "phases: [a, b]\ncontracts: { get: { effect: read, to: «a|b» } }",
  }
- {
    name: a contract in such a phase,
    code: unreachable-contract,
    at: contracts.find,
    says: phase `b`,
    stream: "phases: [a, b]\ncontracts: { get: { effect: read«|, to: b» }, find: { effect: read, from: b } }",
  }
- name: two contracts that wait for each other
  code: prerequisite-cycle
  example: ["the action `a` needs the action `b`", "the action `b` needs the action `a`"]
  stream: |
    contracts:
      a: { effect: read, require: [{ id: r, that: "count('b') > 0«| || args.first»" }] }
      b: { effect: read, require: [{ id: r, that: "last('a').result.ok" }] }
- {
    name: a contract that needs what only it learns,
    code: prerequisite-cycle,
    contract: "learn: { seen: '[args.id]' }\nrequire: [{ id: a, that: '«|!»(args.id in facts.seen)' }]",
  }
- name: a prerequisite in a later phase
  code: prerequisite-cycle
  stream: |
    phases: [a, b]
    contracts:
      move: { effect: read, to: b, require: [{ id: r, that: "count('look') >= 1" }] }
      look: { effect: read, from: «b|a» }
- {
    name: a done that is false,
    code: impossible-done,
    stream: "done: [{ id: d, that: 'output.n > 2 && output.n < «1|3»' }]\ncontracts: {}",
  }
- name: a done against ensure
  code: impossible-done
  stream: |
    done: [{ id: d, action: get, that: result.state == 'paid' }]
    contracts: { get: { effect: read, executor: { role: bank }, ensure: [{ id: e, that: result.state == '«settled|paid»' }] } }
- name: a done on a contract that is switched off
  code: impossible-done
  stream: |
    done: [{ id: d, action: get }]
    contracts: { get: { effect: read, executor: { role: bank }, require: [{ id: r, that: 'false', else: «deny|ask» }] } }
- name: a done on a contract that cannot start
  code: impossible-done
  stream: |
    done: [{ id: d, action: get }]
    contracts: { get: { effect: read, executor: { role: bank }, require: [{ id: r, that: "count('get') == «1|0»" }] } }
- name: two requirements, each after the other
  code: impossible-done
  stream: |
    done: [{ id: d, action: a, after: [b] }, { id: e, action: b«, after: [a]|» }]
    contracts: { a: { effect: read, executor: { role: bank } }, b: { effect: read, executor: { role: bank } } }
- {
    name: done on the agent's own report,
    code: soft-evidence,
    at: done.0.action,
    stream: "done: [{ id: d, action: get }]\ncontracts: { get: { effect: read, verifier: { role: bank, when: «before|after» } } }",
  }
- {
    name: done on a soft fact,
    code: soft-evidence,
    at: done.0.that,
    stream: "done: [{ id: d, that: size(facts.seen) > 0 }]\ncontracts: { get: { effect: read, learn: { seen: result }«|, executor: { role: bank }» } }",
  }
- name: done may count or follow a soft contract, but not read it
  code: soft-evidence
  stream: |
    done: [{ id: d, action: test, after: [edit], that: "«last('edit').result.ok|count('edit') > 0»" }]
    contracts: { edit: { effect: read }, test: { effect: read, executor: { role: bank } } }
- {
    name: done on a computed name,
    code: soft-fact,
    stream: "done: [{ id: d, that: last(output.step).result.ok }]\ncontracts: { get: { effect: read«|, executor: { role: bank }» } }",
  }
- name: done on a soft fact that a hard contract copied
  code: soft-evidence
  says: "`claim`"
  stream: |
    done: [{ id: d, that: size(facts.copied) > 0 }]
    contracts:
      copy: { effect: read, executor: { role: bank }, learn: { copied: «facts.claimed|result» } }
      claim: { effect: read, learn: { claimed: result } }
