import { newSalt } from '../base/hash'
import { Problem } from '../base/problem'
import { type Call, isQuery } from '../engine/commands'
import { type Decision, decide, type Missing, overdueCalls } from '../engine/decide'
import type { Tenant } from '../engine/directory'
import { newTopics } from '../engine/tasks'
import { addsJobs, firstDueIn } from '../engine/upkeep'
import { signRows } from '../log/writer'
import { runOf } from '../receipts/format'
import type { Snapshot } from './directory-cache'
import type { Host } from './host'
import { logDiverged } from './protocol'

/** Taken even when the backlog is full: they stop things, or record what has already happened. */
const isAlwaysTaken = ({ command }: Call): boolean =>
  ['pause', 'halt', 'cancel', 'result', 'recover', 'haltRecovered'].includes(command.type) ||
  (command.type === 'approval' && ['reject', 'halt'].includes(command.decision))

/** Recovery's own commands, `backfill`, and `pin`, which only records an idempotency key for another stream. */
const isTakenWhileDiverged = ({ command }: Call): boolean =>
  ['absorb', 'recover', 'haltRecovered', 'backfill', 'pin'].includes(command.type)

export interface Committed extends Decision {
  /** The tenant that it was decided under. */
  readonly tenant: Tenant
  /** Settles when the guard has performed and recorded the steps that this decision started, and its suspensions. */
  readonly performed: Promise<unknown>
}

/** Calls, or a function that works them out when their turn comes. */
type Calls = readonly Call[] | ((tenant: Tenant) => readonly Call[])

interface Options {
  /** Decide under this if it is enough, so that an outage of the directory cannot stand in the way. */
  readonly snapshot?: Snapshot
  /** Runs straight after the commit. What it writes becomes durable with the decision, or neither does. */
  readonly alongside?: (committed: Committed) => void
}

/** The one way that a stream's state changes: queue, load, decide, commit, outbox. */
export class Pipeline {
  #turn: Promise<void> | undefined

  constructor(private readonly host: Host) {}

  /** The calls commit together or not at all. A failure here touches no other submission. */
  async submit(calls: Calls, { snapshot, alongside }: Options = {}): Promise<Committed> {
    // No await from deciding to committing, which is why calls cannot race.
    const attempt = (directory: Snapshot): Committed | Missing => {
      const { tenant } = directory
      const own = typeof calls === 'function' ? calls(tenant) : calls
      const decision = this.#decide(directory, own)
      if ('missing' in decision) return decision
      this.#commit(decision, own)
      const committed = { ...decision, tenant, performed: this.#dispatch(decision, directory) }
      alongside?.(committed)
      return committed
    }
    await this.#queue()
    const first = snapshot && attempt(snapshot)
    const committed = first && !('missing' in first) ? first : await this.host.directory.use<Committed>(attempt)
    await this.host.listing.add(newTopics(committed.changes))
    return committed
  }

  /**
   * Whatever arrives within one turn of the event loop goes on in order, back to back. The runtime makes writes with
   * no I/O between them durable as one, and holds every reply until then.
   */
  #queue(): Promise<void> {
    this.#turn ??= scheduler.wait(0).then(() => {
      this.#turn = undefined
    })
    return this.#turn
  }

  #decide(directory: Snapshot, calls: readonly Call[]): Decision | Missing {
    const { address, platform, state, journal, sealer } = this.host
    if (sealer.diverged && !calls.every(isTakenWhileDiverged)) throw logDiverged(address.log)
    const world = {
      log: address.log,
      now: Date.now(),
      directory,
      kid: platform.signer.kid,
      tagKey: platform.tagKey,
      random: newSalt,
    }
    // A read changes nothing, so deadlines that the alarm is late for are applied first, as the guard's own calls.
    const reads = calls.filter(({ command }) => isQuery(command))
    const overdue = overdueCalls(state, world, reads)
    const decision = decide(state, journal.head, world, [...overdue, ...calls])
    return 'missing' in decision ? decision : { ...decision, replies: decision.replies.slice(overdue.length) }
  }

  #commit(decision: Decision, calls: readonly Call[]): void {
    const { platform, state, journal, retention } = this.host
    const { entries, changes } = decision
    if (entries.length === 0 && changes.writes.size === 0) return
    const optional = entries.some(({ receipt }) => receipt.principal_kind !== 'guard') && !calls.every(isAlwaysTaken)
    if (optional && journal.backlog > platform.maxUnsealedBytes)
      throw new Problem(
        'backlog-full',
        'Too many receipts are waiting for R2. Nothing new starts until they are sealed.',
      )
    state.commit(decision, signRows(entries, platform.signer))
    retention.orderErasures(entries.map(({ receipt }) => receipt))
    this.host.wakeSoon()
    this.host.wakeBy(firstDueIn(changes, Date.now()))
  }

  /** Starts what the decision asks for outside the object. None of it leaves before the commit is durable. */
  #dispatch({ entries, changes, executions }: Decision, directory: Snapshot): Promise<unknown> {
    const { waiters, outbox, executor, sealer } = this.host
    const receipts = entries.map(({ receipt }) => receipt)
    for (const receipt of receipts) waiters.wake(runOf(receipt) ?? '')
    this.host.onReceipts(receipts)
    const suspended = addsJobs(changes) && !sealer.diverged && outbox.start()
    return Promise.all([suspended, ...executions.map((execution) => executor.perform(execution, directory))])
  }
}
