import { z } from 'zod'
import { logStatus, payloadView, receiptFilter, statistic, statusView } from '../audit'
import { pageOf, pageQuery, tag, time } from '../common'
import { checkpointFormat, proofFileFormat, receiptFormat } from '../receipts'
import { logRecovery, recovery } from '../recovery'
import { ADMIN, AUDITOR, route } from './route'

export const listRunReceipts = route({
  method: 'GET',
  path: '/v1/runs/{run}/receipts',
  summary: "List a run's receipts, oldest first",
  who: 'members, overseers',
  cachedAuth: true,
  query: pageQuery.extend({
    later: z.enum(['true', 'false']).optional().describe("Go on past the run's own chain, to what followed its end."),
  }),
  reply: pageOf(receiptFormat),
})

export const listRunPayloads = route({
  method: 'GET',
  path: '/v1/runs/{run}/payloads',
  summary: "List a run's retained payloads",
  who: AUDITOR.who,
  query: pageQuery,
  reply: pageOf(payloadView),
})

export const eraseRunPayloads = route({
  method: 'DELETE',
  path: '/v1/runs/{run}/payloads',
  summary: "Erase an ended run's payloads now",
  ...ADMIN,
})

export const eraseTaggedPayloads = route({
  method: 'DELETE',
  path: '/v1/payloads',
  summary: 'Erase the payloads and tags of every ended run with a tag',
  ...ADMIN,
  query: z.strictObject({ tag }),
  reply: z.object({
    erased: z.array(z.string()),
    live: z.array(z.string()).describe('Runs that have not ended. Halt them, and call again.'),
    more: z.boolean().describe('There were too many for one call. Call again.'),
  }),
})

export const searchReceipts = route({
  method: 'GET',
  path: '/v1/receipts',
  summary: 'Search receipts, log by log and oldest first',
  ...AUDITOR,
  query: pageQuery.extend({ ...receiptFilter.shape, stream: z.string().optional() }),
  reply: pageOf(receiptFormat),
})

export const listLogs = route({
  method: 'GET',
  path: '/v1/logs',
  summary: "List the tenant's logs",
  ...AUDITOR,
  reply: pageOf(logStatus),
})

export const listLogReceipts = route({
  method: 'GET',
  path: '/v1/logs/{log}/receipts',
  summary: "List a log's receipts, oldest first",
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(receiptFormat),
})

export const listDirectoryPayloads = route({
  method: 'GET',
  path: '/v1/logs/directory/payloads',
  summary: 'List the details of changes to the tenant',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(payloadView),
})

export const getCheckpoint = route({
  method: 'GET',
  path: '/v1/logs/{log}/checkpoint',
  summary: "Get a signed statement of a log's size and head",
  ...AUDITOR,
  reply: checkpointFormat,
})

export const recoverLog = route({
  method: 'POST',
  path: '/v1/logs/{log}/recover',
  summary: 'Bring a diverged log up to the end of its archive, and halt its runs',
  ...ADMIN,
  human: true,
  who: 'a human admin',
  body: recovery,
  reply: logRecovery,
})

export const getStatus = route({
  method: 'GET',
  path: '/v1/status',
  summary: 'Read the brakes, queues, budgets and backlog of each stream',
  who: 'overseers',
  reply: statusView,
})

export const listStatistics = route({
  method: 'GET',
  path: '/v1/statistics',
  summary: "Count verdicts, rules, waits and verifiers' answers by the hour",
  who: 'overseers',
  query: z.strictObject({
    since: time.optional().describe('Default: 24 hours ago. 90 days are kept.'),
    stream: z.string().optional(),
  }),
  reply: pageOf(statistic),
})

export const getRunProof = route({
  method: 'GET',
  path: '/v1/runs/{run}/proof',
  summary: 'Get a run as one file that can be verified offline',
  who: 'members, overseers; with payloads, auditor, admin',
  query: z.strictObject({
    payloads: z.enum(['true', 'false']).optional().describe('Include the payloads and the policy.'),
  }),
  reply: proofFileFormat,
})
