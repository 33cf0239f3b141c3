import type { CreatedKey } from '../../api/directory'
import { messageOf } from '../../base/problem'
import { defineCommand, type Group, type Options, type Report } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { done, listing, remoteCommand } from '../remote'

export const KEY_OPTIONS = {
  ttl: { type: 'string', value: 'DURATION', help: 'How long the key works, such as 30d. Default: until revoked' },
  environment: { type: 'string', value: 'NAME', help: 'What rules read as principal.environment' },
} as const satisfies Options

const created = (key: CreatedKey, ...notes: string[]): Report =>
  done(key, ...notes, `The key ${key.id} of ${key.principal}, shown only now:`, key.key)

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

const rotate = defineCommand({
  summary: 'Replace a key',
  args: ['KEY_ID'],
  options: {
    grace: { type: 'string', value: 'DURATION', help: 'How long the old key still works. Default: not at all' },
    ...CONNECTION_OPTIONS,
  },
  async run({ grace, ...connection }, [id = '']) {
    const guard = guardFrom(connection)
    // The key in use must outlive a lost reply, so it ends only when its successor, safely here, is first used.
    const itself = (await guard.call('GET /v1/me')).key_id === id
    const body = { grace, until_used: itself || undefined }
    const next = await guard.call('POST /v1/keys/{id}/rotate', { params: { id }, body })
    if (!itself) return created(next)
    return guardFrom({ ...connection, key: next.key })
      .call('GET /v1/me')
      .then(
        () => created(next),
        (error: unknown) => created(next, `${id} may work until this key has been used: ${messageOf(error)}`),
      )
  },
})

const revoke = remoteCommand({
  summary: 'Revoke a key, its predecessors and the successors that it made',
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
