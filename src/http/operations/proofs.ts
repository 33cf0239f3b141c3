import { z } from 'zod'
import type { JsonObject } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { getPolicy } from '../../directory/policies'
import { buildProof, type ProofSource, proofFileFormat } from '../../receipts/proof'
import { operation } from '../operation'
import { listRunPayloads, listRunReceipts } from './audit'

export const getRunProof = operation({
  method: 'GET',
  path: '/v1/runs/{run}/proof',
  summary: 'Get a run as one file that can be verified offline',
  who: 'members, overseers; with payloads, auditor, admin',
  query: z.strictObject({
    payloads: z.enum(['true', 'false']).optional().describe('Include the payloads and the policy.'),
  }),
  reply: proofFileFormat,
  handle(session, { params, query }) {
    const page = (cursor: string | undefined) => ({
      params,
      query: { cursor, limit: LIMITS.pageItems },
      body: undefined,
    })
    const source: ProofSource = {
      receipts: (cursor) =>
        listRunReceipts.handle(session, { ...page(cursor), query: { ...page(cursor).query, later: 'true' } }),
      payloads: (cursor) => listRunPayloads.handle(session, page(cursor)),
      // Reached only after the payloads, whose readers may read policies too.
      policy: async (hash) => (await getPolicy(session, hash)).document as JsonObject,
    }
    return buildProof(source, { payloads: query.payloads === 'true', maxBytes: LIMITS.proofBytes })
  },
})
