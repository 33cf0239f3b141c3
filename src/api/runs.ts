import { z } from 'zod'
import { LIMITS } from '../base/limits'
import { json, mode, note, principalId, reason, tag, time } from './common'
import { flowSources } from './flow'
import { evidenceFormat } from './receipts'
import { stepView } from './steps'

export const runStatus = z.enum(['open', 'paused', 'completed', 'halted', 'expired'])
export type RunStatus = z.infer<typeof runStatus>

export const pasted = z
  .union([z.string(), z.array(z.string()).max(64)], { error: 'Expected a text, or a list of up to 64 texts' })
  .describe('What the user pasted or attached. It never counts as said.')

export const opening = z.strictObject({
  stream: z.string().max(64),
  input: json.optional(),
  message: z.string().optional().describe("The user's words. Only from an opener that is not an agent."),
  pasted: pasted.optional(),
  participants: z.array(principalId).max(LIMITS.membersPerRun).optional(),
  actions: z.array(z.string().max(128)).max(1000).optional().describe('Narrows the run to these.'),
  parent: z.string().max(128).optional().describe('A live run of the same stream, of which this is a child.'),
  conversation: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe("Gives the opener's live run with this key, or opens the conversation's next."),
})

export const event = z.strictObject({
  type: z.string().regex(/^[a-z][\w.-]{0,63}$/, 'Expected a type such as user_message, model_message or file_change'),
  payload: json.default({}),
})

export const eventReply = z.object({ type: z.string(), evidence: z.enum(['hard', 'soft']), receipt: z.string() })

export const brake = z.strictObject({ comment: note.optional() })

export const completion = z.strictObject({
  output: json.optional(),
  plan: z.array(z.string()).optional().describe("The action names of the run's executed steps, in order."),
  lesson: json.optional(),
})

export const completionReply = z.object({
  accepted: z.boolean(),
  verified: z.boolean().describe('Accepted, and on hard evidence.'),
  missing: z.array(reason),
  evidence: z.array(evidenceFormat),
  lesson: z.object({ status: z.enum(['accepted', 'pending', 'refused']), message: z.string().optional() }).optional(),
  receipt: z.string(),
})

export const lessonView = z
  .object({
    id: z.string().describe('The id of the run that taught it.'),
    run: z.string(),
    stream: z.string(),
    lesson: json,
    status: z.enum(['pending', 'accepted']),
    reviewed_by: z.string().nullable(),
    receipt: z.string().describe("That run's last receipt."),
  })
  .meta({ id: 'Lesson' })

export const lessonReview = z.strictObject({ decision: z.enum(['approve', 'reject']), comment: note.optional() })
export const lessonReply = z.object({
  id: z.string(),
  status: z.enum(['accepted', 'rejected', 'withdrawn']),
  receipt: z.string(),
})

const baseline = z.object({ hash: z.string(), lessons: z.array(z.object({ run: z.string(), lesson: json })) })

export const runSummary = z.object({
  id: z.string(),
  stream: z.string(),
  status: runStatus,
  mode,
  phase: z.string().nullable(),
  policy: z.string(),
  opener: z.string(),
  user: z.string().optional().describe('The `sub` of the OAuth token that opened it.'),
  members: z.array(z.string()),
  cause: reason.nullable().describe('Why it is paused, or how it ended.'),
  verified: z.boolean(),
  tainted: z.boolean(),
  ...flowSources.shape,
  actions: z.array(z.string()).optional().describe('What it was narrowed to.'),
  parent: z.string().optional(),
  children: z.array(z.string()).optional(),
  steps: z.int(),
  queued: z.int(),
  dropped: z.int().describe('Proposals refused because the pause queue was full.'),
  opened_at: time,
  expires_at: time
    .nullable()
    .describe('Null once ended, and while a step waits for approval or then for its proposer.'),
  ended_at: time.nullable(),
  receipt: z.string(),
})

export const runView = runSummary
  .extend({ contracts: z.record(z.string(), z.string()), memory: baseline.nullable() })
  .meta({ id: 'Run' })

