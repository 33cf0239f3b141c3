# «a|b» is `a` in the policy that draws the finding and `b` in its near twin. See policies.ts.
- { name: an unclosed list, code: syntax, stream: "contracts: { get: { effect: read, readers: [bank«|]» } }" }
- name: CEL that starts with a quote
  code: syntax
  says: double quotes
  contract: |
    resource: «'invoice/' + args.id|"'invoice/' + args.id"»
- {
    name: a message that starts with a template,
    code: syntax,
    contract: "require:\n  - id: a\n    that: args.a\n    message: «{{ args.a }}|'{{ args.a }}'»",
  }
- { name: an empty file, code: syntax, says: empty, policy: "# nothing\n«|{version: 1, streams: {}}»" }
- { name: two documents, code: several-documents, policy: "version: 1\n«---|»\nstreams: {}" }
- {
    name: a key set twice,
    code: duplicate-key,
    at: get.ask,
    says: also set on line,
    contract: "ask: true\n«ask: false|»",
  }
- { name: a key set twice in JSON, code: duplicate-key, policy: '{"version": 1, "streams": {}«, "streams": {}|»}' }
- { name: a prototype key, code: reserved-key, contract: "args: { properties: { «__proto__|constructor»: true } }" }
- { name: an alias inside its anchor, code: bad-alias, says: its own anchor, contract: "args: &a { not: «*a|false» }" }
- { name: an alias with no anchor, code: bad-alias, at: get.result, contract: "args: &a {}\nresult: *«b|a»" }
- { name: a merge of text, code: bad-alias, contract: "<<: «text|{ ask: true }»" }
- {
    name: an unquoted negation,
    code: unknown-tag,
    at: require.0.that,
    contract: "require:\n  - id: a\n    that: «!has(args.x)|'!has(args.x)'»",
  }
- {
    name: a negation that YAML would drop in silence,
    code: unknown-tag,
    contract: "require:\n  - id: a\n    that: «! args.x|'! args.x'»",
  }
- { name: a tag that is not JSON, code: unknown-tag, contract: "description: «!!binary|!!str» aGk=" }
- {
    name: a message split at a comma,
    code: split-value,
    says: comma,
    contract: 'require: [{ id: a, that: args.a, message: «Too big, ask first|"Too big, ask first"» }]',
  }
- { name: a number split at a comma, code: split-value, contract: "args: { maximum: 1«,|»000 }" }
- { name: infinity, code: bad-number, at: args.maximum, contract: "args: { maximum: «.inf|1e21» }" }
- {
    name: an integer that would be rounded,
    code: bad-number,
    contract: "args: { const: «9007199254740993|9007199254740991» }",
  }
- { name: half a surrogate pair, code: bad-text, contract: 'description: "\ud83d«|\ude00»"' }
- { name: UTF-16 read as UTF-8, code: bad-text, says: UTF-16, policy: "v«\0|»ersion: 1\nstreams: {}" }
- { name: a leading zero, code: ambiguous-number, at: enum.0, contract: 'args: { enum: [«02134|"02134"»] }' }
- { name: a message cut at a number sign, code: cut-by-comment, contract: "description: See ticket «#12|# a comment»" }
- {
    name: a string cut at a number sign,
    code: cel-syntax,
    says: '" #"',
    contract: "once: «args.id + ' # ' + args.n|args.id # the key»",
  }
- {
    name: a misspelt key,
    code: unknown-key,
    at: get.requires,
    says: "Did you mean `require`?",
    contract: "«requires|require»: []",
  }
- {
    name: a misspelt executor key,
    code: unknown-key,
    at: executor.http.uri,
    says: "`url`",
    contract: 'executor: { http: { «uri|url»: "https://a.example.com" } }',
  }
- {
    name: a misspelt schema keyword,
    code: unknown-key,
    at: properties.n.maximun,
    says: "`maximum`",
    contract: "args: { properties: { n: { «maximun|maximum»: 5 } } }",
  }
- {
    name: no effect,
    code: missing-key,
    at: get.effect,
    says: "`irreversible`",
    stream: "contracts: { get: { «|effect: read» } }",
  }
- {
    name: a rollback without args,
    code: missing-key,
    at: rollback.args,
    stream: "contracts: { put: { effect: reversible, rollback: { action: put«|, args: args» } } }",
  }
- {
    name: a misspelt choice,
    code: bad-value,
    says: "Did you mean `ask`?",
    contract: "require: [{ id: a, that: args.a, else: «aks|ask» }]",
  }
- { name: a bare number of seconds, code: bad-value, at: get.timeout, says: 90s, contract: "timeout: 90«|s»" }
- { name: a key with no value, code: bad-value, says: no value, contract: "require: «|[]»" }
- { name: an empty list, code: bad-value, at: s.phases, stream: "phases: [«|a»]\ncontracts: {}" }
- { name: a later version, code: bad-value, at: version, policy: "{ version: «2|1», streams: {} }" }
- {
    name: a dangling reference,
    code: bad-schema,
    at: get.args,
    contract: 'args: { $ref: "#/$defs/«b|a»", $defs: { a: {} } }',
  }
- {
    name: a lookahead in a schema,
    code: bad-pattern,
    at: items.pattern,
    contract: 'args: { items: { pattern: "(«?=|?:»a)" } }',
  }
- {
    name: an open group in matches,
    code: bad-pattern,
    contract: 'require: [{ id: a, that: "args.a.matches(''(a«|)»'')" }]',
  }
- {
    name: a backreference in the screen,
    code: bad-pattern,
    at: patterns.0,
    stream: "screen: { patterns: ['(a)«\\1|a»'] }\ncontracts: {}",
  }
- {
    name: an executor at an address,
    code: bad-url,
    at: mcp.url,
    contract: 'executor: { mcp: { url: "https://«192.0.2.1|a.example.com»/" } }',
  }
- {
    name: a webhook without TLS,
    code: bad-url,
    at: notify.url,
    stream: "notify: { url: 'http«|s»://a.example.com', secret: hook }\ncontracts: {}",
  }
