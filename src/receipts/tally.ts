import type { Metric } from '../api/audit'
import type { Receipt } from '../api/receipts'

export type Count = readonly [metric: Metric, name: string, value: number]

/** What one receipt adds to the statistics. They come from receipts alone, so an auditor can recount them. */
export function tally(receipt: Receipt): Count[] {
  const { type, status = '', verdict = '', rules = [], principal, decision = '', action = '' } = receipt
  const { request_ended: ending, asked = [], waited_ms = 0, replaces } = receipt
  const each = (metric: Metric, ids = rules): Count[] => ids.map((rule) => [metric, rule, 1])
  const counts: Count[] = []
  // An edit is no new proposal, and a queued step has had no verdict yet.
  const isProposal = type === 'step.proposed' && !replaces
  const proposer = isProposal && status !== 'queued' ? principal : receipt.proposer
  const isJudged = isProposal || ['step.decided', 'step.verification'].includes(type)

  if (proposer) counts.push(['verdict', verdict, 1])
  if (proposer && verdict === 'deny') counts.push(['denied_principal', proposer, 1])
  if (proposer && receipt.would) counts.push(['would', receipt.would, 1], ...each('would_by_rule'))
  if (isJudged ? status === 'denied' : ending === 'denied') counts.push(...each('denied_by_rule'))
  if (isJudged && status === 'pending') counts.push(...each('asked_by_rule'))
  if (ending) counts.push(['answer', ending, 1], ['waited_ms', ending, waited_ms], ...each('ended_by_rule', asked))
  if (ending === 'approve' || ending === 'confirm') counts.push(...each('approved_by_rule', asked))
  if (type === 'step.verification' && decision !== 'mismatch') {
    counts.push([decision === 'agree' ? 'verifier_agreed' : 'verifier_refused', principal, 1])
  }
  if (type === 'step.timed_out' && rules.includes('verifier')) counts.push(['verifier_silent', action, 1])
  if (type === 'run.ended') counts.push(['run_ended', status, 1])
  return counts
}
