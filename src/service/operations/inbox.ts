import { ROUTES } from '../../api/routes'
import type { TaskKind } from '../../api/runs'
import { refuseIfRewound } from '../../directory/log'
import { isUnused, logsOf } from '../../directory/records/tenant'
import { type Log, logName } from '../../engine/ids'
import { topicsOf } from '../../engine/tasks'
import { operation } from '../operation'
import { pagedAcross } from '../paging'
import { firstNameOf } from '../routing'
import type { Session } from '../session'
import { ask, inboxOf, retrying } from '../streams'

/** Which logs may have a task for the caller. Where none has, this alone checks a cached credential. */
async function logsWithTasks(session: Session, kind: TaskKind | undefined): Promise<(log: Log) => boolean> {
  const { platform, tenant, principal, fresh } = session
  const index = await retrying(async () => inboxOf(platform, tenant.id).find(tenant.id, topicsOf(principal, kind)))
  if (!index) await refuseIfRewound(platform, tenant)
  if (fresh || index?.epoch === tenant.epoch) return (log) => index?.logs[logName(log)] ?? !isUnused(tenant, log)
  await session.refresh()
  return logsWithTasks(session, kind)
}

export const listInbox = operation(ROUTES.listInbox, async (session, { query }) => {
  const hasTasks = await logsWithTasks(session, query.kind)
  const stream = await firstNameOf(session, query.stream)
  const logs = logsOf(session.tenant).filter((log) => (stream ?? log.stream) === log.stream)
  return pagedAcross(
    logs,
    query,
    (log, paging) => ask(session, log, { type: 'inbox', kind: query.kind, ...paging }),
    // A log that is asked for alone says whether it awaits recovery.
    (log) => hasTasks(log) || (stream !== undefined && logs.length === 1 && !isUnused(session.tenant, log)),
  )
})
