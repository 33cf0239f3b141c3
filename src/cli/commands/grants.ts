import type { Group } from '../command'
import { done, listing, listOption, remoteCommand } from '../remote'

const issue = remoteCommand({
  summary: "Widen a principal's rights, for a time and a number of uses",
  args: ['PRINCIPAL'],
  options: {
    stream: { type: 'string', value: 'NAME', required: true, help: 'The stream' },
    actions: { type: 'string', value: 'A,B', multiple: true, required: true, help: 'The actions that it covers' },
    resource: { type: 'string', value: 'TEXT', required: true, help: 'Exact, or a prefix ending in *' },
    purpose: { type: 'string', value: 'TEXT', required: true, help: 'What it is for' },
    ticket: { type: 'string', value: 'TEXT', help: 'A reference in your own system' },
    ttl: { type: 'string', value: 'DURATION', default: '15m', help: 'How long it lasts' },
    uses: { type: 'string', value: 'N', default: '1', help: 'How many steps it covers' },
  },
  async run(guard, [principal], { stream, actions, resource, purpose, ticket, ttl, uses }) {
    if (!/^\d+$/.test(uses)) throw new Error(`--uses takes a whole number, not "${uses}".`)
    const terms = { principal, stream, resource, purpose, ticket, ttl, uses: Number(uses) }
    const grant = await guard.call('POST /v1/grants', { body: { ...terms, actions: listOption(actions) ?? [] } })
    return done(grant, `Issued ${grant.id}, which lasts until ${grant.expires_at}.`)
  },
})

const list = remoteCommand({
  summary: 'List grants, newest first',
  options: {
    principal: { type: 'string', value: 'ID', help: 'Only those held by this principal' },
    active: { type: 'boolean', help: 'Leave out those that have expired or been revoked' },
  },
  run: (guard, _, { principal, active }) =>
    listing(
      guard.list('GET /v1/grants', { query: { principal, status: active ? 'active' : undefined } }),
      ['ID', 'PRINCIPAL', 'STATUS', 'USED', 'EXPIRES', 'COVERS'],
      (grant) => [
        grant.id,
        grant.principal,
        grant.status,
        `${grant.used} of ${grant.uses}`,
        grant.expires_at,
        `${grant.actions.join(', ')} in ${grant.stream} on ${grant.resource}`,
      ],
    ),
})

const revoke = remoteCommand({
  summary: 'Revoke a grant',
  args: ['GRANT'],
  async run(guard, [id]) {
    await guard.call('DELETE /v1/grants/{id}', { params: { id } })
    return done({ id, status: 'revoked' }, `${id} is revoked.`)
  },
})

export default { summary: 'Issue, list and revoke grants', commands: { issue, list, revoke } } satisfies Group
