import type { z } from 'zod'
import type { ProblemBody } from '../../api/common'
import { ROUTES } from '../../api/routes'
import type * as api from '../../api/steps'
import { LIMITS } from '../../base/limits'
import { admit } from '../../engine/admit'
import type { Call } from '../../engine/commands'
import type { Reply } from '../../engine/decide'
import { identify } from '../../engine/directory'
import { keyAt } from '../../engine/idempotency'
import { unwrap } from '../../stream/protocol'
import { operation } from '../operation'
import { paged } from '../paging'
import { problemBodyOf } from '../problems'
import { askRun, locate, logOf, streamOf } from '../routing'
import type { Session } from '../session'
import { callOf, send } from '../streams'
import { sendCounted } from '../throttle'

type Item = z.infer<typeof api.batch>['calls'][number]

/** Admits proposals here, under the policy that the run's id names, and has the run's object decide them. */
async function submit(session: Session, run: string, items: readonly Item[], seconds?: number): Promise<Reply[]> {
  const address = await locate(session, run)
  const { idempotency, principal, caller } = session

  async function calls(): Promise<Call[]> {
    const stream = await streamOf(session, address.stream, address.policyVersion)
    const proposer = identify(principal, caller)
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

export const proposeStep = operation(ROUTES.proposeStep, async (session, { params, query, body }) =>
  unwrap<api.StepView>((await submit(session, params.run, [body], query.wait))[0]),
)

export const submitBatch = operation(ROUTES.submitBatch, async (session, { params, body }) => {
  const replies = await submit(session, params.run, body.calls)
  // Where nothing was decided, the first problem is the request's.
  if (replies.every((reply) => 'problem' in reply)) unwrap(replies[0])
  return { items: await unabridged(session, replies) }
})

export const listSteps = operation(ROUTES.listSteps, (session, { params, query }) =>
  paged(query, (paging) => askRun(session, { type: 'listSteps', ...params, ...paging, toolCall: query.tool_call })),
)

export const getStep = operation(ROUTES.getStep, (session, { params, query: { wait, status } }) =>
  askRun(session, { type: 'getStep', ...params }, wait ? { seconds: wait, status } : undefined),
)

export const reviewStep = operation(ROUTES.reviewStep, (session, { params }) =>
  askRun(session, { type: 'reviewStep', ...params }),
)

export const answerApproval = operation(ROUTES.answerApproval, (session, { params, body }) =>
  askRun(session, { type: 'approval', ...params, ...body }),
)

export const answerConfirmation = operation(ROUTES.answerConfirmation, (session, { params, body }) =>
  askRun(session, { type: 'confirmation', ...params, ...body }),
)

export const answerVerification = operation(ROUTES.answerVerification, (session, { params, body }) =>
  askRun(session, { type: 'verification', ...params, ...body }),
)

export const claimStep = operation(ROUTES.claimStep, (session, { params }) =>
  askRun(session, { type: 'claim', ...params }),
)

export const reportResult = operation(ROUTES.reportResult, (session, { params, body }) =>
  askRun(session, { type: 'result', ...params, ...body }),
)

export const cancelStep = operation(ROUTES.cancelStep, (session, { params, body }) =>
  askRun(session, { type: 'cancel', ...params, ...body }),
)

export const resolveStep = operation(ROUTES.resolveStep, (session, { params, body }) =>
  askRun(session, { type: 'resolve', ...params, ...body }),
)

export const rollBackStep = operation(ROUTES.rollBackStep, (session, { params, body }) =>
  askRun(session, { type: 'rollback', ...params, ...body }),
)
