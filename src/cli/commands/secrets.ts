import type { Group } from '../command'
import { readText } from '../read-file'
import { done, listing, remoteCommand } from '../remote'

const set = remoteCommand({
  summary: 'Store a secret. It is read from a file or standard input, which keeps it out of process lists',
  args: ['NAME'],
  options: {
    origin: { type: 'string', value: 'URL', required: true, help: 'The only origin that it is ever sent to' },
    file: { type: 'string', value: 'FILE', default: '-', help: 'Holds the value' },
    kind: {
      type: 'string',
      choices: ['value', 'basic', 'oauth'],
      default: 'value',
      help: 'For basic and oauth, the value is their settings as JSON',
    },
  },
  async run(guard, [name], { origin, file, kind }) {
    if (file === '-' && process.stdin.isTTY) throw new Error('Pipe the value in, or pass --file. Typing would show it.')
    const text = (await readText(file)).trim()
    const secret = await guard.call('PUT /v1/secrets/{name}', {
      params: { name },
      body: { origin, [kind]: kind === 'value' ? text : settingsIn(text) },
    })
    return done(secret, `Stored ${secret.name}, for ${secret.origin} only.`)
  },
})

function settingsIn(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    // The parser's message would quote the secret.
    throw new Error('The settings are not JSON.')
  }
}

const list = remoteCommand({
  summary: 'List secrets, without their values',
  run: (guard) =>
    listing(guard.list('GET /v1/secrets'), ['NAME', 'ORIGIN', 'UPDATED'], (each) => [
      each.name,
      each.origin,
      each.updated_at,
    ]),
})

const remove = remoteCommand({
  summary: 'Remove a secret',
  args: ['NAME'],
  async run(guard, [name]) {
    await guard.call('DELETE /v1/secrets/{name}', { params: { name } })
    return done({ name, status: 'removed' }, `${name} is removed.`)
  },
})

export default {
  summary: 'Set, list and remove the secrets of executors and webhooks',
  commands: { set, list, remove },
} satisfies Group
