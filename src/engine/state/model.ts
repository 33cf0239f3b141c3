import type { Baseline, RunStatus, TaskKind } from '../../api/runs'
import type { Report, StepStatus } from '../../api/steps'
import type { Decimal } from '../../base/decimal'
import type { Json, JsonObject } from '../../base/json'
import type { MapKey } from '../../policy/cel/values'
import type { Reason } from '../../policy/rule'
import type { Head } from '../../receipts/format'
import type { Grant, Identity } from '../directory'

// What a stream's object stores. These shapes outlive releases: add optional fields, or migrate.

/** That of a run which was recovered without its input. */
export const UNKNOWN_PARTITION = 'unknown'

/** Once the run has ended this is its tombstone. It never holds a payload. */
export interface Run {
  readonly id: string
  readonly policy: string
  /** The tenant's epoch when it opened. */
  readonly epoch: number
  /** A hash of the partition value, or `all`. */
  readonly partition: string
  readonly opener: string
  readonly members: readonly string[]
  readonly memory: string | null
  /** Where the guard was reached, for the links in webhooks. */
  readonly origin: string
  readonly openedAt: number
  status: RunStatus
  cause: Reason | null
  verified: boolean
  endedAt: number | null
  head: Head
  phase: string | null
  /** Everyone who has proposed. Losing a role afterwards does not make them an outsider. */
  proposers: readonly string[]
  expiresAt: number
  /** When its timer next fires: no later than any deadline in the run. */
  due: number | null
  /** The run's clock stands still while `pending` steps wait for a person. */
  pending: number
  pendingSince: number
  /** The step with a `to` that is in flight. */
  transition: string | null
  /** There can be more once a step that was given up has succeeded after all. */
  moreTransitions?: readonly string[] | undefined
  actions: readonly ActionLog[]
  /** Facts that a limit kept from learning something. What they lack is unknown, so no rule may read them. */
  incomplete?: readonly string[]
  steps: number
  events: number
  messages: number
  queued: number
  /** Running steps that the guard performs. */
  calling?: number
  dropped: number
  bytes: number
}

/** What `count`, `last` and `done` need to know of an action, so that none of them reads every step. */
export interface ActionLog {
  readonly action: string
  readonly count: number
  readonly lastFinished?: Finish
  readonly lastVerified?: Finish
}

export interface Finish {
  readonly step: string
  readonly seq: number
  /** Where `step` was resolved late: the step that finished after it was last heard of. */
  readonly later?: string | undefined
}

export interface RunStart {
  readonly input: Json
  readonly memory: Baseline | null
}

export interface Step {
  readonly id: string
  readonly action: string
  readonly proposer: Identity
  readonly proposerKey: string | null
  /** Recovered from receipts, so of its proposer and its grant nothing is known for sure. */
  readonly outlined?: true
  readonly status: StepStatus
  readonly reasons: readonly Reason[]
  readonly evidence: 'hard' | 'soft'
  readonly receipts: readonly string[]
  readonly updatedAt: number
  readonly expiresAt?: number | undefined

  // Payloads, and the salt of their hashes.
  readonly salt: string
  readonly args?: JsonObject | undefined
  /** Its args are stored in a row of their own. */
  readonly argsApart?: true | undefined
  readonly resource?: string | undefined
  readonly justification?: string | undefined
  readonly result?: Json | undefined
  /** The MCP content blocks that stood beside a structured result. */
  readonly content?: readonly Json[] | undefined
  readonly error?: string | undefined
  readonly late?: Report | undefined
  readonly argsHash: string
  readonly resourceHash?: string | undefined
  readonly resultHash?: string | undefined

