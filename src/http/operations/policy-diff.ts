import { z } from 'zod'
import { getPolicy } from '../../directory/policies'
import { diffPolicies, policyDiff } from '../../policy/diff'
import type { PolicyDocument } from '../../policy/format'
import { AUDITOR, operation } from '../operation'

export const diffPolicy = operation({
  method: 'GET',
  path: '/v1/policies/{hash}/diff',
  summary: 'List what a policy changes, and what it loosens',
  ...AUDITOR,
  query: z.strictObject({
    from: z.string().optional().describe('The hash of the policy to compare with. Default: the active one.'),
  }),
  reply: policyDiff.extend({ from: z.string().nullable().describe('Null where there is none to compare with.') }),
  async handle(session, { params, query }) {
    const read = async (hash: string): Promise<PolicyDocument> =>
      (await getPolicy(session, hash)).document as unknown as PolicyDocument
    const from = query.from ?? session.tenant.policyHash
    const [before, after] = await Promise.all([from === null ? undefined : read(from), read(params.hash)])
    return { ...diffPolicies(before, after), from }
  },
})
