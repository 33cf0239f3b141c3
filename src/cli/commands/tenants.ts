import { defineCommand, type Group } from '../command'
import { ROOT_OPTIONS, rootFrom } from '../connection'
import { COMMENT_OPTION, confirm, done, listing, remoteCommand, YES_OPTION } from '../remote'

const create = defineCommand({
  summary: 'Create a tenant and its first admin',
  args: ['ID'],
  options: ROOT_OPTIONS,
  async run(options, [id = '']) {
    const tenant = await rootFrom(options).call('POST /v1/tenants', { body: { id } })
    return done(tenant, `Created ${tenant.id}. The key of ${tenant.admin.id}, shown only now:`, tenant.admin.key)
  },
})

const list = defineCommand({
  summary: 'List tenants with their usage',
  options: ROOT_OPTIONS,
  run: (options) =>
    listing(
      rootFrom(options).list('GET /v1/tenants'),
      ['ID', 'STATUS', 'PRINCIPALS', 'RECEIPTS', 'EXPORTED'],
      (tenant) => [
        tenant.id,
        tenant.deleted ? 'deleted' : tenant.stopped ? 'stopped' : 'active',
        ...[tenant.principals, tenant.receipts, tenant.exported].map(String),
      ],
    ),
})

const stop = defineCommand({
  summary: 'Stop every agent of a tenant',
  args: ['ID'],
  options: { ...ROOT_OPTIONS, ...COMMENT_OPTION },
  async run({ comment, ...options }, [id = '']) {
    return done(
      await rootFrom(options).call('POST /v1/tenants/{id}/stop', { params: { id }, body: { comment } }),
      `Stopped ${id}.`,
    )
  },
})

const appoint = defineCommand({
  summary: 'Give a tenant a new admin',
  args: ['ID', 'ADMIN'],
  options: ROOT_OPTIONS,
  async run(options, [id = '', name = '']) {
    const admin = await rootFrom(options).call('POST /v1/tenants/{id}/admins', { params: { id }, body: { id: name } })
    return done(admin, `The key of ${admin.id}, shown only now:`, admin.key)
  },
})

const remove = defineCommand({
  summary: 'Delete all of a stopped and exported tenant but its receipts',
  args: ['ID'],
  options: {
    ...ROOT_OPTIONS,
    ...YES_OPTION,
    exported: {
      type: 'string',
      value: 'COUNT',
      help: 'How many receipts you have saved, if no collector has them all',
    },
  },
  async run({ yes, exported, ...options }, [id = '']) {
    await confirm([], `Delete ${id} for good?`, yes)
    const query = { exported: exported === undefined ? undefined : Number(exported) }
    await rootFrom(options).call('DELETE /v1/tenants/{id}', { params: { id }, query })
    return done({ id }, `Deleted ${id}. Its receipts stay in R2.`)
  },
})

const exportTo = remoteCommand({
  summary: "Send your tenant's receipts to an OTLP/HTTP logs endpoint",
  args: ['URL|off'],
  options: {
    secret: { type: 'string', value: 'NAME', help: 'The stored secret to send as Authorization' },
    header: { type: 'string', value: 'NAME', help: 'Send the secret in this header instead' },
  },
  async run(guard, [url], { secret, header }) {
    const tenant = await guard.call('PATCH /v1/tenant', {
      body: { export: url === 'off' ? null : { url, secret, header } },
    })
    return done(tenant, tenant.export ? `Exporting to ${tenant.export.url}.` : 'Not exporting.')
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

export default {
  summary: 'Manage tenants as the operator, or update yours',
  commands: { create, list, stop, appoint, delete: remove, update, export: exportTo },
} satisfies Group
