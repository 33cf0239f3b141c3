import { ROUTES } from '../../api/routes'
import type { JsonObject } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { getPolicy } from '../../directory/policies'
import { buildProof, type ProofSource } from '../../receipts/proof'
import { operation } from '../operation'
import { listRunPayloads, listRunReceipts } from './audit'

export const getRunProof = operation(ROUTES.getRunProof, (session, { params, query }) => {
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
})
