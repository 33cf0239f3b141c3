import { pageOf, pageQuery } from '../../api/common'
import { approvedChange, heldChange } from '../../api/directory'
import * as changes from '../../directory/held-changes'
import { AUDITOR, HUMAN_ADMIN, operation } from '../operation'
import { paged } from '../routing'

export const listChanges = operation({
  method: 'GET',
  path: '/v1/changes',
  summary: 'List the changes that wait for a second admin',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(heldChange),
  handle: (session, { query }) => paged(query, (paging) => changes.listHeldChanges(session, paging)),
})

export const approveChange = operation({
  method: 'POST',
  path: '/v1/changes/{id}/approve',
  summary: 'Make a change that another admin asked for',
  ...HUMAN_ADMIN,
  reply: approvedChange,
  handle: (session, { params }) => changes.approveChange(session, params.id),
})

export const rejectChange = operation({
  method: 'DELETE',
  path: '/v1/changes/{id}',
  summary: 'Reject or withdraw a change that waits',
  ...HUMAN_ADMIN,
  handle: (session, { params }) => changes.rejectChange(session, params.id),
})
