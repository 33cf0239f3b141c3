import type { ReceiptFields, UnsignedReceipt } from '../api/receipts'
import type { Decimal } from '../base/decimal'
import { isoTime } from '../base/duration'
import { hashOf } from '../base/hash'
import type { Json, JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import type { Stream } from '../policy/compile'
import type { Reason } from '../policy/rule'
import { GUARD, type Head, headOf, type ReceiptType, withHash } from '../receipts/format'
import type { Call, Command } from './commands'
import {
  type Directory,
  type Grant,
  type Identity,
  identify,
  isRevoked,
  type Lookup,
  NOT_LOADED,
  type Principal,
  type Tenant,
} from './directory'
import type { Flow } from './flow/state'
import { type Log, logName } from './ids'
import type { Parent } from './runs/family'
import type { Conversation, Reservation, Run } from './state/model'
import { Draft, type State } from './state/store'
import { type StreamTables, streamTables } from './state/tables'
import type { Execution } from './upstream'

/** Raise it when a correction changes a verdict, and list that in `docs/reference/receipts.md`. */
export const REVISION = 4

/** Everything outside the state that a decision depends on. */
export interface World {
  readonly log: Log
  readonly now: number
  readonly directory: Directory
  /** In a replay, the revision that decided the call. It says how the recorded accounts are named. */
  readonly revision?: number
  /** In a replay, what the run took from runs that are not at hand. */
  readonly inherited?: Consulted['inherited']
  /** The secret under which tags are hashed. No verdict depends on it. */
  readonly tagKey?: string
  /** The id of the key that will sign the receipts. */
  readonly kid: string
  /** 32 unpredictable hex digits, for salts and ids. No verdict depends on them. */
  random(): string
}

/** What a decision read that is not the run's own, so that the run can be replayed alone. */
export interface Consulted {
  tenant?: Tenant
  principals?: Record<string, Principal | null>
  grants?: Record<string, readonly Grant[]>
  ledger?: Record<string, Decimal>
  conversation?: readonly [key: string, Conversation]
  /** What a new run took from its parent and its lessons. */
  inherited?: { readonly parent?: Parent | undefined; readonly flow: Flow }
}

/** The erasable half of a receipt. Its `payload_hash` is the hash of this. */
export interface Payload extends PayloadFields {
  readonly v: 1
  readonly salt: string
  /** On the first receipt that a call wrote. */
  readonly call?: (Pick<Call, 'caller' | 'command'> & { readonly revision: number }) | undefined
  readonly consulted?: Consulted | undefined
}

export interface PayloadFields {
  /** A step's reservations on the shared ledger when it began to run, so that a recovery can spend it again. */
  readonly holds?: readonly Reservation[] | undefined
  /** The salt of the step's `args_hash`, `resource_hash` and `result_hash`. */
  readonly step_salt?: string | undefined
  /** Args and results are here only where `call.command` does not hold them. */
  readonly args?: JsonObject | undefined
  readonly result?: Json | undefined
  readonly resource?: string | undefined
  readonly reasons?: readonly Reason[] | undefined
}

/** A receipt with its payload, as the log takes them. */
export interface Entry {
  readonly receipt: UnsignedReceipt
  /** Absent where the stream retains nothing. */
  readonly payload?: { readonly value: Payload; readonly until: number } | undefined
}

/** One call being decided. Nothing that it gathers is kept if the call throws. */
export class Transaction {
  readonly draft: Draft
  readonly tables: StreamTables
  readonly entries: Entry[] = []
  readonly executions: Execution[] = []
  /** What the guard must do to other runs, as calls of its own that follow this one. */
  readonly followUps: Command[] = []
  /** What it looked for and the directory had not loaded. If there is any, its outcome means nothing. */
  readonly missing: Lookup[] = []
  readonly now: number
  #consulted: Consulted | undefined
  #caller: (Identity & Pick<Principal, 'status'>) | undefined

  constructor(
    state: State,
    public head: Head,
    readonly world: World,
    readonly call: Call,
  ) {
    this.draft = new Draft(state)
    this.tables = streamTables(this.draft)
    this.now = world.now
  }

  /** Throws for the guard's own calls, and for a caller revoked since they authenticated. */
  get caller(): Identity & Pick<Principal, 'status'> {
    if (this.#caller) return this.#caller
    const { caller } = this.call
    const principal = caller && this.principal(caller.id)
    if (!caller || !principal || isRevoked(principal, caller.key)) {
      throw new Problem('unauthenticated', 'This credential has been revoked.')
    }
    this.#caller = { ...identify(principal, caller), status: principal.status }
    return this.#caller
  }

  get tenant(): Tenant {
    this.consulted.tenant = this.world.directory.tenant
    return this.consulted.tenant
  }

  get consulted(): Consulted {
    this.#consulted ??= {}
    return this.#consulted
  }

  principal(id: string): Principal | undefined {
    const listed = this.#loaded({ kind: 'principal', id }, this.world.directory.principal(id))
    const suspending = listed?.status === 'active' && this.tables.suspending.get(id)
    let principal = suspending ? { ...listed, status: 'suspended' as const } : listed
    if (principal && (principal.rolesUntil ?? Infinity) <= this.now) principal = { ...principal, roles: [] }
    this.consulted.principals ??= {}
    this.consulted.principals[id] = principal ?? null
    return principal
  }

  grants(principal: string): readonly Grant[] {
    const { directory, log } = this.world
    const all = this.#loaded({ kind: 'grants', id: principal }, directory.grants(principal)) ?? []
    const live = all.filter(({ stream, expiresAt }) => stream === log.stream && expiresAt > this.now)
    this.consulted.grants ??= {}
    this.consulted.grants[principal] = live
    return live
  }

  /** This log's stream in a version of the policy, by default the active one. */
  stream(version = this.world.directory.tenant.policy): Stream | undefined {
    if (version === null) return undefined
    const { directory, log } = this.world
    return this.#loaded({ kind: 'policy', id: version }, directory.policy(version))?.stream(log.stream)
  }

  #loaded<Value>(lookup: Lookup, value: Value | typeof NOT_LOADED): Value | undefined {
    if (value !== NOT_LOADED) return value
    this.missing.push(lookup)
    return undefined
  }

  /** Appends a receipt to the log, and to a run's chain if one is given. Returns its hash. */
  record(type: ReceiptType, fields: ReceiptFields, payload: PayloadFields, retain: number, run?: Run): string {
    const { caller, command, correlationId, traceparent } = this.call
    const call = this.entries.length === 0 ? { caller, command, revision: REVISION } : undefined
    const value: Payload | undefined =
      retain > 0 ? { v: 1, salt: this.world.random(), call, consulted: this.#consulted, ...payload } : undefined
    const common = {
      v: 1 as const,
      tenant: this.world.directory.tenant.id,
      log: logName(this.world.log),
      seq: this.head.size,
      prev: this.head.hash,
      run: run?.id ?? null,
      run_seq: run?.head.size ?? null,
      run_prev: run?.head.hash ?? null,
      time: isoTime(this.now),
      type,
      principal: caller ? caller.id : GUARD.principal,
      principal_kind: caller ? this.caller.kind : GUARD.principal_kind,
      payload_hash: value && hashOf(value),
      correlation_id: correlationId,
      traceparent,
      kid: this.world.kid,
    }
    const given: ReceiptFields = Object.fromEntries(Object.entries(fields).filter(([, field]) => field !== undefined))
    const receipt = withHash(Object.assign(common, given))
    this.entries.push({ receipt, payload: value && { value, until: this.now + retain } })
    this.head = headOf(receipt)
    this.#consulted = undefined
    return receipt.hash
  }
}
