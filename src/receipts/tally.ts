import type { Metric } from '../api/audit'
import type { Receipt } from '../api/receipts'

export type Count = readonly [metric: Metric, name: string, value: number]

/** What one receipt adds to the statistics. They come from receipts alone, so an auditor can recount them. */
export function tally(receipt: Receipt): Count[] {
  const { type, status = '', verdict = '', rules = [], principal, decision = '', action = '', waited_ms = 0 } = receipt
  const each = (metric: Metric, ids = rules): Count[] => ids.map((rule) => [metric, rule, 1])
  const counts: Count[] = []
  const decided = type === 'step.proposed' || type === 'step.decided' || type === 'step.verification'

  if (type === 'step.proposed') counts.push(['verdict', verdict, 1])
  if (type === 'step.proposed' && verdict === 'deny') counts.push(['denied_principal', principal, 1])
  if (type === 'step.proposed' && receipt.would) counts.push(['would', receipt.would, 1], ...each('would_by_rule'))
  if ((decided || type === 'step.approved') && status === 'denied') counts.push(...each('denied_by_rule'))
  if (decided && status === 'pending') counts.push(...each('asked_by_rule'))
  if (type === 'step.approved') counts.push(...each('approved_by_rule', receipt.asked))
  if (type === 'step.verification' && decision !== 'mismatch') {
    counts.push([decision === 'agree' ? 'verifier_agreed' : 'verifier_refused', principal, 1])
  }
  if (type !== 'step.verification' && 'waited_ms' in receipt)
    counts.push(['answer', decision, 1], ['waited_ms', decision, waited_ms])
  if (type === 'step.timed_out' && rules.includes('verifier')) counts.push(['verifier_silent', action, 1])
  if (type === 'run.ended') counts.push(['run_ended', status, 1])
  return counts
}