export const runContext = z.object({
  input: json,
  messages: z.array(z.string()),
  pasted: z.array(z.string()),
  checklist: z
    .array(reason.extend({ met: z.boolean() }))
    .describe('The `done` requirements, as they stand with no output.'),
})

export const abilities = z.object({
  oversee: z.boolean().describe("Read the run's context and its steps' reviews."),
  pause: z.boolean(),
  halt: z.boolean(),
  supervise: z.boolean().describe('Resume the run, and resolve or roll back its steps.'),
  confirm: z.boolean().describe("Pass on the user's answer to a step."),
  approve: z.array(z.string()).describe('The actions whose requests the caller may answer.'),
  grant: z.array(z.string()).describe('Those of them that a grant can cover.'),
})

export const runComment = z.object({
  seq: z.int().describe('The `seq` of the first receipt that the call wrote.'),
  comment: z.string(),
  halts: z.literal(true).optional().describe('The call ended the run.'),
})

export const runStop = z.object({
  type: z.enum(['principal.suspended', 'principal.restored', 'tenant.stopped', 'tenant.started']),
  member: z.string().optional().describe('Who was suspended or restored.'),
  by: z.string(),
  at: time,
  comment: z.string().optional(),
  monitor: z.string().optional().describe('The monitor that suspended it.'),
})

export const contractView = z.object({
  action: z.string(),
  hash: z.string(),
  description: z.string().nullable(),
  effect: z.enum(['read', 'reversible', 'irreversible']),
  executor: z.enum(['self', 'role', 'http', 'mcp']),
  args: json.describe('A JSON Schema.'),
  needs_justification: z.boolean(),
})

export const runFilter = z
  .object({
    status: runStatus,
    tag,
    member: z.string(),
    id: z.string().max(128).describe('Any part of its id.'),
    since: time.describe('Opened from this time on.'),
    until: time.describe('Opened before this time.'),
  })
  .partial()
export type RunFilter = z.infer<typeof runFilter>

export const taskKind = z.enum(['approve', 'confirm', 'claim', 'verify', 'resolve', 'rollback', 'escalation', 'review'])
export type TaskKind = z.infer<typeof taskKind>

export type WebhookType =
  | 'step.pending'
  | 'step.decided'
  | 'step.unknown'
  | 'step.violated'
  | 'rollback.failed'
  | 'grant.needed'
  | 'principal.suspended'
  | 'run.escalated'
  | 'run.ended'
  | 'lesson.pending'

export const inboxItem = z
  .object({
    kind: taskKind,
    id: z.string().describe("The step's id, or the run's where there is no step."),
    run: z.string(),
    stream: z.string(),
    since: time,
    step: stepView.optional(),
    asks_about: z
      .array(z.array(z.string()))
      .optional()
      .describe('For a pending step: the paths in its args that the asking rules read.'),
    held_by: z
      .array(z.enum(['pause', 'suspension']))
      .optional()
      .describe('For a pending step: its run is paused, or its proposer is suspended.'),
    cause: reason.optional(),
    lesson: json.optional(),
  })
  .meta({ id: 'InboxItem' })

export type Pasted = z.infer<typeof pasted>
export type Opening = z.infer<typeof opening>
export type Event = z.infer<typeof event>
export type EventReply = z.infer<typeof eventReply>
export type Completion = z.infer<typeof completion>
export type CompletionReply = z.infer<typeof completionReply>
export type LessonView = z.infer<typeof lessonView>
export type LessonReview = z.infer<typeof lessonReview>
export type LessonReply = z.infer<typeof lessonReply>
export type Baseline = z.infer<typeof baseline>
export type RunSummary = z.infer<typeof runSummary>
export type RunView = z.infer<typeof runView>
export type RunContextView = z.infer<typeof runContext>
export type Abilities = z.infer<typeof abilities>
export type RunComment = z.infer<typeof runComment>
export type RunStop = z.infer<typeof runStop>
export type ContractView = z.infer<typeof contractView>
export type InboxItem = z.infer<typeof inboxItem>
