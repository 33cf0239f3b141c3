import type { LogStatus, ReceiptFilter } from '../../api/audit'
import type { Page } from '../../api/common'
import type { Receipt } from '../../api/receipts'
import type { LogRecovery } from '../../api/recovery'
import { ROUTES } from '../../api/routes'
import { AUDITOR } from '../../api/routes/route'
import type { RunSummary } from '../../api/runs'
import { decimal } from '../../base/decimal'
import { DAY, isoTime } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import { directoryLog, readDirectoryPayloads } from '../../directory/log'
import { listPrincipals } from '../../directory/principals'
import { readPolicy } from '../../directory/records/policy'
import { isUnused, logsOf } from '../../directory/records/tenant'
import { holdsAny } from '../../engine/directory'
import { type Log, logName } from '../../engine/ids'
import type { Paging } from '../../engine/queries/paging'
import type { Activity } from '../../engine/queries/stream'
import { readReceipts } from '../../log/reader'
import { DIRECTORY_LOG, withHash } from '../../receipts/format'
import { ownChain } from '../../receipts/verify'
import { type LogPage, logDiverged, unwrap } from '../../stream/protocol'
import { type AnyLog, allLogs, statusOfLog, statusOfLogs } from '../logs'
import { operation } from '../operation'
import { badCursor, paged, pagedAcross } from '../paging'
import { askRun, firstNameOf, locate, logsIn, streamOf, withObject } from '../routing'
import type { Session } from '../session'
import { ask } from '../streams'

function logNamed(session: Session, name: string): AnyLog {
  const log = allLogs(session.tenant).find((log) => (log === DIRECTORY_LOG ? log : logName(log)) === name)
  if (!log) throw new Problem('not-found', 'There is no such log. /v1/logs lists them.')
  return log
}

async function readLog(session: Session, log: AnyLog, filter: ReceiptFilter, paging: Paging): Promise<Page<Receipt>> {
  const { platform, tenant } = session
  if (log !== DIRECTORY_LOG && isUnused(tenant, log)) return { items: [], cursor: null }
  const page: LogPage | null = await (log === DIRECTORY_LOG
    ? readReceipts(directoryLog(platform, tenant.id), filter, paging)
    : withObject(session, log, (object, address) => object.receipts(address, filter, paging)))
  if (!page) throw badCursor()
  if (page.diverged && log !== DIRECTORY_LOG) throw logDiverged(log)
  return page
}

async function overseenLogs(session: Session): Promise<Log[]> {
  const { platform, tenant, principal } = session
  if (holdsAny(principal, AUDITOR.roles)) return logsOf(tenant)
  const policy = await readPolicy(platform.db, tenant.id, tenant.policy)
  const logs = logsOf(tenant).filter(({ stream }) => holdsAny(principal, policy?.stream(stream)?.overseers ?? []))
  if (logs.length === 0) throw new Problem('forbidden', 'Only an overseer of some stream may read this.')
  return logs
}

export const listRunReceipts = operation(ROUTES.listRunReceipts, async (session, { params: { run }, query }) => {
  await askRun(session, { type: 'getRun', run })
  const page = await paged(query, async (paging) =>
    withObject(session, await locate(session, run), (object, address) => object.runReceipts(address, run, paging)),
  )
  if (query.later === 'true') return page
  const items = ownChain(page.items)
  return { items, cursor: items.length < page.items.length ? null : page.cursor }
})

export const listRunPayloads = operation(ROUTES.listRunPayloads, async (session, { params: { run }, query }) => {
  await askRun(session, { type: 'getRun', run })
  if (!holdsAny(session.principal, AUDITOR.roles))
    throw new Problem('forbidden', 'Only an auditor or an admin may read payloads.')
  return paged(query, async (paging) =>
    withObject(session, await locate(session, run), (object, address) => object.runPayloads(address, run, paging)),
  )
})

export const eraseRunPayloads = operation(ROUTES.eraseRunPayloads, async (session, { params: { run } }) => {
  await askRun(session, { type: 'erase', run })
  await withObject(session, await locate(session, run), (object, address) => object.erasePayloads(address))
})

const ERASED_AT_ONCE = 500

