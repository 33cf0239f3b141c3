import type { LogStatus, PayloadView, ReceiptFilter, Statistic } from '../api/audit'
import type { Page } from '../api/common'
import type { Receipt } from '../api/receipts'
import type { LogRecovery, Recovery } from '../api/recovery'
import type { StepStatus } from '../api/steps'
import { Problem } from '../base/problem'
import type { Call } from '../engine/commands'
import type { Reply } from '../engine/decide'
import type { Caller } from '../engine/directory'
import { type Log, logName } from '../engine/ids'
import type { Paging } from '../engine/queries/paging'
import type { Head } from '../receipts/format'

// What Workers and objects say to each other. After a deploy, new Workers call old objects for some minutes, so
// add to these shapes and never change them.

export interface Address {
  readonly tenant: string
  readonly log: Log
}

export interface Envelope extends Address {
  readonly v: 1
  /** The epoch that the Worker authenticated and admitted under. */
  readonly epoch: number
  /** The Worker read that epoch from D1 during this request, and not from its cache, so it is never answered `stale`. */
  readonly fresh: boolean
  readonly calls: readonly Call[]
  /**
   * For a `getStep`, a long poll: the reply waits while the step has `status`, by default the one that it has now.
   * For a proposal that the guard performs, the longest that the reply waits for the outcome.
   */
  readonly wait?: { readonly seconds: number; readonly status?: StepStatus | undefined } | undefined
}

/** `stale` means that the tenant has changed since the envelope's epoch, and nothing was decided. */
export type Answer = { readonly stale: true } | { readonly replies: Reply[] }

export interface LogPage extends Page<Receipt> {
  /** The object is behind R2, and lists nothing, since its list would pass for the whole log. */
  readonly diverged?: true
}

/** The object's methods. Only `call` and sockets check who is asking; for the rest, the Worker has. */
export interface StreamApi {
  /** Accepts a run's socket. */
  fetch(request: Request): Promise<Response>
  /** An `Envelope` in and an `Answer` out, as JSON. */
  call(envelope: string): Promise<string>
  /** `halt` is the epoch of the latest activation that halted open runs. */
  announce(epoch: number, halt: number | null): Promise<void>
  runReceipts(address: Address, run: string, paging: Paging): Promise<Page<Receipt>>
  runPayloads(address: Address, run: string, paging: Paging): Promise<Page<PayloadView>>
  /** Works on an erasure that has been receipted. The alarm finishes one that is too long for a call. */
  erasePayloads(address: Address): Promise<void>
  /** Null for a cursor that leads nowhere. */
  receipts(address: Address, filter: ReceiptFilter, paging: Paging): Promise<LogPage | null>
  recover(address: Address, caller: Caller, request: Recovery): Promise<Reply<LogRecovery>>
  status(address: Address): Promise<LogStatus & { head: Head['hash'] }>
  /** Seals what is left, and then deletes all that the object holds. */
  destroy(address: Address): Promise<void>
  statistics(address: Address, since: number): Promise<Statistic[]>
}

export function logDiverged(behind: Log): Problem {
  const log = logName(behind)
  return new Problem('log-diverged', `The log ${log} is behind its archive. An admin must recover it.`, { log })
}

/** The reply's value. Throws its problem, if it has one. */
export function unwrap<Value>(reply: Reply | undefined): Value {
  if (!reply) throw new Error('the object left a call unanswered')
  if ('problem' in reply) throw Problem.from(reply.problem)
  return reply.value as Value
}
