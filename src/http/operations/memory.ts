import { z } from 'zod'
import { pageOf, pageQuery } from '../../api/common'
import { lessonReply, lessonReview, lessonView } from '../../api/runs'
import { ask } from '../../stream/client'
import { AUDITOR, operation } from '../operation'
import { askRun, logsIn, pagedAcross } from '../routing'

export const listLessons = operation({
  method: 'GET',
  path: '/v1/lessons',
  summary: 'List lessons, accepted and pending',
  ...AUDITOR,
  query: pageQuery.extend({ stream: z.string().optional() }),
  reply: pageOf(lessonView),
  handle: async (session, { query }) =>
    pagedAcross(await logsIn(session, query.stream), query, (log, paging) =>
      ask(session, log, { type: 'listLessons', ...paging }),
    ),
})

export const reviewLesson = operation({
  method: 'POST',
  path: '/v1/runs/{run}/lesson/review',
  summary: "Accept or reject a run's lesson",
  who: 'a human approver, supervisor or admin',
  warm: true,
  body: lessonReview,
  reply: lessonReply,
  handle: (session, { params, body }) => askRun(session, { type: 'reviewLesson', ...params, ...body }),
})

export const withdrawLesson = operation({
  method: 'DELETE',
  path: '/v1/runs/{run}/lesson',
  summary: "Take a run's lesson out of the baseline",
  who: 'admin',
  warm: true,
  reply: lessonReply,
  handle: (session, { params }) => askRun(session, { type: 'withdrawLesson', ...params }),
})
