import { ROUTES } from '../../api/routes'
import { diffPolicies } from '../../authoring/diff'
import * as policies from '../../directory/policies'
import type { PolicyDocument } from '../../policy/format'
import { operation } from '../operation'
import { paged } from '../paging'

export const submitPolicy = operation(ROUTES.submitPolicy, (session, { body }) => policies.submitPolicy(session, body))

export const listPolicies = operation(ROUTES.listPolicies, (session, { query }) =>
  paged(query, (paging) => policies.listPolicies(session, paging)),
)

export const getPolicy = operation(ROUTES.getPolicy, (session, { params }) => policies.getPolicy(session, params.hash))

export const activatePolicy = operation(ROUTES.activatePolicy, (session, { params, body }) =>
  policies.activatePolicy(session, params.hash, body),
)

export const diffPolicy = operation(ROUTES.diffPolicy, async (session, { params, query }) => {
  const read = async (hash: string): Promise<PolicyDocument> =>
    (await policies.getPolicy(session, hash)).document as unknown as PolicyDocument
  const from = query.from ?? session.tenant.policyHash
  const [before, after] = await Promise.all([from === null ? undefined : read(from), read(params.hash)])
  return { ...diffPolicies(before, after), from }
})
