import type { StatusView } from '../../api/audit'
import { done, remoteCommand } from '../remote'
import { columns, fields } from '../terminal'
import { principalLine } from './principals'

export const status = remoteCommand({
  summary: 'Show the brakes, queues and budgets of the streams that you oversee',
  async run(guard) {
    const view = await guard.call('GET /v1/status')
    const observing = view.logs.filter(({ mode }) => mode === 'observe')
    const tenant = fields([
      ['tenant', view.stopped ? `${view.tenant}, STOPPED` : view.tenant],
      ['policy', view.policy ?? 'none is active'],
      ['NOT ENFORCED', [...new Set(observing.map(({ stream }) => `${stream} only observes`))].join(', ')],
      ...view.logs.map(({ log, size, exported = size, export_error = '' }) => [
        'export',
        exported < size ? `${log} is ${size - exported} behind. ${export_error}`.trim() : null,
      ]),
      ['suspended', view.suspended.join(', ')],
    ])
    const headings = ['LOG', 'OPEN', 'PAUSED', 'PENDING', 'QUEUED', 'UNSEALED', 'BUDGETS']
    return done(
      view,
      ...tenant,
      ...(view.logs.length > 0 ? ['', ...columns([headings, ...view.logs.map(logRow)])] : []),
    )
  },
})

const logRow = (log: StatusView['logs'][number]): string[] => [
  log.diverged ? `${log.log}, DIVERGED` : log.log,
  ...[log.open, log.paused, log.pending, log.queued, log.size - log.sealed].map(String),
  log.budgets.map(({ id, used, max, partial }) => `${id} ${partial ? 'at least ' : ''}${used} of ${max}`).join(', '),
]

export const whoami = remoteCommand({
  summary: 'Show whose key this is',
  async run(guard) {
    const [principal, tenant] = await Promise.all([guard.call('GET /v1/me'), guard.call('GET /v1/tenant')])
    return done({ ...principal, tenant: tenant.id }, `In ${tenant.id}, ${principalLine(principal)}`)
  },
})
