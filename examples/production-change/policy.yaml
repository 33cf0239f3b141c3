version: 1
roles: [pager, operator, on_call, database]

streams:
  production:
    description: Change one setting in the production database.
    openers: [pager]
    actors: [operator]
    supervisors: [on_call]
    approvers: { role: on_call, ttl: 15m }
    # Every write must be reversible, be performed by someone else, name one resource, carry a justification and be
    # approved by a person. A policy that breaks the first three cannot be activated.
    containment: strict

    contracts:
      get_setting:
        description: Read one setting.
        effect: read
        executor: { role: database }
        args:
          type: object
          required: [name]
          properties: { name: { type: string } }
          additionalProperties: false

      change_setting:
        description: Change one setting from its present value to another.
        effect: reversible
        executor: { role: database }
        # `from` shows the approver what is replaced, and the write fails if it has changed in the meantime.
        args: &change
          type: object
          required: [name, from, to]
          properties: { name: { type: string }, from: { type: integer }, to: { type: integer } }
          additionalProperties: false
        resource: "'settings/' + args.name"
        # The guard works these args out when the result arrives, and keeps them even if the run ends.
        rollback:
          action: restore_setting
          args: "{'name': args.name, 'from': result.value, 'to': args.from}"
          within: 10m
        ensure:
          - id: connections-fit
            that: result.spare_connections >= 0
            message: The settings now ask for more connections than the database has.

      restore_setting:
        description: Put back what a change replaced.
        effect: reversible
        rollback: { plan: Propose the change again. }
        # No agent may propose it. It starts only when a supervisor rolls a change back.
        actors: []
        executor: { role: database }
        args: *change
        resource: "'settings/' + args.name"

    done:
      - { id: changed, action: change_setting, message: A change must be in effect. }
