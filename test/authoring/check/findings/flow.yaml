- name: origins that nothing enforces
  code: no-flow
  at: get.origins
  stream: |
    «description: none|flow: {}»
    contracts: { get: { effect: read, origins: { said: args.url } } }
- name: origins in a fact that nothing learns
  code: unknown-fact
  says: "`people`"
  stream: |
    flow: {}
    contracts:
      list: { effect: read, learn: { people: result } }
      get: { effect: read, origins: { «peeple|people»: args.id } }
- name: trust in the agent's own report
  code: soft-fact
  at: get.trusted
  contract: |
    trusted: result.own
    «description: own|verifier: { role: bank }»
- name: outsiders' text, private data and a way out
  code: open-flow
  at: mail
  example:
    - "`inbox` returns an outsider's instructions."
    - The agent reads private data with `files`.
    - It sends that to the outsider with `mail`, and nothing stops it.
  stream: |
    «description: none|flow: {}»
    contracts:
      inbox: { effect: read }
      files: { effect: read, trusted: true }
      mail: { effect: irreversible, autonomous: Trusted., args: { properties: { to: { type: string } } } }
- name: a fetch that flow passes over
  code: open-flow
  at: page
  stream: |
    flow: {}
    contracts:
      files: { effect: read }
      page: { effect: read, args: { properties: { url: { type: string } } }«|, origins: { said: links(args.url) }» }
- name: a question that nobody may answer
  code: no-approvers
  at: flow
  policy: |
    version: 1
    roles: [agent]
    streams:
      s: { actors: [agent], flow: { else: «ask|confirm» }, contracts: { drop: { effect: irreversible } } }
- name: a confirmation that only the agent could pass on
  code: role-overlap
  at: openers
  policy: |
    version: 1
    roles: [agent, app]
    streams:
      s: { actors: [agent], openers: [«agent|app»], flow: { else: confirm }, contracts: { drop: { effect: irreversible } } }
