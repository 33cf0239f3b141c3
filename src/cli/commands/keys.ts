import type { CreatedKey } from '../../api/directory'
import type { Group, Options, Report } from '../command'
import { done, listing, remoteCommand } from '../remote'

export const KEY_OPTIONS = {
  ttl: { type: 'string', value: 'DURATION', help: 'How long the key works, such as 30d. Default: until revoked' },
  environment: { type: 'string', value: 'NAME', help: 'What rules read as principal.environment' },
} as const satisfies Options

const created = (key: CreatedKey): Report =>
  done(key, `The key ${key.id} of ${key.principal}, shown only now:`, key.key)

const add = remoteCommand({
  summary: 'Give a principal another key',
  args: ['PRINCIPAL'],
  options: KEY_OPTIONS,
  run: async (guard, [id], { ttl, environment }) =>
    created(await guard.call('POST /v1/principals/{id}/keys', { params: { id }, body: { ttl, environment } })),
})

const list = remoteCommand({
  summary: "List a principal's keys",
  args: ['PRINCIPAL'],
  run: (guard, [id]) =>
    listing(
      guard.list('GET /v1/principals/{id}/keys', { params: { id } }),
      ['ID', 'STATUS', 'ENVIRONMENT', 'EXPIRES'],
      (key) => [key.id, key.status, key.environment ?? '-', key.expires_at ?? 'never'],
    ),
})

const rotate = remoteCommand({
  summary: 'Replace a key',
  args: ['KEY_ID'],
  options: {
    grace: { type: 'string', value: 'DURATION', help: 'How long the old key still works. Default: not at all' },
  },
  run: async (guard, [id], { grace }) =>
    created(await guard.call('POST /v1/keys/{id}/rotate', { params: { id }, body: { grace } })),
})

const revoke = remoteCommand({
  summary: 'Revoke a key',
  args: ['KEY_ID'],
  async run(guard, [id]) {
    await guard.call('DELETE /v1/keys/{id}', { params: { id } })
    return done({ id, status: 'revoked' }, `${id} is revoked.`)
  },
})

export default {
  summary: 'Add, list, rotate and revoke API keys',
  commands: { add, list, rotate, revoke },
} satisfies Group
