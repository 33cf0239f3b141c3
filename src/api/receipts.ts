import { z } from 'zod'
import { jsonObject, would } from './common'

const hash = z.string().regex(/^sha256:[\da-f]{64}$/)

export const evidenceFormat = z.object({ rule: z.string(), receipts: z.array(hash) })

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
    would,
    mode: z.literal('observe').describe('On `run.opened`: no rule is enforced in the run.'),
    resource_hash: hash,
    args_hash: hash,
    result_hash: hash,
    payload_hash: hash,
    grant: z.string(),
    approved_by: z.array(z.string()),
    user: z.string().describe('In a run that an OAuth token opened: its `sub`.'),
    confirmed_by: z.string().describe("The opener that passed on the user's confirmation."),
    remembered: z.boolean().describe("On an answer: it admits the step's untraced values for the rest of the run."),
    tainted: z.boolean().describe('In a stream with `flow`: whether the run is tainted, this receipt included.'),
    audience: z.int().describe("In a stream with `flow`: the size of the run's audience. Absent while it is anyone."),
    parent: z.string().describe('On `run.opened`: the run that this is a child of.'),
    actions: z.array(z.string()).describe('On `run.opened`: what the run was narrowed to.'),
    asked: z.array(z.string()).describe('On an answer to a request: the rules that asked for it.'),
    request_ended: z.string().describe('On the one receipt that ends a request to a person: how.'),
    proposer: z.string().describe('On the verdict for a step that was queued: who proposed it.'),
    key: z.string().describe("On an approver's answer or a change to the tenant: the id of the credential used."),
    change: z.string().describe('The held change that this one carries out.'),
    obligations: z.array(z.string()),
    correlation_id: z.string(),
    traceparent: z.string().describe("The caller's W3C trace context."),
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
    evidence: z.array(evidenceFormat).describe('On `run.ended`: the receipts that prove each requirement.'),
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
export type Evidence = z.infer<typeof evidenceFormat>

/** One run as a file. It holds no key, and no field that a signature does not vouch for. */
export const proofFileFormat = z
  .strictObject({
    v: z
      .literal([1, 2])
      .describe("2 if receipts follow the run's end, which a reader of version 1 would call foreign."),
    type: z.literal('proof'),
    receipts: z.array(receiptFormat),
    payloads: z.array(jsonObject).optional().describe('One for each receipt, in the same order.'),
    policy: jsonObject.optional().describe('The policy that the run was opened under.'),
  })
  .meta({ id: 'Proof' })

export type ProofFile = z.infer<typeof proofFileFormat>

export interface PublicKey {
  readonly kty: 'OKP'
  readonly crv: 'Ed25519'
  readonly x: string
  readonly kid: string
}
