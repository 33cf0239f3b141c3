import { z } from 'zod'
import { hashOf } from '../base/hash'
import type { Json } from '../base/json'

export const RUN_RECEIPT_TYPES = [
  'run.opened',
  'run.refused',
  'run.paused',
  'run.escalated',
  'run.resumed',
  'run.ended',
  'event.noted',
  'event.refused',
  'step.proposed',
  'step.decided',
  'step.approved',
  'step.rejected',
  'step.verification',
  'step.claimed',
  'step.result',
  'step.cancelled',
  'step.timed_out',
  'step.abandoned',
  'step.late_result',
  'step.resolved',
  'step.rollback',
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

const hash = z.string().regex(/^sha256:[\da-f]{64}$/)

export const proofFormat = z.object({ rule: z.string(), receipts: z.array(hash) })

const signature = { kid: z.string(), hash, sig: z.string() }

const whereTheyApply = z
  .object({
    action: z.string(),
    step: z.string(),
    policy: hash,
    contract: hash,
    verdict: z.enum(['allow', 'deny', 'ask']),
    status: z.string(),
    rules: z.array(z.string()),
    resource_hash: hash,
    args_hash: hash,
    result_hash: hash,
    payload_hash: hash,
    grant: z.string(),
    approved_by: z.array(z.string()),
    asked: z.array(z.string()).describe('On an answer to a request: the rules that asked for it.'),
    key: z.string().describe("On an approver's answer or a change to the tenant: the id of the credential used."),
    change: z.string().describe('The held change that this one carries out.'),
    obligations: z.array(z.string()),
    correlation_id: z.string(),
    stream: z.string(),
    event: z.string().describe('Its type in a trajectory.'),
    strength: z.enum(['hard', 'soft']).describe('Whether the agent could have written what this receipt records.'),
    decision: z.string().describe("An approver's, verifier's, supervisor's or monitor's answer."),
    waited_ms: z.number().describe('How long the step had waited for this answer.'),
    rollback_failed: z.boolean().describe('The result gave no valid args for its rollback, so none is on offer.'),
    unlearned: z.array(z.string()).describe('Facts whose `learn` expression failed.'),
    undoes: z.string().describe('The step that this step rolls back.'),
    replaces: z.string().describe('The step whose args an approver edited into this one.'),
    ended_run: z.string().describe('The run concerned, on a receipt written after that run ended.'),
    subject: z.string().describe('What a change was made to.'),
    memory: hash.describe('The baseline that the run started from.'),
    verified: z.boolean().describe('On `run.ended`: whether the run completed on evidence.'),
    evidence: z.array(proofFormat).describe('On `run.ended`: the receipts that prove each requirement.'),
    reset: z.boolean().describe("On `run.ended`: the run's working state was erased."),
  })
  .partial()

export const receiptFormat = z
  .object({
    v: z.literal(1),
    tenant: z.string(),
    log: z.string(),
    seq: z.int().min(0),
    prev: hash.nullable(),
    run: z.string().nullable(),
    run_seq: z.int().min(0).nullable(),
    run_prev: hash.nullable(),
    time: z.string(),
    type: z.string(),
    principal: z.string(),
    principal_kind: z.string(),
    ...whereTheyApply.shape,
    ...signature,
  })
  .meta({ id: 'Receipt' })

export const checkpointFormat = z
  .object({
    v: z.literal(1),
    type: z.literal('checkpoint'),
    tenant: z.string(),
    log: z.string(),
    size: z.int().min(0),
    head: hash.nullable(),
    time: z.string(),
    ...signature,
  })
  .meta({ id: 'Checkpoint' })

export type Receipt = z.infer<typeof receiptFormat>
export type UnsignedReceipt = Omit<Receipt, 'sig'>
export type ReceiptFields = z.infer<typeof whereTheyApply>
export type Checkpoint = z.infer<typeof checkpointFormat>
export type Proof = z.infer<typeof proofFormat>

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
