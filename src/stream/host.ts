import { SECOND } from '../base/duration'
import { newSalt } from '../base/hash'
import { logError } from '../base/log'
import { Problem } from '../base/problem'
import type { Call } from '../engine/commands'
import { type Decision, decideLoaded, overdueCalls } from '../engine/decide'
import type { Directory, Tenant } from '../engine/directory'
import { logName } from '../engine/ids'
import { ENDED_AT_ONCE } from '../engine/queries/stream'
import type { OutboxJob } from '../engine/state/model'
import type { Execution } from '../engine/transaction'
import { addsJobs, brakeOn, dueCalls, interruptedCalls, nextDue, supersededCalls } from '../engine/upkeep'
import { Archive } from '../log/archive'
import type { Platform } from '../platform'
import { runOf } from '../receipts/format'
import { Connections } from './connections'
import { DirectoryCache } from './directory-cache'
import { Outbound } from './outbound'
import { Outbox } from './outbox'
import type { Address } from './protocol'
import { logDiverged } from './protocol'
import { Reader } from './reader'
import { Recoverer } from './recovery'
import type { Meta } from './schema'
import { Sealer } from './sealer'
import { SPECIMENS } from './specimens'
import { Journal } from './sql-journal'
import { SqlState } from './sql-state'
import { Statistics } from './statistics'
import { Waiters } from './waiters'

/** Receipts gather this long before they go to R2, where each object costs as much as several rows. */
const SEAL_DELAY = 2 * SECOND
const MAX_RETRY_DELAY = 60 * SECOND

/** Taken even when the backlog is full: they stop things, or record what has already happened. */
const isAlwaysTaken = ({ command }: Call): boolean =>
  ['pause', 'halt', 'cancel', 'result', 'recover', 'haltRecovered'].includes(command.type) ||
  (command.type === 'approval' && ['reject', 'halt'].includes(command.decision))

/** A `pin` is on behalf of another stream, and rests on nothing that was lost. */
const isTakenWhileDiverged = ({ command }: Call): boolean =>
  ['absorb', 'recover', 'haltRecovered', 'pin'].includes(command.type)

/** Whether every run that the activation at this epoch retired has been ended. */
export const hasApplied = (meta: Meta, halt: number): boolean => meta.get('halt') === halt

export interface Committed extends Decision {
  /** Settles when the guard has performed and recorded the steps that this decision started, and its suspensions. */
  readonly performed: Promise<unknown>
}

