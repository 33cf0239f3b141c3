import type { Baseline, RunStatus, TaskKind } from '../../api/runs'
import type { StepStatus } from '../../api/steps'
import type { Decimal } from '../../base/decimal'
import type { Json } from '../../base/json'
import type { MapKey } from '../../policy/cel/values'
import type { Reason } from '../../policy/rule'
import { EMPTY_HEAD, type Head } from '../../receipts/format'
import type { Flow } from '../flow/state'

// The rows that a stream stores, apart from steps (`step.ts`). `tables.ts` gives their keys. Rows that an earlier
// release wrote must still open, so a change of shape needs a line in `upgrade.ts`.

/** The partition of a run that was recovered without its input. */
export const UNKNOWN_PARTITION = 'unknown'

/** All that is small and per run. It stays after the run has ended, so it must never hold a payload. */
export interface Run {
  readonly id: string
  readonly policy: string
  /** The tenant's epoch when it opened. */
  readonly epoch: number
  /** A hash of the partition value, or `all`. */
  readonly partition: string
  readonly opener: string
  /** Whom its opener acts for, and the issuer that said so. */
  readonly user?: { readonly id: string; readonly issuer: string | null } | undefined
  readonly members: readonly string[]
  /** The hash of the baseline that it started from. */
  readonly memory: string | null
  /** Where the guard was reached, for the links in webhooks. */
  readonly origin: string
  readonly openedAt: number
  /** Its row in `conversations`, and the id of that conversation's first run. */
  readonly conversation?: { readonly key: string; readonly first: string } | undefined
  /** When a caller or an executor last added to it. */
  activeAt?: number
  /** The actions that it was narrowed to. */
  readonly scope?: readonly string[] | undefined
  readonly parent?: string | undefined
  /** Its first ancestor, whose per-run budgets it spends. */
  readonly root?: Pick<Run, 'id' | 'conversation'> | undefined
  children?: readonly string[]
  flow: Flow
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
  /** The run's clock stands still while `pending` steps wait for a person, or `resumable` ones for their proposer. */
  pending: number
  resumable?: number
  pendingSince: number
  /** Steps in flight that change the phase. There is a second only if one that was given up succeeds after all. */
  phaseSteps: readonly string[]
  actions: readonly ActionLog[]
  /** Facts that a limit kept from learning something. What they lack is unknown, so no rule may read them. */
  incomplete: readonly string[]
  steps: number
  events: number
  messages: number
  queued: number
  /** Running steps that the guard performs. */
  calling: number
  /** Proposals that were denied because the queue was full. */
  dropped: number
  bytes: number
}

export const isClockStopped = ({ pending, resumable = 0 }: Run): boolean => pending + resumable > 0

/** How a run starts. A run that an earlier release stored takes the fields that it lacks from here. */
export const NEW_RUN = {
  flow: {},
  status: 'open',
  cause: null,
  verified: false,
  endedAt: null,
  head: EMPTY_HEAD,
  proposers: [],
  due: null,
  pending: 0,
  pendingSince: 0,
  phaseSteps: [],
  actions: [],
  incomplete: [],
  steps: 0,
  events: 0,
  messages: 0,
  queued: 0,
  calling: 0,
  dropped: 0,
  bytes: 0,
} as const satisfies Partial<Run>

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
  /** If a supervisor resolved `step`: a step that finished between its presumed finish and that resolution. */
  readonly later?: string | undefined
}

/** What passes from one run of a conversation to the next. */
export interface Conversation {
  readonly first: string
  readonly latest: string
  /** The prefixes of the accounts that its runs share. */
  readonly accounts: readonly string[]
  /** Absent while its latest run is live. */
  readonly ended?: {
    /** When it will have been idle, and is forgotten. */
    readonly until: number
    readonly counts: readonly ActionLog[]
    readonly flow: Flow
    /** By someone other than its opener, or it ended while it was paused. */
    readonly halted: boolean
  }
}

export interface RunStart {
  readonly input: Json
  readonly memory: Baseline | null
}

/** An amount that a step has put on an account of the ledger: part of a budget, a `once` key or a use of a grant. */
export interface Reservation {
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

/** Something in a run that has a deadline or waits for someone. Timers and endings read these, not steps. */
export interface OpenItem {
  readonly run: string
  readonly step?: string
  readonly status?: StepStatus
  readonly task?: TaskKind | undefined
  readonly since: number
  readonly due?: number | undefined
}

export interface Task extends OpenItem {
  readonly task: TaskKind
  readonly topics: readonly string[]
}

export interface Timer {
  readonly at: number
  readonly kind: 'run' | 'account' | 'repeat' | 'conversation' | 'call' | 'retire'
  readonly id: string
}

/** What an idempotency key was used for. Exactly one of `step`, `run` and `reply` says how to answer again. */
export interface IdempotencyRecord {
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
  /** What the run that taught it had read. If absent, it counts as tainted. */
  readonly flow?: Flow
  /** Recovered from its receipt, without its text. */
  readonly lost?: true
  readonly status: 'pending' | 'accepted'
  readonly reviewer: string | null
  readonly receipt: string
  /** Its place in the log, which orders the baseline. */
  readonly seq: number
}

/** A call that the guard is making for a step. */
export interface UpstreamCall {
  readonly run: string
  readonly input?: Json | undefined
  /** For an idempotent call: until when a restart may send it again. */
  readonly repeatUntil?: number | undefined
  readonly progress?: Progress | undefined
  /** Absent while an attempt is in flight. */
  readonly waitsUntil?: number
}

/** What a call's earlier attempts leave to the next. */
export interface Progress {
  readonly sends: number
  readonly deadline: number
  /** One of them may have taken effect. */
  readonly unclear?: true | undefined
  /** The upstream has taken the work, and this URL says how it stands. */
  readonly poll?: string | undefined
}

/** A request's message in Slack, kept until that shows how it ended. It holds no payload: args are read from the step. */
export interface Post {
  readonly run: string
  readonly channel: string
  readonly title: string
  readonly link: string
  /** How the request stands, in words. */
  readonly standing: string
  readonly ended: boolean
  /** Why it can be read and answered only in the console. */
  readonly withheld?: string | undefined
  /** Counts its changes, so that one made while it is being sent is sent too. */
  readonly version: number
  /** It has a job. There is never a second, so updates cannot overtake each other. */
  readonly queued: boolean
  /** Slack's id for the message, once it is posted. */
  readonly ts?: string | undefined
}

/** Work that the object must carry out of the transaction, and retry until it is done. */
export type OutboxJob = { readonly id: string; readonly at: number; readonly attempts: number } & (
  | { readonly kind: 'webhook'; readonly url: string; readonly secret: string; readonly body: string }
  | { readonly kind: 'slack'; readonly step: string }
  | { readonly kind: 'suspend'; readonly principal: string; readonly monitor: string; readonly run: string }
)
