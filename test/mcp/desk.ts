const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})

export const SUM = object({ a: { type: 'number' }, b: { type: 'number' } })

/** A tenant whose tools are those of the reference MCP server at `url`. */
export function desk(guard, url) {
  const via = (tool) => ({ mcp: { url, tool } })
  const roles = { openers: ['app'], actors: ['agent'], approvers: { role: 'manager' }, supervisors: ['manager'] }
  const contracts = {
    echo: {
      description: 'Repeat what the user said.',
      effect: 'read',
      executor: via('echo'),
      args: object({ message: { type: 'string' } }),
      require: [{ id: 'user-said', that: 'said(args.message)', message: "Repeat only the user's words." }],
    },
    add: { effect: 'irreversible', executor: via('get-sum'), args: SUM, ask: true },
    weather: { effect: 'read', executor: via('get-structured-content') },
    picture: { effect: 'read', executor: via('get-tiny-image') },
    audit: { effect: 'read', executor: via('echo'), actors: ['other'] },
    think: { effect: 'read' },
  }
  const change = {
    effect: 'reversible',
    rollback: { plan: 'Subtract.' },
    resource: "'sum'",
    executor: via('get-sum'),
    args: SUM,
  }
  const policy = {
    version: 1,
    roles: ['app', 'agent', 'manager', 'other'],
    streams: {
      desk: { ...roles, contracts, done: [{ id: 'added', action: 'add', message: 'Add first.' }] },
      strict: { ...roles, containment: 'strict', contracts: { change } },
    },
  }
  return guard.tenant(policy, {
    app: ['service', 'app'],
    agent: ['agent', 'agent'],
    manager: ['human', 'manager'],
    outsider: ['agent', 'agent'],
  })
}
