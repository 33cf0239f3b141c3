- {
    name: one equals sign,
    code: cel-syntax,
    at: require.0.that,
    says: "`==`",
    contract: "require: [{ id: a, that: args.a «=|==» 1 }]",
  }
- {
    name: a broken template,
    code: cel-syntax,
    at: require.0.message,
    contract: 'require: [{ id: a, that: args.a, message: "{{ args.«|a» }}" }]',
  }
- {
    name: an open template,
    code: unclosed-template,
    contract: 'require: [{ id: a, that: args.a, message: "Not {{ args.a }«|}»" }]',
  }
- {
    name: a rule in two pairs of quotes,
    code: not-boolean,
    contract: 'require: [{ id: a, that: "«''args.a > 1''|args.a > 1»" }]',
  }
- {
    name: a number used as a condition,
    code: not-boolean,
    contract: "args: { properties: { n: { type: «number|boolean» } } }\nrequire: [{ id: a, that: args.n }]",
  }
- {
    name: a misspelt role,
    code: unknown-role,
    at: executor.role,
    says: "Did you mean `bank`?",
    contract: "executor: { role: «bnak|bank» }",
  }
- { name: an undeclared reader, code: unknown-role, at: readers.1, contract: "readers: [bank, «nurse|auditor»]" }
- {
    name: a role that nothing uses,
    code: unused-role,
    at: roles.1,
    policy: "{ version: 1, roles: [a, b], streams: { s: { actors: [a«|, b»], contracts: {} } } }",
  }
- name: a role that only a rule uses
  code: unused-role
  policy: |
    version: 1
    roles: [a, lead]
    streams: { s: { actors: [a], contracts: { get: { effect: read, require: [{ id: r, that: "'«a|lead»' in principal.roles" }] } } } }
- {
    name: a budget for no contract,
    code: unknown-action,
    at: actions.0,
    stream: "budgets: [{ id: b, actions: [«got|get»], max: 1, per: stream }]\ncontracts: { get: { effect: read } }",
  }
- {
    name: a count of no contract,
    code: unknown-action,
    contract: 'require: [{ id: a, that: "count(''«got|get»'') < 3" }]',
  }
- {
    name: a rollback that names no contract,
    code: unknown-action,
    at: rollback.action,
    stream: "contracts: { put: { effect: reversible, rollback: { action: «undo|put», args: args } } }",
  }
- {
    name: a misspelt phase,
    code: unknown-phase,
    at: get.from.0,
    stream: "phases: [draft]\ncontracts: { get: { effect: read, from: [«daft|draft»] } }",
  }
- {
    name: a move with no phases,
    code: unknown-phase,
    at: get.to,
    stream: "«|phases: [a]»\ncontracts: { get: { effect: read, to: a } }",
  }
- {
    name: a comparison with no such phase,
    code: unknown-phase,
    stream: "phases: [a]\ncontracts: { get: { effect: read, require: [{ id: r, that: phase == '«b|a»' }] } }",
  }
- {
    name: a fact that nothing learns,
    code: unknown-fact,
    says: "`seen`",
    contract: "learn: { seen: '[result]' }\nrequire: [{ id: a, that: '!(args.id in facts.«sen|seen»)' }]",
  }
- {
    name: a function from another language,
    code: unknown-function,
    says: lowerAscii,
    contract: "once: args.id.«toLowerCase|lowerAscii»()",
  }
- {
    name: a call with too few arguments,
    code: unknown-function,
    says: said(dyn),
    contract: "require: [{ id: a, that: said(«|args.to») }]",
  }
- { name: a misspelt variable, code: unknown-variable, says: "`args`?", contract: "once: «arg|args».id" }
- {
    name: a loop variable outside its loop,
    code: unknown-variable,
    contract: 'require: [{ id: a, that: "args.l.all(x, type(x) == string«) && x| && x)»" }]',
  }
- {
    name: result before the action,
    code: out-of-scope,
    says: "`ensure`",
    contract: "«require|ensure»: [{ id: a, that: result.ok }]",
  }
- { name: resource in resource, code: out-of-scope, contract: "«resource|once»: resource" }
- {
    name: args in a done with no action,
    code: out-of-scope,
    stream: "done: [{ id: d, that: args.a«|, action: get» }]\ncontracts: { get: { effect: read, executor: { role: bank } } }",
  }
