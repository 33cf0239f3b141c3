import { type PrincipalView, principalView } from '../../api/directory'
import type { JsonObject } from '../../base/json'
import type { Group, Options } from '../command'
import { done, jsonOption, listing, listOption, remoteCommand } from '../remote'
import { KEY_OPTIONS } from './keys'

const TRAITS = {
  roles: { type: 'string', multiple: true, value: 'A,B', help: 'Its roles' },
  attributes: { type: 'string', value: 'JSON', help: 'What rules read as principal.attributes, or @FILE' },
} as const satisfies Options

export const principalLine = ({ id, kind, roles, status }: PrincipalView): string =>
  `${id} (${kind}; roles: ${roles.join(', ') || 'none'}) is ${status}.`

const add = remoteCommand({
  summary: 'Create a principal, and print its key',
  args: ['ID'],
  options: {
    kind: { type: 'string', choices: principalView.shape.kind.options, required: true, help: 'Only a human approves' },
    ...TRAITS,
    ...KEY_OPTIONS,
    'no-key': { type: 'boolean', help: 'It signs in only with a JWT' },
  },
  async run(guard, [id], options) {
    const { kind, ttl, environment } = options
    const attributes = await jsonOption<JsonObject>('attributes', options.attributes)
    const body = { id, kind, roles: listOption(options.roles), attributes, ttl, environment, key: !options['no-key'] }
    const added = await guard.call('POST /v1/principals', { body })
    return done(added, principalLine(added), ...(added.key ? ['Its key, shown only now:', added.key] : []))
  },
})

const list = remoteCommand({
  summary: 'List principals',
  options: { status: { type: 'string', choices: principalView.shape.status.options, help: 'Only these' } },
  run: (guard, _, { status }) =>
    listing(guard.list('GET /v1/principals', { query: { status } }), ['ID', 'KIND', 'STATUS', 'ROLES'], (each) => [
      each.id,
      each.kind,
      each.status,
      each.roles.join(', '),
    ]),
})

const update = remoteCommand({
  summary: "Replace a principal's roles or attributes",
  args: ['ID'],
  options: TRAITS,
  async run(guard, [id], { roles, attributes }) {
    if (!roles && attributes === undefined) throw new Error('Give --roles or --attributes.')
    const body = { roles: listOption(roles), attributes: await jsonOption<JsonObject>('attributes', attributes) }
    const updated = await guard.call('PATCH /v1/principals/{id}', { params: { id }, body })
    return done(updated, principalLine(updated))
  },
})

const revoke = remoteCommand({
  summary: 'Revoke a principal for good',
  args: ['ID'],
  async run(guard, [id]) {
    await guard.call('DELETE /v1/principals/{id}', { params: { id } })
    return done({ id, status: 'revoked' }, `${id} is revoked.`)
  },
})

export default {
  summary: 'Add, list, update and revoke principals',
  commands: { add, list, update, revoke },
} satisfies Group