  /** The `ask` rules that its approvers were shown, and who has approved them. */
  readonly asked: readonly string[]
  readonly approvals: readonly string[]
  /** Who agreed to it beforehand. */
  readonly verifier?: string
  /** What its approvers and its verifier answered with. */
  readonly credentials?: readonly { readonly principal: string; readonly key: string; readonly at: number }[]
  readonly grant?: Grant | undefined
  /** Present while the step took, or may yet take, effect. */
  readonly holds?: readonly Hold[] | undefined
  /** What a supervisor released before its executor had reported. A late success takes it again. */
  readonly returned?: readonly Hold[] | undefined
  /** The budgets that it holds beyond their limits, on an approval or a grant. */
  readonly exceeded?: readonly string[] | undefined
  readonly spentAt?: number | undefined

  readonly claimant?: string
  /** Positions in the run's chain. Clocks tie; these do not. */
  readonly claimedSeq?: number
  readonly finishedSeq?: number | undefined
  /** Where it became unknown, or its late report came. Once it is resolved, it counts as having finished there. */
  readonly heardSeq?: number

  readonly rollback?: Rollback | undefined
  /** Its contract has a rollback, and its result gave no valid args for it. */
  readonly rollbackFailed?: true
  readonly undoes?: { readonly step: string; readonly proposer: string }
  readonly undoneBy?: string | undefined
  /** There can be more once a rollback that was given up has succeeded after all. */
  readonly alsoUndoneBy?: readonly string[] | undefined
  /** A supervisor ordered its rollback, which came to nothing. */
  readonly rollbackOwed?: boolean
  readonly replaces?: string
  readonly replacedBy?: string
}

/** A rollback on offer. */
export interface Rollback {
  readonly action: string
  readonly args: JsonObject
  readonly until: number
  /** The key that its action takes. */
  readonly once?: Hold | undefined
}

/** An amount that a step has put on an account of the ledger. */
export interface Hold {
  readonly account: string
  /** Accounts whose totals count with it: those that its key may have had before keys were folded. */
  readonly also?: readonly string[] | undefined
  readonly amount: Decimal
  /** Without one, the amount stays for good and its date is not kept. */
  readonly window?: number | undefined
}

export interface Account {
  /** Everything reserved, and everything spent that has not lapsed. */
  readonly total: Decimal
  /** Oldest first. An entry covers what was spent between two times, and lapses from the later. */
  readonly spent: readonly (readonly [from: number, to: number, amount: Decimal])[]
  readonly window?: number | undefined
  readonly hasTimer?: boolean
  /** For a rate: the breach that has been receipted lasts until then. */
  readonly breachedUntil?: number
}

export interface Fact {
  readonly key: MapKey
  readonly value: Json
  readonly step: string
}

/** Something in a run that has a deadline or waits for someone. Timers, endings and the inbox read these, not steps. */
export interface Watch {
  readonly run: string
  readonly step?: string
  readonly status?: StepStatus
  readonly task?: TaskKind | undefined
  readonly since: number
  readonly due?: number | undefined
}

export interface Timer {
  readonly at: number
  readonly kind: 'run' | 'account' | 'repeat'
  readonly id: string
}

/** What an idempotency key was used for. Exactly one of `step`, `run` and `reply` says how to answer again. */
export interface Repeat {
  readonly fingerprint: string
  readonly step?: string
  readonly run?: string
  readonly reply?: unknown
  /** In place of them: this is a batch's first call, which met a problem where a later one did not. */
  readonly unanswered?: true
}

export interface Lesson {
  readonly run: string
  readonly lesson: Json
  /** Recovered from its receipt, without its text. */
  readonly lost?: true
  readonly status: 'pending' | 'accepted'
  readonly reviewer: string | null
  readonly receipt: string
  /** Its place in the log, which orders the baseline. */
  readonly seq: number
}

/** Work that the object must carry out of the transaction, and retry until it is done. */
export type OutboxJob = { readonly id: string; readonly at: number; readonly attempts: number } & (
  | { readonly kind: 'webhook'; readonly url: string; readonly secret: string; readonly body: string }
  | { readonly kind: 'suspend'; readonly principal: string; readonly monitor: string; readonly run: string }
)