- {
    name: history in a partition,
    code: out-of-scope,
    stream: "partition: { by: «said|string»(input.a), shards: 2 }\ncontracts: {}",
  }
- name: a field that a closed schema lacks
  code: unknown-field
  says: Did you mean `amount`?
  contract: |
    args: { properties: { amount: { type: number } }, additionalProperties: false }
    require: [{ id: a, that: args.«amout|amount» < 5 }]
- name: an open schema has any field
  code: unknown-field
  contract: |
    result: { properties: { a: true }, additionalProperties: «false|true» }
    ensure: [{ id: a, that: has(result.b) }]
- name: a field of an item, through a reference
  code: unknown-field
  contract: |
    args:
      properties: { lines: { type: array, items: { $ref: '#/$defs/line' } } }
      $defs: { line: { properties: { price: true }, additionalProperties: false } }
    require: [{ id: a, that: 'args.lines.all(line, line.«prize|price» < 5)' }]
- name: a stream rule on a field that no contract has
  code: unknown-field
  stream: |
    require: [{ id: a, that: '!has(args.n) || args.n < 5' }]
    contracts:
      get: { effect: read, args: { additionalProperties: false } }
      find: { effect: read, args: { properties: { «m|n»: true }, additionalProperties: false } }
- { name: a field that principals lack, code: unknown-field, contract: "once: principal.«name|attributes.name»" }
- { name: a field that last() lacks, code: unknown-field, contract: "once: last('get').«status|result.status»" }
- name: an optional field read without has
  code: optional-field
  contract: |
    args: { properties: { n: { type: number } } }
    require: [{ id: a, that: '«|has(args.n) && »args.n < 5' }]
- name: a stream rule on a field that one contract lacks
  code: optional-field
  says: "`get`"
  stream: |
    require: [{ id: a, that: "«|'n' in args && »args.n < 5" }]
    contracts:
      get: { effect: read, args: { additionalProperties: «false|true» } }
      find: { effect: read }
- {
    name: one id for a stream rule and a contract rule,
    code: duplicate-id,
    at: get.require.0.id,
    stream: "require: [{ id: a, that: args.a }]\ncontracts: { get: { effect: read, «require|ensure»: [{ id: a, that: args.b }] } }",
  }
- name: one id for a rule and a budget that applies
  code: duplicate-id
  stream: |
    budgets: [{ id: a, actions: [«get|find»], max: 1, per: stream }]
    contracts: { get: { effect: read, require: [{ id: a, that: args.b }] }, find: { effect: read } }
- {
    name: a rule named ask beside ask,
    code: duplicate-id,
    contract: "ask: «true|false»\nrequire: [{ id: ask, that: args.a, else: ask }]",
  }
- {
    name: a rule named like a built-in reason,
    code: reserved-id,
    contract: "require: [{ id: «role|my-role», that: args.a }]",
  }
- name: a host in capitals
  code: impossible-host
  contract: >-
    require: [{ id: a, that: "!('«E|e»xample.org' in hosts(args.a))" }]
- name: a host with a wildcard
  code: impossible-host
  contract: >-
    require: [{ id: a, that: "hosts(args.a).all(h, h != '«*|www».example.org')" }]
- name: a host with a scheme
  code: impossible-host
  contract: >-
    require: [{ id: a, that: "hosts(args.a).all(h, h in ['a.example', '«https://|»example.org'])" }]
- name: a suffix in capitals
  code: impossible-host
  contract: >-
    require: [{ id: a, that: "cel.bind(all, hosts(args.a), all.all(h, !h.endsWith('.«E|e»xample.org')))" }]
- name: a list of hosts that are not in ASCII
  code: impossible-host
  contract: >-
    require: [{ id: a, that: "!['«bücher|xn--bcher-kva».example'].exists(site, site in hosts(args.a))" }]
- name: exact outside a key
  code: out-of-scope
  contract: >-
    «resource|once»: exact(args.a)
- name: a budget that is renamed from one that is still there
  code: duplicate-id
  at: renamed_from
  stream: "contracts: { get: { effect: read } }\nbudgets: [{ id: a, max: 1, per: stream }, { id: b, renamed_from: «a|c», max: 1, per: stream }]"
