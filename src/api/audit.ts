import { z } from 'zod'
import { json, mode, time, would } from './common'
import { budgetUse, verdict } from './steps'

export const receiptFilter = z
  .strictObject({
    principal: z.string(),
    action: z.string(),
    verdict,
    would,
    type: z.string(),
    correlation_id: z.string(),
    since: time.describe('From this time on.'),
    until: time.describe('Before this time.'),
  })
  .partial()

export const payloadView = z.object({
  seq: z.int().describe('The `seq` of its receipt.'),
  payload: json.describe("What that receipt's `payload_hash` is the hash of."),
})

export const logStatus = z.object({
  log: z.string(),
  size: z.int(),
  sealed: z.int().describe('How many of its receipts are in R2.'),
  exported: z.int().optional().describe('While the tenant exports: how many its collector has taken.'),
  export_error: z.string().optional().describe('Why the last attempt to export failed.'),
  diverged: z.boolean().describe('It disagrees with R2, and decides nothing until it is recovered.'),
})

export const statusView = z.object({
  tenant: z.string(),
  epoch: z.int(),
  stopped: z.boolean(),
  policy: z.string().nullable(),
  suspended: z.array(z.string()),
  logs: z.array(
    logStatus.extend({
      stream: z.string(),
      mode: mode.describe('Under the active policy.'),
      open: z.int(),
      paused: z.int(),
      pending: z.int(),
      queued: z.int(),
      dropped: z.int(),
      budgets: z
        .array(budgetUse)
        .describe('Budgets that span runs. Where one is kept per key or principal, the fullest.'),
    }),
  ),
})

const METRICS = {
  verdict: 'First verdicts on proposals, by verdict.',
  denied_by_rule: 'Denials, by rule.',
  asked_by_rule: 'Requests for approval, by rule.',
  would: 'Proposals that enforcing would have stopped, by `would`.',
  would_by_rule: 'Those proposals, by rule.',
  denied_principal: 'Denials, by proposer.',
  answer: 'Requests that have ended, each once, by `request_ended`.',
  waited_ms: 'Total time that those requests waited, by `request_ended`.',
  ended_by_rule: 'Those requests, by the rule that asked.',
  approved_by_rule: 'Those that went ahead unedited, by the rule that asked.',
  verifier_agreed: 'Agreements, by verifier.',
  verifier_refused: 'Refusals, by verifier.',
  verifier_silent: 'Verifications that timed out, by action.',
  run_ended: 'Endings, by status.',
} as const

export type Metric = keyof typeof METRICS

export const statistic = z.object({
  hour: time,
  stream: z.string(),
  metric: z.enum(Object.keys(METRICS) as Metric[]).describe(
    Object.entries(METRICS)
      .map(([name, text]) => `\`${name}\`: ${text}`)
      .join(' '),
  ),
  name: z.string(),
  value: z.number(),
})

export type ReceiptFilter = z.infer<typeof receiptFilter>
export type PayloadView = z.infer<typeof payloadView>
export type LogStatus = z.infer<typeof logStatus>
export type StatusView = z.infer<typeof statusView>
export type Statistic = z.infer<typeof statistic>
