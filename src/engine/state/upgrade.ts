import { NEW_RUN, type Run, type UpstreamCall } from './model'
import type { Step } from './step'

// Rows that release b706c5a stored take today's shapes as they are read. Nothing else knows the earlier ones.

type Stored = Record<string, unknown>

const listOf = (first: unknown, more: unknown): unknown[] => [first ?? [], more ?? []].flat()

export function upgradeRun(row: Stored): Run {
  if (row.flow) return row as unknown as Run
  const { transition, moreTransitions, ...run } = row
  const flow = { taint: { kind: 'unknown', run: row.id } }
  return { ...NEW_RUN, flow, phaseSteps: listOf(transition, moreTransitions), ...run } as unknown as Run
}

export function upgradeStep(row: Stored): Step {
  if (row.consent) return row as unknown as Step
  const { asked, approvals, verifier, credentials, grant, exceeded, holds, outlined, ...flat } = row
  const { result, content, error, late, resultHash, heardSeq, ...unreported } = flat
  const { rollback, rollbackFailed, undoneBy, alsoUndoneBy, rollbackOwed, ...unchanged } = unreported
  return {
    ...unchanged,
    recovered: outlined,
    reservations: holds,
    consent: { asked, approvals, verifier, credentials, grant, exceeded },
    ...(row.claimedSeq !== undefined && {
      presumedFinishSeq: heardSeq,
      outcome: { result, content, error, late, hash: resultHash },
      rollback: {
        offer: rollback,
        invalid: rollbackFailed,
        steps: listOf(undoneBy, alsoUndoneBy),
        ordered: rollbackOwed,
      },
    }),
  } as Step
}

export const upgradeCall = (row: unknown): UpstreamCall =>
  typeof row === 'string' ? { run: row } : (row as UpstreamCall)
