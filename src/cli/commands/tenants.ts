import { defineCommand, type Group } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { done, remoteCommand } from '../remote'

const create = defineCommand({
  summary: 'Create a tenant and its first admin',
  args: ['ID'],
  options: {
    ...CONNECTION_OPTIONS,
    key: { type: 'string', value: 'TOKEN', help: 'The root token. Default: INTERLOCK_ROOT_TOKEN' },
  },
  async run({ url, key = process.env.INTERLOCK_ROOT_TOKEN }, [id = '']) {
    if (!key) throw new Error('No root token was given. Set INTERLOCK_ROOT_TOKEN, or pass --key.')
    const tenant = await guardFrom({ url, key }).call('POST /v1/tenants', { body: { id } })
    return done(tenant, `Created ${tenant.id}. The key of ${tenant.admin.id}, shown only now:`, tenant.admin.key)
  },
})

const update = remoteCommand({
  summary: "Change your tenant's settings",
  options: {
    'second-human': {
      type: 'string',
      choices: ['on', 'off'],
      required: true,
      help: 'Whether activating a policy, and letting someone act as a human, take two people',
    },
  },
  async run(guard, _, options) {
    const tenant = await guard.call('PATCH /v1/tenant', { body: { second_human: options['second-human'] === 'on' } })
    return done(
      tenant,
      `In ${tenant.id}, an author ${tenant.second_human ? 'cannot' : 'can'} activate their own policy.`,
    )
  },
})

export default { summary: 'Create a tenant, or update yours', commands: { create, update } } satisfies Group
