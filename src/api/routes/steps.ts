import { z } from 'zod'
import { LIMITS } from '../../base/limits'
import { nothing, pageOf, pageQuery } from '../common'
import { brake } from '../runs'
import * as api from '../steps'
import { route } from './route'

const seconds = z.coerce.number().min(0).max(LIMITS.waitSeconds).optional()

const ON_STEP = { method: 'POST', cachedAuth: true, reply: api.stepView } as const

export const proposeStep = route({
  method: 'POST',
  path: '/v1/runs/{run}/steps',
  summary: 'Propose an action and get a verdict',
  who: 'members',
  cachedAuth: true,
  query: z.object({
    wait: seconds.describe('Seconds to wait for a step that the guard performs. Default: until it has finished.'),
  }),
  body: api.proposal,
  reply: api.stepView,
})

export const submitBatch = route({
  method: 'POST',
  path: '/v1/runs/{run}/batch',
  summary: 'Propose and report several steps, decided in order',
  who: 'as for each call alone',
  cachedAuth: true,
  body: api.batch,
  reply: api.batchReply,
})

export const listSteps = route({
  method: 'GET',
  path: '/v1/runs/{run}/steps',
  summary: "List a run's steps",
  who: 'members, overseers',
  cachedAuth: true,
  query: pageQuery.extend({ tool_call: api.toolCall.optional().describe("Only the caller's step for this call.") }),
  reply: pageOf(api.stepView),
})

export const getStep = route({
  method: 'GET',
  path: '/v1/runs/{run}/steps/{step}',
  summary: 'Read a step, or wait for it to change',
  who: 'members, its executor, verifier and readers, overseers',
  cachedAuth: true,
  query: z.strictObject({
    wait: seconds.describe('Seconds to hold the reply while the status stays.'),
    status: z.enum(api.STEP_STATUSES).optional().describe('The status to wait out. Default: the present one.'),
  }),
  reply: api.stepView,
})

export const reviewStep = route({
  method: 'GET',
  path: '/v1/runs/{run}/steps/{step}/review',
  summary: 'Read a step with its effect, rollback and budgets',
  who: 'overseers',
  cachedAuth: true,
  reply: api.stepReview,
})

export const answerApproval = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/approval',
  summary: 'Approve, reject or edit a pending step, or halt its run',
  who: 'a human approver',
  body: api.approval,
})

export const answerConfirmation = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/confirmation',
  summary: "Pass on the user's answer to a pending step",
  who: "the run's opener, if not an agent",
  body: api.confirmation,
})

export const answerVerification = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/verification',
  summary: 'Agree to or refuse a step',
  who: 'its verifier',
  body: api.verification,
})

export const claimStep = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/claim',
  summary: 'Take an allowed step in order to perform it',
  who: 'its executor',
  body: nothing,
})

export const reportResult = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/result',
  summary: 'Report a result or an error',
  who: 'whoever claimed it',
  body: api.report,
})

export const cancelStep = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/cancel',
  summary: 'Withdraw a step that has not run',
  who: 'its proposer, a supervisor',
  body: brake,
})

export const resolveStep = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/resolve',
  summary: 'Settle an unknown step, or release what a step holds',
  who: 'a supervisor',
  body: api.resolution,
})

export const rollBackStep = route({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/rollback',
  summary: "Start a step's rollback, and return the step that performs it",
  who: 'a supervisor',
  body: brake,
})
