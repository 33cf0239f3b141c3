import type { Receipt, UnsignedReceipt } from '../api/receipts'
import { hashOf } from '../base/hash'
import type { Json } from '../base/json'

export const RUN_RECEIPT_TYPES = [
  'run.opened',
  'run.refused',
  'run.paused',
  'run.escalated',
  'run.resumed',
  'run.ended',
  'child.opened',
  'flow.inherited',
  'event.noted',
  'event.refused',
  'step.proposed',
  'step.decided',
  'step.approved',
  'step.rejected',
  'step.confirmed',
  'step.declined',
  'step.verification',
  'step.claimed',
  'step.result',
  'step.cancelled',
  'step.timed_out',
  'step.abandoned',
  'step.late_result',
  'step.resolved',
  'step.rollback',
  'call.postponed',
  'completion.refused',
  'rate.exceeded',
  'monitor.tripped',
  'lesson.accepted',
  'lesson.rejected',
  'lesson.withdrawn',
  'payloads.erased',
  'log.recovered',
] as const

export const DIRECTORY_RECEIPT_TYPES = [
  'tenant.created',
  'tenant.updated',
  'tenant.stopped',
  'tenant.started',
  'tenant.deleted',
  'export.updated',
  'principal.created',
  'principal.updated',
  'principal.revoked',
  'principal.suspended',
  'principal.restored',
  'key.created',
  'key.rotated',
  'key.revoked',
  'issuer.trusted',
  'issuer.removed',
  'policy.submitted',
  'policy.activated',
  'grant.issued',
  'grant.revoked',
  'secret.stored',
  'secret.removed',
  'change.held',
  'change.rejected',
  'request.refused',
] as const

export type ReceiptType = (typeof RUN_RECEIPT_TYPES)[number] | (typeof DIRECTORY_RECEIPT_TYPES)[number]

/** The log of a tenant's principals, keys, grants, secrets and policies. A stream's logs are named `STREAM.SHARD`. */
export const DIRECTORY_LOG = 'directory'

/** Who acts when no principal does: timers, monitors and the guard's own executors. No principal can have this id. */
export const GUARD = { principal: '@guard', principal_kind: 'guard' } as const

/** The end of a chain: how many receipts it has, and the hash of the last. */
export interface Head {
  readonly size: number
  readonly hash: string | null
}

export const EMPTY_HEAD: Head = { size: 0, hash: null }

/** The run that a receipt is about, also where it came after that run's end. */
export const runOf = ({ run, ended_run }: Pick<Receipt, 'run' | 'ended_run'>): string | null => run ?? ended_run ?? null

export const headOf = ({ seq, hash }: UnsignedReceipt): Head => ({ size: seq + 1, hash })

export const withHash = <Body extends object>(body: Body): Body & { hash: string } => ({ ...body, hash: hashOf(body) })

/** Args are often guessable, so a receipt's hash of them is useless without the salt, which is erased with them. */
export const saltedHash = (salt: string, value: Json): string => hashOf({ salt, value })
