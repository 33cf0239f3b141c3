import { sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { type Call, type Command, type CommandType, isQuery, type ReplyTo } from '../engine/commands'
import { type Decision, decideLoaded, overdueCalls } from '../engine/decide'
import type { Caller, Grant, Principal, Tenant } from '../engine/directory'
import type { Log } from '../engine/ids'
import { Draft } from '../engine/state/store'
import type { Entry } from '../engine/transaction'
import { dueCalls } from '../engine/upkeep'
import type { Policy } from '../policy/compile'
import { EMPTY_HEAD, type Head } from '../receipts/format'

/** One stream on the real engine, with its state, directory and clock in memory and open to change. It sends nothing. */
export class Simulator {
  readonly state = new Draft()
  readonly entries: Entry[] = []
  readonly principals = new Map<string, Principal>()
  /** By principal. */
  readonly grants = new Map<string, readonly Grant[]>()
  tenant: Tenant = { id: 'local', epoch: 0, stopped: false, policy: 1, halt: null }
  head: Head = EMPTY_HEAD
  #drawn = 0

  constructor(
    readonly policy: Policy,
    readonly log: Log,
    public now: number,
  ) {}

  addPrincipal(principal: Pick<Principal, 'id' | 'kind' | 'roles'> & Partial<Principal>): void {
    this.principals.set(principal.id, { attributes: {}, status: 'active', revokedKeys: [], ...principal })
  }

  decide(calls: readonly Call[]): Decision {
    const directory = {
      tenant: this.tenant,
      policy: () => this.policy,
      principal: (id: string) => this.principals.get(id),
      grants: (id: string) => this.grants.get(id) ?? [],
    }
    const random = (): string => sha256(String(this.#drawn++)).slice(0, 32)
    const world = { log: this.log, now: this.now, directory, kid: 'none', random }
    const overdue = overdueCalls(
      this.state,
      world,
      calls.filter(({ command }) => isQuery(command)),
    )
    if (overdue.length > 0) this.decide(overdue)
    const decision = decideLoaded(this.state, this.head, world, calls)
    this.state.apply(decision.changes)
    this.entries.push(...decision.entries)
    this.head = decision.head
    return decision
  }

  /** Sends a command as a principal, or with null as the guard. Throws its problem, if it has one. */
  call<Type extends CommandType>(who: string | Caller | null, command: Command<Type> & { type: Type }): ReplyTo<Type> {
    const caller = typeof who === 'string' ? { id: who, key: null, environment: null } : who
    const [reply] = this.decide([{ caller, command } as Call]).replies
    if (reply && 'problem' in reply) throw Problem.from(reply.problem)
    return reply?.value as ReplyTo<Type>
  }

  /** Moves the clock, and fires the timers that have fallen due. */
  advance(milliseconds: number): void {
    this.now += milliseconds
    this.decide(dueCalls(this.state, this.now, Infinity))
  }
}
