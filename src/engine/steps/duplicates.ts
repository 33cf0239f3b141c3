import type { Proposal } from '../../api/steps'
import { canonical, sha256 } from '../../base/hash'
import { Problem } from '../../base/problem'
import type { RunContext } from '../context'
import { awaitsConsent, hasConsent, isUnfinished, type Step } from '../state/step'

// When a proposal is answered with an earlier step. A retry must neither ask an approver twice nor act twice.

const duplicateKey = (proposer: string, { action, args }: Pick<Step, 'action' | 'args'>): string =>
  sha256(canonical([proposer, action, args]))

/** From now on, the same proposal from the same proposer can be answered with this step. */
export function noteDuplicates({ tables }: RunContext, step: Step): void {
  tables.duplicates.put(duplicateKey(step.proposer.id, step), step.id)
}

export function duplicated(context: RunContext, proposal: Proposal): Step | undefined {
  const { rejoin, action, tool_call: toolCall } = proposal
  const { id: proposer } = context.tx.caller
  const mayHaveWaited = context.run.pendingSince > 0 || context.stream.contract(action)?.verifier?.before
  const id = (rejoin || mayHaveWaited) && context.tables.duplicates.get(duplicateKey(proposer, proposal))
  if (!id) return undefined
  const step = context.step(id)
  // A running step is not handed to a proposer who might take that as leave to perform it.
  const isSafe = step.claimant !== proposer || (toolCall !== undefined && step.receipts.length > 1)
  const rejoins = rejoin && isUnfinished(step.status) && isSafe
  return rejoins || awaitsConsent(step) || (step.status === 'allowed' && hasConsent(step)) ? step : undefined
}

const callKey = ({ tx }: RunContext, toolCall: string): string => sha256(canonical([tx.caller.id, toolCall]))

/** The step that the caller's tool call was first answered with. */
export function stepOfCall(context: RunContext, toolCall: string): Step | undefined {
  const id = context.tables.duplicates.get(callKey(context, toolCall))
  return id === undefined ? undefined : context.step(id)
}

/** Answers each tool call with one step, which `decide` makes the first time. */
export function oncePerCall(context: RunContext, proposal: Proposal, decide: () => Step | Problem): Step | Problem {
  const { tool_call: toolCall } = proposal
  if (toolCall === undefined) return decide()
  const earlier = stepOfCall(context, toolCall)
  if (earlier && duplicateKey('', earlier) !== duplicateKey('', proposal))
    throw new Problem('idempotency-mismatch', 'This tool_call was proposed with another action or other args.')
  if (earlier) return earlier
  const step = decide()
  if (!(step instanceof Problem)) context.tables.duplicates.put(callKey(context, toolCall), step.id)
  return step
}