export const eraseTaggedPayloads = operation(ROUTES.eraseTaggedPayloads, async (session, { query: { tag } }) => {
  const reply = { erased: [] as string[], live: [] as string[], more: false }
  for (const log of await logsIn(session, undefined)) {
    const before = reply.erased.length
    for (let after: string | undefined | null; after !== null && !reply.more; ) {
      const page: Page<RunSummary> = await ask(session, log, { type: 'listRuns', tag, after, limit: 100 })
      for (const { id: run, ended_at } of page.items) {
        if (ended_at !== null) await ask(session, log, { type: 'erase', run })
        reply[ended_at === null ? 'live' : 'erased'].push(run)
      }
      after = page.cursor
      reply.more = reply.erased.length >= ERASED_AT_ONCE
    }
    if (reply.erased.length > before) await withObject(session, log, (object, address) => object.erasePayloads(address))
  }
  return reply
})

export const searchReceipts = operation(
  ROUTES.searchReceipts,
  async (session, { query: { cursor, limit, stream, ...filter } }) =>
    pagedAcross(
      stream === undefined ? allLogs(session.tenant) : await logsIn(session, stream),
      { cursor, limit },
      (log, paging) => readLog(session, log, filter, paging),
    ),
)

export const listLogs = operation(ROUTES.listLogs, async (session) => ({
  items: await statusOfLogs(session.platform, session.tenant),
  cursor: null,
}))

export const listLogReceipts = operation(ROUTES.listLogReceipts, (session, { params, query }) =>
  paged(query, (paging) => readLog(session, logNamed(session, params.log), {}, paging)),
)

export const listDirectoryPayloads = operation(ROUTES.listDirectoryPayloads, ({ platform, tenant }, { query }) =>
  paged(query, (paging) => readDirectoryPayloads(platform.db, tenant.id, paging)),
)

export const getCheckpoint = operation(ROUTES.getCheckpoint, async (session, { params }) => {
  const { signer } = session.platform
  const { log, size, head, diverged } = await statusOfLog(
    session.platform,
    session.tenant,
    logNamed(session, params.log),
  )
  if (diverged) throw new Problem('log-diverged', 'This log is behind its archive. An admin must recover it.')
  const body = {
    v: 1,
    type: 'checkpoint',
    tenant: session.tenant.id,
    log,
    size,
    head,
    time: isoTime(Date.now()),
    kid: signer.kid,
  } as const
  return signer.sign(withHash(body))
})

export const recoverLog = operation(ROUTES.recoverLog, async (session, { params, body }) => {
  const log = logNamed(session, params.log)
  if (log === DIRECTORY_LOG)
    throw new Problem('invalid', 'The operator recovers the directory, with POST /v1/recoveries.')
  const reply = await withObject(session, log, (object, address) => object.recover(address, session.caller, body))
  return unwrap<LogRecovery>(reply)
})

async function activityOf(session: Session, log: Log, { diverged }: LogStatus): Promise<Activity> {
  const idle = { open: 0, paused: 0, pending: 0, queued: 0, dropped: 0, budgets: [] }
  if (diverged) return idle
  if (!isUnused(session.tenant, log)) return ask(session, log, { type: 'activity' })
  const { budgets = [] } = (await streamOf(session, log.stream, session.tenant.policy))?.document ?? {}
  const shared = budgets.filter(({ per }) => per !== 'run')
  return { ...idle, budgets: shared.map(({ id, max }) => ({ id, max: decimal(max), used: '0' })) }
}

export const getStatus = operation(ROUTES.getStatus, async (session) => {
  const { id, epoch, stopped, policyHash } = session.tenant
  const logs = (await overseenLogs(session)).map(async (log) => {
    const status = await statusOfLog(session.platform, session.tenant, log)
    const { mode = 'enforce' } = (await streamOf(session, log.stream, session.tenant.policy)) ?? {}
    return { ...status, stream: log.stream, mode, ...(await activityOf(session, log, status)) }
  })
  const [suspended, ...statuses] = await Promise.all([
    listPrincipals(session, 'suspended', { limit: LIMITS.pageItems }),
    ...logs,
  ])
  return {
    tenant: id,
    epoch,
    stopped,
    policy: policyHash,
    suspended: suspended.items.map((principal) => principal.id),
    logs: statuses,
  }
})

export const listStatistics = operation(ROUTES.listStatistics, async (session, { query }) => {
  const since = query.since ? Date.parse(query.since) : Date.now() - DAY
  const wanted = await firstNameOf(session, query.stream)
  const logs = (await overseenLogs(session)).filter(
    (log) => (wanted ?? log.stream) === log.stream && !isUnused(session.tenant, log),
  )
  const lists = await Promise.all(
    logs.map((log) => withObject(session, log, (object, address) => object.statistics(address, since))),
  )
  return { items: lists.flat(), cursor: null }
})
