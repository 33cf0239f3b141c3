import { z } from 'zod'
import { nothing, type ProblemBody, pageOf, pageQuery } from '../../api/common'
import { brake } from '../../api/runs'
import * as api from '../../api/steps'
import { LIMITS } from '../../base/limits'
import type { Session } from '../../directory/change'
import { admit } from '../../engine/admit'
import type { Call } from '../../engine/commands'
import type { Reply } from '../../engine/decide'
import { identify } from '../../engine/directory'
import { keyAt } from '../../engine/repeats'
import { callOf, send, unwrap } from '../../stream/client'
import { operation } from '../operation'
import { problemBodyOf } from '../problems'
import { askRun, locate, logOf, paged, streamOf } from '../routing'
import { sendCounted } from '../throttle'

type Item = z.infer<typeof api.batch>['calls'][number]

/** Admits proposals here, under the policy that the run's id names, and has the run's object decide them. */
function submit(session: Session, run: string, items: readonly Item[], seconds?: number): Promise<Reply[]> {
  const address = locate(session, run)
  const { idempotency, principal, caller } = session

  async function calls(): Promise<Call[]> {
    const stream = await streamOf(session, address.stream, address.policyVersion)
    const proposer = identify(principal, caller.environment)
    return items.map((item, index) => ({
      ...('step' in item
        ? callOf(session, { type: 'result', run, ...item })
        : {
            ...callOf(session, { type: 'propose', run, ...item }),
            admission: stream && admit(stream, proposer, item),
          }),
      idempotency: idempotency && { ...idempotency, key: keyAt(idempotency.key, index) },
    }))
  }

  // Results are never rate-limited.
  if (items.some((item) => 'step' in item)) return calls().then((all) => send(session, logOf(address), all))
  return sendCounted(session, logOf(address), run, calls, seconds === undefined ? undefined : { seconds })
}

/** Reads back the results that the object's answer had no room for, as far as the reply has. */
async function unabridged(session: Session, replies: readonly Reply[]): Promise<(api.StepView | ProblemBody)[]> {
  const items: (api.StepView | ProblemBody)[] = []
  let room = LIMITS.batchReplyBytes - LIMITS.pageBytes
  for (const reply of replies) {
    let item = 'problem' in reply ? problemBodyOf(reply.problem) : (reply.value as api.StepView)
    if (item.abridged && room > 0) {
      const step = item as api.StepView
      item = await askRun(session, { type: 'getStep', run: step.run, step: step.id }).catch(() => step)
      room -= JSON.stringify(item).length
    }
    items.push(item)
  }
  return items
}

const seconds = z.coerce.number().min(0).max(LIMITS.waitSeconds).optional()

export const proposeStep = operation({
  method: 'POST',
  path: '/v1/runs/{run}/steps',
  summary: 'Propose an action and get a verdict',
  who: 'members',
  warm: true,
  query: z.object({
    wait: seconds.describe('Seconds to wait for a step that the guard performs. Default: until it has finished.'),
  }),
  body: api.proposal,
  reply: api.stepView,
  handle: async (session, { params, query, body }) =>
    unwrap<api.StepView>((await submit(session, params.run, [body], query.wait))[0]),
})

export const submitBatch = operation({
  method: 'POST',
  path: '/v1/runs/{run}/batch',
  summary: 'Propose and report several steps, decided in order',
  who: 'as for each call alone',
  warm: true,
  body: api.batch,
  reply: api.batchReply,
  async handle(session, { params, body }) {
    const replies = await submit(session, params.run, body.calls)
    // Where nothing was decided, the first problem is the request's.
    if (replies.every((reply) => 'problem' in reply)) unwrap(replies[0])
    return { items: await unabridged(session, replies) }
  },
})

export const listSteps = operation({
  method: 'GET',
  path: '/v1/runs/{run}/steps',
  summary: "List a run's steps",
  who: 'members, overseers',
  warm: true,
  query: pageQuery,
  reply: pageOf(api.stepView),
  handle: (session, { params, query }) =>
    paged(query, (paging) => askRun(session, { type: 'listSteps', ...params, ...paging })),
})

export const getStep = operation({
  method: 'GET',
  path: '/v1/runs/{run}/steps/{step}',
  summary: 'Read a step, or wait for it to change',
  who: 'members, its executor, verifier and readers, overseers',
  warm: true,
  query: z.strictObject({
    wait: seconds.describe('Seconds to hold the reply while the status stays.'),
    status: z.enum(api.STEP_STATUSES).optional().describe('The status to wait out. Default: the present one.'),
  }),
  reply: api.stepView,
  handle: (session, { params, query: { wait, status } }) =>
    askRun(session, { type: 'getStep', ...params }, wait ? { seconds: wait, status } : undefined),
})

export const reviewStep = operation({
  method: 'GET',
  path: '/v1/runs/{run}/steps/{step}/review',
  summary: 'Read a step with its effect, rollback and budgets',
  who: 'overseers',
  warm: true,
  reply: api.stepReview,
  handle: (session, { params }) => askRun(session, { type: 'reviewStep', ...params }),
})

const ON_STEP = { method: 'POST', warm: true, reply: api.stepView } as const

export const answerApproval = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/approval',
  summary: 'Approve, reject or edit a pending step, or halt its run',
  who: 'a human approver',
  body: api.approval,
  handle: (session, { params, body }) => askRun(session, { type: 'approval', ...params, ...body }),
})

export const answerVerification = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/verification',
  summary: 'Agree to or refuse a step',
  who: 'its verifier',
  body: api.verification,
  handle: (session, { params, body }) => askRun(session, { type: 'verification', ...params, ...body }),
})

export const claimStep = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/claim',
  summary: 'Take an allowed step in order to perform it',
  who: 'its executor',
  body: nothing,
  handle: (session, { params }) => askRun(session, { type: 'claim', ...params }),
})

export const reportResult = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/result',
  summary: 'Report a result or an error',
  who: 'whoever claimed it',
  body: api.report,
  handle: (session, { params, body }) => askRun(session, { type: 'result', ...params, ...body }),
})

export const cancelStep = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/cancel',
  summary: 'Withdraw a step that has not run',
  who: 'its proposer, a supervisor',
  body: brake,
  handle: (session, { params, body }) => askRun(session, { type: 'cancel', ...params, ...body }),
})

export const resolveStep = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/resolve',
  summary: 'Settle an unknown step, or release what a step holds',
  who: 'a supervisor',
  body: api.resolution,
  handle: (session, { params, body }) => askRun(session, { type: 'resolve', ...params, ...body }),
})

export const rollBackStep = operation({
  ...ON_STEP,
  path: '/v1/runs/{run}/steps/{step}/rollback',
  summary: "Start a step's rollback, and return the step that performs it",
  who: 'a supervisor',
  body: brake,
  handle: (session, { params, body }) => askRun(session, { type: 'rollback', ...params, ...body }),
})
