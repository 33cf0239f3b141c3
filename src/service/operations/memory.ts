import { ROUTES } from '../../api/routes'
import { operation } from '../operation'
import { pagedAcross } from '../paging'
import { askRun, logsIn } from '../routing'
import { ask } from '../streams'

export const listLessons = operation(ROUTES.listLessons, async (session, { query }) =>
  pagedAcross(await logsIn(session, query.stream), query, (log, paging) =>
    ask(session, log, { type: 'listLessons', ...paging }),
  ),
)

export const reviewLesson = operation(ROUTES.reviewLesson, (session, { params, body }) =>
  askRun(session, { type: 'reviewLesson', ...params, ...body }),
)

export const withdrawLesson = operation(ROUTES.withdrawLesson, (session, { params }) =>
  askRun(session, { type: 'withdrawLesson', ...params }),
)
