import { z } from 'zod'
import { pageOf, pageQuery } from '../../api/common'
import { grantView, newGrant } from '../../api/directory'
import * as grants from '../../directory/grants'
import { operation } from '../operation'
import { paged } from '../routing'

export const issueGrant = operation({
  method: 'POST',
  path: '/v1/grants',
  summary: "Widen a principal's rights for a time and a number of uses",
  who: 'a human approver of its actions',
  human: true,
  body: newGrant,
  reply: grantView,
  created: true,
  handle: (session, { body }) => grants.issueGrant(session, body),
})

export const listGrants = operation({
  method: 'GET',
  path: '/v1/grants',
  summary: 'List grants, newest first',
  who: 'anyone for their own; overseers for a stream',
  query: pageQuery.extend({ principal: z.string().optional(), status: z.literal('active').optional() }),
  reply: pageOf(grantView),
  handle: (session, { query }) =>
    paged(query, (paging) =>
      grants.listGrants(session, { principal: query.principal, live: query.status === 'active' }, paging),
    ),
})

export const revokeGrant = operation({
  method: 'DELETE',
  path: '/v1/grants/{id}',
  summary: 'Revoke a grant',
  who: 'an approver of its actions, admin',
  handle: (session, { params }) => grants.revokeGrant(session, params.id),
})
