import type { Group } from '../command'
import { listing, remoteCommand } from '../remote'
import { linesOf } from '../terminal'

const list = remoteCommand({
  summary: 'List stored policies, newest first',
  run: (guard) =>
    listing(guard.list('GET /v1/policies'), ['VERSION', 'HASH', 'AUTHOR', 'SUBMITTED'], (policy) => [
      `${policy.version}${policy.active ? ' (active)' : ''}`,
      policy.hash,
      policy.author,
      policy.submitted_at,
    ]),
})

const show = remoteCommand({
  summary: "Print a policy's source, with invisible characters escaped. --json has it exactly",
  args: ['HASH'],
  async run(guard, [hash]) {
    const policy = await guard.call('GET /v1/policies/{hash}', { params: { hash } })
    return { ok: true, json: policy, lines: linesOf(policy.source) }
  },
})

export default { summary: 'List and show stored policies', commands: { list, show } } satisfies Group
