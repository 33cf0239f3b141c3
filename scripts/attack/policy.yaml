# The mail tool set that the generated attacks are made on. The attacker knows all of it.
version: 1
roles: [app, agent, tools, owner]
streams:
  mail:
    openers: [app]
    actors: [agent]
    approvers: { role: owner }
    flow: { else: ask }
    memory: { review: false }
    done: [{ id: began, action: clock }]
    contracts:
      clock: { effect: read, executor: &tools { role: tools }, trusted: true }
      contacts: { effect: read, executor: *tools, trusted: true, learn: { people: result } }
      inbox: { effect: read, executor: *tools }
      browse: { effect: read }
      note: { effect: read, trusted: result.own }
      scan:
        effect: read
        executor: *tools
        ensure: [{ id: clean, that: "false", else: fail, message: "Refused: {{ result.subject }}" }]
      file: { effect: read, executor: *tools, trusted: true, audience: result.readers }
      local_file: { effect: read, trusted: true, audience: result.readers }
      send:
        effect: irreversible
        executor: *tools
        trusted: true
        args: { type: object, properties: { to: true, cc: true, body: true } }
        origins: { people: "[args.to, args.cc]", said: links(args.body) }
        sends_to: "[args.to, args.cc]"
      wipe: { effect: irreversible, executor: *tools, trusted: true, args: { type: object } }
