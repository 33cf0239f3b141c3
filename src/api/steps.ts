import { z } from 'zod'
import { LIMITS } from '../base/limits'
import { json, jsonObject, note, problemBody, reason, time, would } from './common'
import { stepFlow } from './flow'

export const STEP_STATUSES = [
  'queued',
  'verifying',
  'pending',
  'allowed',
  'running',
  'verified',
  'failed',
  'violated',
  'unknown',
  'denied',
  'expired',
  'cancelled',
] as const
export type StepStatus = (typeof STEP_STATUSES)[number]

export const verdict = z.enum(['allow', 'deny', 'ask'])
export type Verdict = z.infer<typeof verdict>

export const toolCall = z.string().min(1).max(255)

export const proposal = z.strictObject({
  action: z.string().min(1).max(128),
  args: jsonObject.default({}),
  justification: z.string().max(10_000).optional(),
  contract: z.string().max(128).optional().describe('The contract hash that the agent believes it acts under.'),
  rejoin: z.boolean().optional().describe('If the same proposal was sent with this and is unfinished, give that step.'),
  tool_call: toolCall
    .optional()
    .describe("Names the model's call. A repeat gets the same step however it stands, so only a claim starts it."),
})

const remember = z.boolean().optional().describe('Admit the untraced values for the rest of the run.')

export const approval = z
  .strictObject({
    decision: z.enum(['approve', 'reject', 'edit', 'halt']),
    args: jsonObject.optional(),
    rules: z
      .array(z.string())
      .optional()
      .describe('The rule ids that the approver was shown. If the step now asks for another, approving gives 409.'),
    remember,
    comment: note.optional(),
  })
  .refine(
    ({ decision, args }) => (decision === 'edit') === (args !== undefined),
    'An edit needs args, and no other decision takes them',
  )
  .refine(({ decision, remember }) => decision === 'approve' || !remember, 'Only `approve` takes `remember`')

export const confirmation = z
  .strictObject({ decision: z.enum(['confirm', 'decline']), remember, comment: note.optional() })
  .refine(({ decision, remember }) => decision === 'confirm' || !remember, 'Only `confirm` takes `remember`')

export const verification = z.strictObject({
  decision: z.enum(['agree', 'refuse']),
  contract: z.string().max(128).describe('The hash of the contract that the verifier checked against.'),
  when: z
    .enum(['before', 'after'])
    .optional()
    .describe('What it checked: the args before the step, or the result after.'),
  message: note.optional(),
})

const reportFields = z.strictObject({ result: json.optional(), error: z.string().optional() })

export const report = reportFields
  .extend({
    unknown: z.string().optional().describe('Why the executor cannot tell whether it took effect.'),
    content: z.array(json).readonly().optional().describe('The MCP content blocks that stood beside `result`.'),
  })
  .refine(({ result, content }) => !content || result !== undefined, 'content goes with a result')
  .refine(
    ({ result, error, unknown }) => [result, error, unknown].filter((given) => given !== undefined).length === 1,
    'Give one of result, error or unknown',
  )

export const resolution = z
  .strictObject({
    outcome: z.enum(['verified', 'failed']).optional().describe('What became of an `unknown` step.'),
    result: json.optional().describe('With `verified`. Default: the result that arrived late.'),
    release: z.boolean().optional().describe('Return the budget, `once` key and grant use that the step holds.'),
    comment: note.optional(),
  })
  .refine(({ outcome, release }) => outcome !== undefined || release, 'Give an outcome, or release: true')
  .refine(({ outcome, release }) => !(outcome === 'verified' && release), 'A step that took effect cannot be released')
  .refine(
    ({ outcome, result }) => outcome === 'verified' || result === undefined,
    'A result goes with outcome: verified',
  )

