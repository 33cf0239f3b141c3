import type { HeldChange } from '../../api/directory'
import { type Group, Refusal } from '../command'
import { collect, confirm, done, listing, remoteCommand, YES_OPTION } from '../remote'

const described = ({ intent: { type, ...rest } }: HeldChange): string => `${type} ${JSON.stringify(rest)}`

const list = remoteCommand({
  summary: 'List the changes that wait for a second admin',
  run: (guard) =>
    listing(guard.list('GET /v1/changes'), ['ID', 'ASKED BY', 'CHANGE'], (each) => [
      each.id,
      each.author,
      described(each),
    ]),
})

const approve = remoteCommand({
  summary: 'Make a change that another admin asked for',
  args: ['ID'],
  options: YES_OPTION,
  async run(guard, [id], { yes }) {
    const held = (await collect(guard.list('GET /v1/changes'))).find((each) => each.id === id)
    if (!held) throw new Refusal(`No change ${id} is waiting.`)
    const lines = await confirm([`${held.author} asks for ${described(held)}`], 'Make this change?', yes)
    const made = await guard.call('POST /v1/changes/{id}/approve', { params: { id } })
    return done(made, ...lines, `${id} is made.`, ...(made.key ? ['Its key, shown only now:', made.key] : []))
  },
})

const reject = remoteCommand({
  summary: 'Reject or withdraw a change',
  args: ['ID'],
  async run(guard, [id]) {
    await guard.call('DELETE /v1/changes/{id}', { params: { id } })
    return done({ id, status: 'rejected' }, `${id} is rejected.`)
  },
})

export default {
  summary: 'List, approve and reject changes that wait for a second admin',
  commands: { list, approve, reject },
} satisfies Group
