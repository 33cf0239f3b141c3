import type { Receipt } from '../api/receipts'

const FAULT_CODES = [
  'edited',
  'unknown-key',
  'bad-signature',
  'foreign',
  'missing',
  'out-of-order',
  'broken-link',
  'cut-short',
  'rewritten',
  'payload',
  'policy',
  'not-completed',
  'not-reproduced',
  'unexpected',
] as const

export type FaultCode = (typeof FAULT_CODES)[number]

/** The first thing that is wrong with a run, a log or a checkpoint. */
export interface Fault {
  readonly code: FaultCode
  /** The receipt's place in the chain under check, from 0: its `run_seq` or `seq`, had all been well. */
  readonly at?: number
  readonly message: string
}

/** A fault that has no place yet. `cause` completes a sentence about the receipt. */
export interface Flaw {
  readonly code: FaultCode
  readonly cause: string
}

export const faultAt = (at: number, { type }: Pick<Receipt, 'type'>, { code, cause }: Flaw): Fault => ({
  code,
  at,
  message: `Receipt ${at} (${type}) ${cause}.`,
})
