import { z } from 'zod'
import { note } from './common'

export const recovery = z.strictObject({
  accept_unaccounted: z
    .int()
    .min(0)
    .optional()
    .describe('The `unaccounted` of the last reply, to accept that what those steps spent is free again.'),
  comment: note.optional(),
})

const lost = z.int().describe('Receipts taken back from R2.')

export const logRecovery = z.object({
  status: z
    .enum(['reading', 'unaccounted', 'recovered'])
    .describe('`reading`: call again. `unaccounted`: call again with `accept_unaccounted`.'),
  lost,
  charged: z.int().describe('Steps among them whose budgets, `once` keys and grant uses are spent again.'),
  unaccounted: z.int().describe('Steps among them that ran, and whose payloads no longer say what they spent.'),
  receipt: z.string().nullable().describe('The `log.recovered` receipt, once there is one.'),
})

export const directoryRecovery = z.object({
  status: z.enum(['reading', 'recovered']).describe('`reading`: call again.'),
  lost,
  admin: z.object({ id: z.string(), key: z.string() }).nullable().describe('A new admin: the others may be lost.'),
})

export type Recovery = z.infer<typeof recovery>
export type LogRecovery = z.infer<typeof logRecovery>
export type DirectoryRecovery = z.infer<typeof directoryRecovery>
