import type { StepReview, StepView } from '../api/steps'
import { fields, linesOf } from './terminal'

export const stepLine = ({ id, action, status, reasons }: StepView): string =>
  `${action} ${id} is ${status}.${reasons.map(({ rule, message }) => ` ${rule}: ${message}`).join('')}`

/** Whole and never abridged: an approval covers exactly these. */
export const jsonLines = (label: string, value: unknown): string[] =>
  value === undefined || value === null
    ? []
    : ['', `${label}:`, ...linesOf(JSON.stringify(value, null, 2)).map((line) => `  ${line}`)]

function rollbackOf({ rollback }: StepReview): string | undefined {
  if (!rollback) return undefined
  return 'plan' in rollback ? `by hand: ${rollback.plan}` : `${rollback.action}, within ${rollback.within}`
}

/** All that someone needs in order to answer for a step. */
export function reviewLines(review: StepReview): string[] {
  const { step, effect, description, budgets } = review
  const approvals = step.quorum
    ? `${step.approved_by.join(', ') || 'nobody yet'} (needs ${step.quorum})`
    : step.approved_by.join(', ')
  const rows = [
    ['action', `${step.action} (${effect ?? 'no contract'})`],
    ['description', description],
    ['status', step.status],
    ['would', step.would],
    ['proposer', step.proposer],
    ['edited by', step.edited_by],
    ["editor's words", step.edit_comment],
    ['resource', step.resource],
    ...step.reasons.map(({ rule, message }) => ['reason', `${rule}: ${message}`]),
    ...budgets.map(({ id, amount, used, max }) => ['budget', `${id}: ${amount} on top of ${used}, of ${max}`]),
    ['rollback', rollbackOf(review)],
    ['approved by', approvals],
    ['expires', step.expires_at],
    ["proposer's words", step.justification],
    ['error', step.error],
  ]
  return [
    ...fields(rows),
    ...jsonLines('Args', step.args),
    ...jsonLines('Result', step.result),
    ...jsonLines('Late report', step.late),
  ]
}
