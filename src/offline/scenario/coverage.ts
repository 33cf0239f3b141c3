import type { UnsignedReceipt } from '../../api/receipts'
import { contractName } from '../../base/action'
import type { PolicyDocument, StreamDocument } from '../../policy/format'

/** Something in a policy that can stop a step or a run. */
export interface PolicyRule {
  readonly stream: string
  /** Absent for a rule of the whole stream. */
  readonly action?: string
  readonly key: 'require' | 'ensure' | 'once' | 'from' | 'origins' | 'sends_to' | 'budgets' | 'done' | 'monitors'
  readonly rule: string
}

export const rulesOf = ({ streams }: PolicyDocument): PolicyRule[] =>
  Object.entries(streams).flatMap(([name, stream]) => streamRules(name, stream))

function streamRules(stream: string, document: StreamDocument): PolicyRule[] {
  const rules: PolicyRule[] = []
  for (const [action, contract] of Object.entries(document.contracts)) {
    if (contract.from) rules.push({ stream, action, key: 'from', rule: 'phase' })
    if (Object.keys(contract.origins ?? {}).length > 0) rules.push({ stream, action, key: 'origins', rule: 'origin' })
    if (contract.sends_to) rules.push({ stream, action, key: 'sends_to', rule: 'audience' })
    if (contract.once) rules.push({ stream, action, key: 'once', rule: 'once' })
    for (const key of ['require', 'ensure'] as const) {
      for (const { id } of contract[key] ?? []) rules.push({ stream, action, key, rule: id })
    }
  }
  for (const key of ['require', 'ensure', 'budgets', 'done', 'monitors'] as const) {
    for (const { id } of document[key] ?? []) rules.push({ stream, key, rule: id })
  }
  return rules
}

/** Whether a receipt of the rule's stream records that the rule failed. */
export function recordsFailure(receipt: UnsignedReceipt, { action, key, rule }: PolicyRule): boolean {
  if (!receipt.rules?.includes(rule)) return false
  if (key === 'done') return receipt.type === 'completion.refused'
  if (key === 'monitors') return receipt.type === 'monitor.tripped'
  return (
    receipt.type.startsWith('step.') &&
    (action === undefined || contractName([action], receipt.action ?? '') !== undefined)
  )
}
