import { z } from 'zod'
import {
  type LogStatus,
  logStatus,
  payloadView,
  type ReceiptFilter,
  receiptFilter,
  statistic,
  statusView,
} from '../../api/audit'
import { type Page, pageOf, pageQuery, time } from '../../api/common'
import { type LogRecovery, logRecovery, recovery } from '../../api/recovery'
import { decimal } from '../../base/decimal'
import { DAY, isoTime } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import type { Session } from '../../directory/change'
import { countSealed, readDirectoryLog, readDirectoryPayloads } from '../../directory/log'
import { listPrincipals } from '../../directory/principals'
import { isUnused, logsOf, readPolicy } from '../../directory/records'
import { holdsAny } from '../../engine/directory'
import { type Log, logName } from '../../engine/ids'
import type { Paging } from '../../engine/queries/paging'
import type { Activity } from '../../engine/queries/stream'
import { checkpointFormat, DIRECTORY_LOG, type Receipt, receiptFormat, withHash } from '../../receipts/format'
import { ownChain } from '../../receipts/verify'
import { ask, logDiverged, unwrap } from '../../stream/client'
import { ADMIN, AUDITOR, operation } from '../operation'
import { askRun, badCursor, firstNameOf, locate, logsIn, paged, pagedAcross, streamOf, withObject } from '../routing'

type AnyLog = Log | typeof DIRECTORY_LOG

const allLogs = (session: Session): AnyLog[] => [DIRECTORY_LOG, ...logsOf(session.tenant)]

function logNamed(session: Session, name: string): AnyLog {
  const log = allLogs(session).find((log) => (log === DIRECTORY_LOG ? log : logName(log)) === name)
  if (!log) throw new Problem('not-found', 'There is no such log. /v1/logs lists them.')
  return log
}

async function readLog(session: Session, log: AnyLog, filter: ReceiptFilter, paging: Paging): Promise<Page<Receipt>> {
  if (log === DIRECTORY_LOG) return readDirectoryLog(session.platform.db, session.tenant.id, filter, paging)
  if (isUnused(session.tenant, log)) return { items: [], cursor: null }
  const page = await withObject(session, log, (object, address) => object.receipts(address, filter, paging))
  if (!page) throw badCursor()
  if (page.diverged) throw logDiverged(log)
  return page
}

async function statusOf(session: Session, log: AnyLog): Promise<LogStatus & { head: string | null }> {
  const { platform, tenant } = session
  if (log !== DIRECTORY_LOG && isUnused(tenant, log))
    return { log: logName(log), size: 0, head: null, sealed: 0, diverged: false }
  if (log !== DIRECTORY_LOG) return withObject(session, log, (object, address) => object.status(address))
  const sealed = await countSealed(platform.db, tenant)
  return { log, size: tenant.epoch + 1, head: tenant.head, sealed, diverged: false }
}

async function overseenLogs(session: Session): Promise<Log[]> {
  const { platform, tenant, principal } = session
  if (holdsAny(principal, AUDITOR.roles)) return logsOf(tenant)
  const policy = await readPolicy(platform.db, tenant.id, tenant.policy)
  const logs = logsOf(tenant).filter(({ stream }) => holdsAny(principal, policy?.stream(stream)?.overseers ?? []))
  if (logs.length === 0) throw new Problem('forbidden', 'Only an overseer of some stream may read this.')
  return logs
}

export const listRunReceipts = operation({
  method: 'GET',
  path: '/v1/runs/{run}/receipts',
  summary: "List a run's receipts, oldest first",
  who: 'members, overseers',
  warm: true,
  query: pageQuery.extend({
    later: z.enum(['true', 'false']).optional().describe("Go on past the run's own chain, to what followed its end."),
  }),
  reply: pageOf(receiptFormat),
  async handle(session, { params: { run }, query }) {
    await askRun(session, { type: 'getRun', run })
    const page = await paged(query, (paging) =>
      withObject(session, locate(session, run), (object, address) => object.runReceipts(address, run, paging)),
    )
    if (query.later === 'true') return page
    const items = ownChain(page.items)
    return { items, cursor: items.length < page.items.length ? null : page.cursor }
  },
})

export const listRunPayloads = operation({
  method: 'GET',
  path: '/v1/runs/{run}/payloads',
  summary: "List a run's retained payloads",
  who: AUDITOR.who,
  query: pageQuery,
  reply: pageOf(payloadView),
  async handle(session, { params: { run }, query }) {
    await askRun(session, { type: 'getRun', run })
    if (!holdsAny(session.principal, AUDITOR.roles))
      throw new Problem('forbidden', 'Only an auditor or an admin may read payloads.')
    return paged(query, (paging) =>
      withObject(session, locate(session, run), (object, address) => object.runPayloads(address, run, paging)),
    )
  },
})

