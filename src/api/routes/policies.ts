import { z } from 'zod'
import { pageOf, pageQuery } from '../common'
import { activation, policySummary, policyView, submittedPolicy } from '../directory'
import { policyDiff } from '../policy-diff'
import { ADMIN, AUDITOR, route } from './route'

export const submitPolicy = route({
  method: 'POST',
  path: '/v1/policies',
  summary: 'Check and store a policy, in YAML or JSON',
  ...ADMIN,
  text: true,
  body: z.string(),
  reply: submittedPolicy,
  created: true,
})

export const listPolicies = route({
  method: 'GET',
  path: '/v1/policies',
  summary: 'List policies, newest first',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(policySummary),
})

export const getPolicy = route({
  method: 'GET',
  path: '/v1/policies/{hash}',
  summary: 'Read a policy',
  ...AUDITOR,
  reply: policyView,
})

export const activatePolicy = route({
  method: 'POST',
  path: '/v1/policies/{hash}/activate',
  summary: 'Make a policy the one that new runs open with',
  ...ADMIN,
  human: true,
  who: 'a human admin',
  body: activation,
  reply: policySummary,
})

export const diffPolicy = route({
  method: 'GET',
  path: '/v1/policies/{hash}/diff',
  summary: 'List what a policy changes, and what it loosens',
  ...AUDITOR,
  query: z.strictObject({
    from: z.string().optional().describe('The hash of the policy to compare with. Default: the active one.'),
  }),
  reply: policyDiff.extend({ from: z.string().nullable().describe('Null where there is none to compare with.') }),
})
