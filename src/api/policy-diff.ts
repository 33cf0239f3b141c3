import { z } from 'zod'

export const DIRECTIONS = ['loosened', 'tightened', 'changed'] as const

const policyChange = z.object({
  stream: z.string().optional(),
  action: z.string().optional(),
  key: z.string().optional().describe('Absent when a whole stream or contract is added or removed.'),
  id: z.string().optional().describe('The rule, budget, requirement or monitor under that key.'),
  path: z.string().describe('All of the above, dotted.'),
  kind: z.enum(['added', 'removed', 'modified']),
  direction: z.enum(DIRECTIONS).describe('`changed` where the direction is not certain, or there is none.'),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
})

export const policyDiff = z.object({
  version: z.literal(1),
  counts: z.object({ loosened: z.int(), tightened: z.int(), changed: z.int() }),
  changes: z.array(policyChange).describe("Stream by stream: its own keys, then each contract's."),
  lost: z.array(z.string()).describe('The spent budgets and `once` keys that it forgets, a sentence for each.'),
})

export type PolicyChange = z.infer<typeof policyChange>
export type PolicyDiff = z.infer<typeof policyDiff>