export const eraseRunPayloads = operation({
  method: 'DELETE',
  path: '/v1/runs/{run}/payloads',
  summary: "Erase an ended run's payloads now",
  ...ADMIN,
  async handle(session, { params: { run } }) {
    await askRun(session, { type: 'erase', run })
    await withObject(session, locate(session, run), (object, address) => object.erasePayloads(address))
  },
})

export const searchReceipts = operation({
  method: 'GET',
  path: '/v1/receipts',
  summary: 'Search receipts, log by log and oldest first',
  ...AUDITOR,
  query: pageQuery.extend({ ...receiptFilter.shape, stream: z.string().optional() }),
  reply: pageOf(receiptFormat),
  handle: async (session, { query: { cursor, limit, stream, ...filter } }) =>
    pagedAcross(
      stream === undefined ? allLogs(session) : await logsIn(session, stream),
      { cursor, limit },
      (log, paging) => readLog(session, log, filter, paging),
    ),
})

export const listLogs = operation({
  method: 'GET',
  path: '/v1/logs',
  summary: "List the tenant's logs",
  ...AUDITOR,
  reply: pageOf(logStatus),
  handle: async (session) => ({
    items: await Promise.all(allLogs(session).map((log) => statusOf(session, log))),
    cursor: null,
  }),
})

export const listLogReceipts = operation({
  method: 'GET',
  path: '/v1/logs/{log}/receipts',
  summary: "List a log's receipts, oldest first",
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(receiptFormat),
  handle: (session, { params, query }) =>
    paged(query, (paging) => readLog(session, logNamed(session, params.log), {}, paging)),
})

export const listDirectoryPayloads = operation({
  method: 'GET',
  path: '/v1/logs/directory/payloads',
  summary: 'List the details of changes to the tenant',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(payloadView),
  handle: ({ platform, tenant }, { query }) =>
    paged(query, (paging) => readDirectoryPayloads(platform.db, tenant.id, paging)),
})

export const getCheckpoint = operation({
  method: 'GET',
  path: '/v1/logs/{log}/checkpoint',
  summary: "Get a signed statement of a log's size and head",
  ...AUDITOR,
  reply: checkpointFormat,
  async handle(session, { params }) {
    const { signer } = session.platform
    const { log, size, head, diverged } = await statusOf(session, logNamed(session, params.log))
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
  },
})

export const recoverLog = operation({
  method: 'POST',
  path: '/v1/logs/{log}/recover',
  summary: 'Bring a diverged log up to the end of its archive, and halt its runs',
  ...ADMIN,
  human: true,
  who: 'a human admin',
  body: recovery,
  reply: logRecovery,
  async handle(session, { params, body }) {
    const log = logNamed(session, params.log)
    if (log === DIRECTORY_LOG)
      throw new Problem('invalid', 'The operator recovers the directory, with POST /v1/recoveries.')
    const reply = await withObject(session, log, (object, address) => object.recover(address, session.caller, body))
    return unwrap<LogRecovery>(reply)
  },
})

async function activityOf(session: Session, log: Log, { diverged }: LogStatus): Promise<Activity> {
  const idle = { open: 0, paused: 0, pending: 0, queued: 0, dropped: 0, budgets: [] }
  if (diverged) return idle
  if (!isUnused(session.tenant, log)) return ask(session, log, { type: 'activity' })
  const { budgets = [] } = (await streamOf(session, log.stream, session.tenant.policy))?.document ?? {}
  const shared = budgets.filter(({ per }) => per !== 'run')
  return { ...idle, budgets: shared.map(({ id, max }) => ({ id, max: decimal(max), used: '0' })) }
}

export const getStatus = operation({
  method: 'GET',
  path: '/v1/status',
  summary: 'Read the brakes, queues, budgets and backlog of each stream',
  who: 'overseers',
  reply: statusView,
  async handle(session) {
    const { id, epoch, stopped, policyHash } = session.tenant
    const logs = (await overseenLogs(session)).map(async (log) => {
      const status = await statusOf(session, log)
      return { ...status, stream: log.stream, ...(await activityOf(session, log, status)) }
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
  },
})

export const listStatistics = operation({
  method: 'GET',
  path: '/v1/statistics',
  summary: "Count verdicts, rules, waits and verifiers' answers by the hour",
  who: 'overseers',
  query: z.strictObject({
    since: time.optional().describe('Default: 24 hours ago. 90 days are kept.'),
    stream: z.string().optional(),
  }),
  reply: pageOf(statistic),
  async handle(session, { query }) {
    const since = query.since ? Date.parse(query.since) : Date.now() - DAY
    const wanted = await firstNameOf(session, query.stream)
    const logs = (await overseenLogs(session)).filter(
      (log) => (wanted ?? log.stream) === log.stream && !isUnused(session.tenant, log),
    )
    const lists = await Promise.all(
      logs.map((log) => withObject(session, log, (object, address) => object.statistics(address, since))),
    )
    return { items: lists.flat(), cursor: null }
  },
})
