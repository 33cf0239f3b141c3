import { z } from 'zod'
import { pageOf, pageQuery } from '../../api/common'
import { activation, policySummary, policyView, submittedPolicy } from '../../api/directory'
import * as policies from '../../directory/policies'
import { ADMIN, AUDITOR, operation } from '../operation'
import { paged } from '../routing'

export const submitPolicy = operation({
  method: 'POST',
  path: '/v1/policies',
  summary: 'Check and store a policy, in YAML or JSON',
  ...ADMIN,
  text: true,
  body: z.string(),
  reply: submittedPolicy,
  created: true,
  handle: (session, { body }) => policies.submitPolicy(session, body),
})

export const listPolicies = operation({
  method: 'GET',
  path: '/v1/policies',
  summary: 'List policies, newest first',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(policySummary),
  handle: (session, { query }) => paged(query, (paging) => policies.listPolicies(session, paging)),
})

export const getPolicy = operation({
  method: 'GET',
  path: '/v1/policies/{hash}',
  summary: 'Read a policy',
  ...AUDITOR,
  reply: policyView,
  handle: (session, { params }) => policies.getPolicy(session, params.hash),
})

export const activatePolicy = operation({
  method: 'POST',
  path: '/v1/policies/{hash}/activate',
  summary: 'Make a policy the one that new runs open with',
  ...ADMIN,
  human: true,
  who: 'a human admin',
  body: activation,
  reply: policySummary,
  handle: (session, { params, body }) => policies.activatePolicy(session, params.hash, body),
})