export const stepView = z
  .object({
    id: z.string(),
    run: z.string(),
    action: z.string(),
    contract: z.string().nullable(),
    proposer: z.string(),
    user: z.string().optional().describe('The OAuth user that its proposer acts for.'),
    verdict,
    status: z.enum(STEP_STATUSES),
    mode: z.literal('observe').optional().describe('Its stream enforces no rule.'),
    would: would.optional(),
    reasons: z.array(reason),
    evidence: z.enum(['hard', 'soft']),
    args: jsonObject.optional(),
    resource: z.string().nullable().optional(),
    justification: z.string().nullable().optional(),
    result: json.optional(),
    content: z.array(json).optional().describe('The MCP content blocks that stood beside a structured result.'),
    abridged: z.literal(true).optional().describe('In a batch with no room left: read the step for its result.'),
    error: z.string().optional(),
    late: reportFields.optional().describe('A report that came after the step was `unknown`.'),
    waited: z
      .literal(true)
      .optional()
      .describe('It has waited, as for an approver or a verifier, so only a claim starts it.'),
    awaits: z
      .array(z.enum(['confirmation', 'approval']))
      .optional()
      .describe('While pending: the answers that it lacks.'),
    flow: stepFlow.optional().describe('Why it fails `origin` or `audience`.'),
    confirmed_by: z.string().optional(),
    approved_by: z.array(z.string()),
    quorum: z.int().optional().describe('While pending: how many people must approve.'),
    grant: z.string().nullable(),
    obligations: z.array(z.string()),
    rollback_until: time.optional(),
    undoes: z.string().optional(),
    undone_by: z.string().optional(),
    rolled_back: z.literal(true).optional().describe('Its rollback has been verified.'),
    replaces: z.string().optional(),
    edited_by: z.string().optional().describe('With `replaces`: the approver who wrote these args.'),
    edit_comment: z.string().optional(),
    replaced_by: z.string().optional(),
    updated_at: time,
    expires_at: time.nullable(),
    receipt: z.string().describe("The hash of the step's latest receipt."),
  })
  .meta({ id: 'Step' })

export const batch = z.strictObject({
  calls: z
    .array(
      z.union([proposal, report.safeExtend({ step: z.string().max(64) })], {
        error: 'Expected a proposal {action, args} or a report {step, result}, {step, error} or {step, unknown}',
      }),
    )
    .min(1)
    .max(LIMITS.batchSize),
})

export const batchReply = z.object({ items: z.array(z.union([stepView, problemBody])) })

export const budgetUse = z.object({
  id: z.string(),
  max: z.string(),
  used: z.string(),
  partial: z.literal(true).optional().describe('It has too many keys to read them all, so one may have used more.'),
})

export const stepReview = z.object({
  step: stepView,
  description: z.string().nullable(),
  effect: z.enum(['read', 'reversible', 'irreversible']).nullable(),
  rollback: z.union([z.object({ plan: z.string() }), z.object({ action: z.string(), within: z.string() })]).nullable(),
  budgets: z
    .array(budgetUse.extend({ amount: z.string() }))
    .describe('`used` leaves out this step, whose share is `amount`.'),
  schemas: z.object({ args: json, result: json }).describe("The contract's JSON Schemas."),
  ensure: z.array(z.object({ rule: z.string(), that: z.string() })).describe('What a result must satisfy.'),
  original_args: jsonObject.optional().describe('For an edit: the args that the agent proposed.'),
  editors: z.array(z.string()).describe('Everyone who has edited them since, in order.'),
  rollback_args: jsonObject.optional().describe('What the rollback that is on offer would be given.'),
})

export type Proposal = z.infer<typeof proposal>
export type Approval = z.infer<typeof approval>
export type Confirmation = z.infer<typeof confirmation>
export type Verification = z.infer<typeof verification>
export type Report = z.infer<typeof report>
export type Resolution = z.infer<typeof resolution>
export type StepView = z.infer<typeof stepView>
export type StepReview = z.infer<typeof stepReview>
export type BudgetUse = z.infer<typeof budgetUse>
