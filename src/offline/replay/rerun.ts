import { add, type Decimal, exceeds } from '../../base/decimal'
import { parseDuration } from '../../base/duration'
import type { Call, Command } from '../../engine/commands'
import { decideLoaded, type Reply } from '../../engine/decide'
import type { Directory, Grant, Principal, Tenant } from '../../engine/directory'
import type { Log } from '../../engine/ids'
import { isContested, readAccount } from '../../engine/ledger'
import type { Account } from '../../engine/state/model'
import type { Step } from '../../engine/state/step'
import { Draft } from '../../engine/state/store'
import { runPrefix, runTables, streamTables } from '../../engine/state/tables'
import type { Entry } from '../../engine/transaction'
import type { Policy } from '../../policy/compile'
import { firstName } from '../../policy/contract'
import { EMPTY_HEAD } from '../../receipts/format'
import { performerOf, recast, standIn } from './performers'
import type { RecordedCall } from './recording'

export interface Replayed {
  readonly reply: Reply
  /** Those in the run's chain. */
  readonly entries: readonly Entry[]
}

const timeOf = ({ receipts }: RecordedCall): number => Date.parse(receipts[0].time)

/** Sends one log's recorded calls to the engine again, under the policy of each run or under a candidate. */
export class Rerun {
  /** Runs share nothing else that a verdict reads, and state is quicker to scan one run at a time. */
  readonly #ledger = new Draft()
  readonly #runs = new Map<string, Draft>()
  // The directory, as it was last seen.
  readonly #principals = new Map<string, Principal | null>()
  readonly #grants = new Map<string, readonly Grant[]>()
  #tenant: Tenant = { id: '', epoch: 0, stopped: false, policy: 1, halt: null }

  constructor(
    private readonly log: Log,
    private readonly candidate?: Policy,
  ) {}

  /** A shared account as this call would read it. */
  account(call: RecordedCall, key: string): Account {
    const { budgets = [], monitors = [] } = (this.candidate ?? call.policy).stream(this.log.stream)?.document ?? {}
    const limit =
      budgets.find((budget) => key.includes(`/budget/${firstName(budget.id, budget)}/`)) ??
      monitors.find(({ id }) => key.includes(`/monitor/${id}/`))
    const window = limit?.window === undefined ? undefined : parseDuration(limit.window)
    return readAccount({ tables: streamTables(this.#ledger), now: timeOf(call) }, key, window)
  }

  /** Puts on an account, or takes off it, what happened outside the runs at hand. */
  adjust(call: RecordedCall, key: string, amount: Decimal): void {
    const account = this.account(call, key)
    const total = add(account.total, amount)
    this.#ledger.put(key, exceeds(total, '0') ? { ...account, total } : undefined)
  }

  play(call: RecordedCall): Replayed {
    const policy = this.candidate ?? call.policy
    const state = this.#stateBefore(call)
    const recorded = { caller: call.caller, command: this.#commandOf(call, policy) }
    const named = this.#reassigned(call, state, 'step' in recorded.command ? recorded.command.step : undefined)
    const { reply, entries } = this.#decide(call, state, named ? recast(recorded, named.performer) : recorded)
    const claims = call.receipts.flatMap(({ step, status }) => {
      const started = status === 'running' ? this.#reassigned(call, state, step) : undefined
      if (started?.step.status !== 'allowed') return []
      const command = { type: 'claim', run: call.run, step: started.step.id } as const
      return this.#decide(call, state, { caller: started.performer, command }).entries
    })
    if (call.receipts.at(-1)?.type === 'run.ended') this.#runs.delete(call.run)
    return { reply, entries: [...entries, ...claims] }
  }

  /** A step that the candidate gives to someone other than who performed it. */
  #reassigned(call: RecordedCall, state: Draft, id?: string): { step: Step; performer: Call['caller'] } | undefined {
    const step = this.candidate && id ? runTables(state, runPrefix(call.run)).steps.get(id) : undefined
    if (!step) return undefined
    const [before, performer = null] = [call.policy, this.candidate].map((policy) =>
      performerOf(policy?.stream(this.log.stream)?.contract(step.action)?.executor ?? 'self', step),
    )
    return before?.id === performer?.id ? undefined : { step, performer }
  }

  #decide(call: RecordedCall, state: Draft, sent: Call): Replayed {
    const policy = this.candidate ?? call.policy
    const directory = this.#directoryAt(call, policy)
    // With the recorded salt, the hashes of args and results come out as they were recorded.
    const { revision } = call
    const world = {
      log: this.log,
      now: timeOf(call),
      directory,
      revision,
      inherited: call.consulted.inherited,
      kid: '',
      random: () => call.salt ?? '',
    }
    const { replies, changes, entries } = decideLoaded(state, EMPTY_HEAD, world, [sent])

    for (const prefix of changes.cleared) state.clear(prefix)
    for (const [key, value] of changes.writes) (isContested({ account: key }) ? this.#ledger : state).put(key, value)
    for (const { receipt } of entries) {
      // Who is suspended, and until when, comes from the record.
      if (receipt.type === 'monitor.tripped') streamTables(state).suspending.delete(receipt.subject ?? '')
    }
    return { reply: replies[0] as Reply, entries: entries.filter(({ receipt }) => receipt.run === call.run) }
  }

  #stateBefore({ run: id, steps, consulted }: RecordedCall): Draft {
    const state = this.#runs.get(id) ?? new Draft({ get: (key) => this.#ledger.get(key), scan: () => [] })
    this.#runs.set(id, state)
    if (consulted.conversation) streamTables(state).conversations.put(...consulted.conversation)
    // A candidate may make fewer steps, and the later ones must keep the ids that the calls use.
    const { runs } = streamTables(state)
    const run = runs.get(id)
    if (run) runs.put(id, { ...run, steps })
    return state
  }

  #directoryAt({ consulted, policy: original }: RecordedCall, policy: Policy): Directory {
    for (const [id, principal] of Object.entries(consulted.principals ?? {})) this.#principals.set(id, principal)
    for (const [id, grants] of Object.entries(consulted.grants ?? {})) this.#grants.set(id, grants)
    this.#tenant = consulted.tenant ?? this.#tenant
    // An activation halts the runs that it halted at the time, whichever policy they are replayed under.
    const { halt } = this.#tenant
    return {
      tenant: { ...this.#tenant, halt: halt && halt.policy !== original.hash ? { ...halt, policy: '' } : null },
      policy: () => policy,
      principal: (id) => this.#principals.get(id) ?? standIn(id),
      grants: (id) => this.#grants.get(id) ?? [],
    }
  }

  #commandOf({ command, run, receipts: [{ action = '', contract }] }: RecordedCall, policy: Policy): Command {
    if (command.type === 'open') return { ...command, id: run }
    if (command.type === 'fire') return { type: 'sweep', run }
    if (!('contract' in command) || command.contract !== contract) return command
    // Whoever named the contract that was in force would have named the candidate's.
    return { ...command, contract: policy.stream(this.log.stream)?.contract(action)?.hash ?? '' }
  }
}