/** Runs the engine on one object's storage, and carries out what it decides. */
export class Host {
  /** Held here, because a constant that nothing uses would itself be collected. */
  static readonly specimens = SPECIMENS
  readonly directory: DirectoryCache
  readonly journal: Journal
  readonly sealer: Sealer
  readonly reader: Reader
  readonly recoverer: Recoverer
  readonly statistics: Statistics
  readonly waiters = new Waiters()
  readonly #state: SqlState
  readonly #outbound: Outbound
  readonly #connections = new Connections()
  readonly #outbox: Outbox
  #alarmAt = Infinity
  #failedAlarms = 0

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly platform: Platform,
    private readonly address: Address,
    private readonly meta: Meta,
  ) {
    const archive = new Archive(platform.bucket, address.tenant, logName(address.log))
    this.directory = new DirectoryCache(platform, address.tenant, address.log)
    this.#outbound = new Outbound(platform, address.tenant, this.directory)
    this.journal = new Journal(storage.sql, meta)
    this.#state = new SqlState(storage, meta, this.journal)
    this.#outbox = new Outbox(this.#state, (job) => this.#attempt(job))
    this.statistics = new Statistics(storage.sql, address.log.stream)
    this.sealer = new Sealer(storage, meta, this.journal, this.#state, archive, this.statistics)
    this.reader = new Reader(storage.sql, this.journal, archive)
    this.recoverer = new Recoverer(this, meta, archive, platform)
  }

  /** Must finish before anything else is decided. */
  async wake(): Promise<void> {
    await this.sealer.checkAgainstArchive()
    if (this.sealer.diverged) return
    await this.#upkeep(() => interruptedCalls(this.#state))
    this.setAlarm()
  }

  /** For whatever is waiting. A diverged log keeps none. */
  setAlarm(): void {
    this.#wakeBy(this.#nextAlarm(Date.now() + SEAL_DELAY))
  }

  /**
   * Decides and stores with no await in between, which is why calls cannot race: the object runs one piece of
   * synchronous code at a time, and the runtime holds every reply until the write is durable.
   */
  commit(directory: Directory, calls: readonly Call[]): Committed {
    if (this.sealer.diverged && !calls.every(isTakenWhileDiverged)) throw logDiverged(this.address.log)
    const { signer, maxUnsealedBytes } = this.platform
    const now = Date.now()
    const world = { log: this.address.log, now, directory, kid: signer.kid, random: newSalt }
    const overdue = overdueCalls(this.#state, world, calls)
    const decision = decideLoaded(this.#state, this.journal.head, world, [...overdue, ...calls])
    const { entries, changes, executions } = decision

    const optional = entries.some(({ receipt }) => receipt.principal_kind !== 'guard') && !calls.every(isAlwaysTaken)
    if (optional && this.journal.backlog > maxUnsealedBytes) {
      throw new Problem(
        'backlog-full',
        'Too many receipts are waiting for R2. Nothing new starts until they are sealed.',
      )
    }
    if (entries.length > 0 || changes.writes.size > 0) {
      this.#state.commit(changes, entries, signer)
      // The alarm works out the next deadline, so no decision has to.
      this.#wakeBy(now + SEAL_DELAY)
    }
    const receipts = entries.map(({ receipt }) => receipt)
    this.sealer.orderErasures(receipts)
    for (const receipt of receipts) this.waiters.wake(runOf(receipt) ?? '')
    const suspended = addsJobs(changes) && !this.sealer.diverged && this.#outbox.start()
    const performing = executions.map((execution) => this.#perform(directory, execution))
    const performed = Promise.all([suspended, ...performing])
    return { ...decision, replies: decision.replies.slice(overdue.length), performed }
  }

  /** Ends some of the runs that an activation has retired. The alarm ends the rest, and so does any call on one. */
  async applyHalt(): Promise<void> {
    if (this.sealer.diverged) return
    await this.directory.use((directory) => {
      const halt = directory.tenant.halt?.epoch
      if (halt === undefined || hasApplied(this.meta, halt)) return
      const calls = supersededCalls(this.#state, directory.tenant)
      this.commit(directory, calls)
      if (calls.length < ENDED_AT_ONCE) this.meta.set('halt', halt)
      else this.#wakeBy(Date.now())
    })
  }

  /** Never throws: the runtime gives an alarm up after six retries, and R2 can be down for longer than that. */
  async alarm(): Promise<void> {
    this.#alarmAt = Infinity
    if (this.sealer.diverged) return
    const now = Date.now()
    const timers = this.#upkeep(() => dueCalls(this.#state, now, ENDED_AT_ONCE)).then(() => this.applyHalt())
    const sealing = timers.catch(() => {}).then(() => this.sealer.seal())
    const outcomes = await Promise.allSettled([timers, sealing, this.sealer.purge(now)])
    void this.#outbox.start()
    const failure = outcomes.find((outcome) => outcome.status === 'rejected')
    if (failure) this.report('alarm.failed', failure.reason)
    this.#failedAlarms = failure ? this.#failedAlarms + 1 : 0
    const pause = Math.min(MAX_RETRY_DELAY, failure ? SECOND * 2 ** this.#failedAlarms : this.#outbox.busy ? SECOND : 0)
    this.#wakeBy(Math.max(Date.now() + pause, this.#nextAlarm(Date.now() + SEAL_DELAY)))
  }

  report(event: string, error: unknown): void {
    logError(event, error, { tenant: this.address.tenant, log: logName(this.address.log) })
  }

  #nextAlarm(sealAt: number): number {
    const unsealed = this.journal.head.size > this.journal.sealed.size
    return Math.min(unsealed ? sealAt : Infinity, nextDue(this.#state), this.sealer.nextPurge())
  }

  #wakeBy(at: number): void {
    if (at >= this.#alarmAt) return
    this.#alarmAt = at
    void this.storage.setAlarm(Math.max(at, Date.now()))
  }

  /** Decides the guard's own calls. */
  async #upkeep(calls: (directory: Directory) => Call[]): Promise<void> {
    await this.directory.use((directory) => this.commit(directory, calls(directory)))
  }

  /** Records the outcome under the directory that allowed the step, so that D1 cannot stand in its way. */
  async #perform(directory: Directory, execution: Execution): Promise<void> {
    const { run, step } = execution
    const outcome = await this.#connections.use(run, async (waited) => {
      const read = async (): Promise<Tenant> => (waited ? this.directory.use(({ tenant }) => tenant) : directory.tenant)
      const tenant = await read().catch(() => undefined)
      const brake = tenant ? brakeOn(this.#state, tenant, execution) : 'The directory could not be read'
      return brake ? { error: `${brake}, so nothing was sent.` } : this.#outbound.perform(execution)
    })
    try {
      this.commit(directory, [{ caller: null, command: { type: 'executed', run, step, ...outcome } }])
    } catch (error) {
      // The step times out as unknown, which is the truth as far as the log can tell.
      this.report('outcome.lost', error)
    }
  }

  async #attempt(job: OutboxJob): Promise<void> {
    const done = await this.#outbound.run(job)
    await this.#upkeep(() => [{ caller: null, command: { type: 'finishJob', job, done } }]).catch((error: unknown) =>
      this.report('job.lost', error),
    )
  }
}
