import { SECOND } from '../base/duration'
import { logError } from '../base/log'
import type { Tenant } from '../engine/directory'
import { logName } from '../engine/ids'
import { ENDED_AT_ONCE } from '../engine/queries/stream'
import { dueCalls, interruptedCalls, nextDue, supersededCalls } from '../engine/upkeep'
import { Archive } from '../log/archive'
import type { Platform } from '../platform'
import { DirectoryCache } from './directory-cache'
import { Executor } from './executor'
import { Outbox } from './outbox'
import { Pipeline } from './pipeline'
import type { DirectoryPort } from './port'
import type { Address } from './protocol'
import { Retention } from './retention'
import type { Meta } from './schema'
import { Sealer } from './sealer'
import { SqlJournal } from './sql-journal'
import { SqlState } from './sql-state'
import { Statistics } from './statistics'
import { Waiters } from './waiters'

/** Receipts gather this long before they go to R2, where each object costs as much as several rows. */
const SEAL_DELAY = 2 * SECOND
const MAX_RETRY_DELAY = 60 * SECOND

/** Whether every run that the activation at this epoch retired has been ended. */
export const hasApplied = (meta: Meta, halt: number): boolean => meta.get('halt') === halt

/** The parts of an object that is awake, and the alarm that drives them when nobody is calling. */
export class Host {
  readonly pipeline = new Pipeline(this)
  readonly executor = new Executor(this)
  readonly outbox = new Outbox(this)
  readonly retention = new Retention(this)
  readonly waiters = new Waiters()
  readonly directory: DirectoryCache
  readonly archive: Archive
  readonly journal: SqlJournal
  readonly state: SqlState
  readonly statistics: Statistics
  readonly sealer: Sealer
  #alarmAt = Infinity
  #failedAlarms = 0

  constructor(
    readonly storage: DurableObjectStorage,
    readonly meta: Meta,
    readonly address: Address,
    readonly platform: Pick<Platform, 'bucket' | 'signer' | 'network' | 'maxUnsealedBytes'>,
    readonly port: DirectoryPort,
  ) {
    this.directory = new DirectoryCache(port)
    this.archive = new Archive(platform.bucket, address.tenant, logName(address.log))
    this.journal = new SqlJournal(storage.sql, meta)
    this.state = new SqlState(storage, meta, this.journal)
    this.statistics = new Statistics(storage.sql, address.log.stream)
    this.sealer = new Sealer(this)
  }

  /** Must finish before anything else is decided. */
  async wake(): Promise<void> {
    await this.sealer.checkAgainstArchive()
    if (this.sealer.diverged) return
    await this.pipeline.submit(() => interruptedCalls(this.state, Date.now()))
    this.wakeBy(this.#nextDue())
  }

  /** After a write. The alarm seals it, and works out the next deadline, so that no decision has to. */
  wakeSoon(): void {
    this.wakeBy(Date.now() + SEAL_DELAY)
  }

  /** Ends some of the runs that an activation has retired. The alarm ends the rest, and so does any call on one. */
  async applyHalt(): Promise<void> {
    if (this.sealer.diverged) return
    const isDue = ({ halt }: Tenant): boolean => halt !== null && !hasApplied(this.meta, halt.epoch)
    const { tenant, replies } = await this.pipeline.submit((current) =>
      isDue(current) ? supersededCalls(this.state, current) : [],
    )
    if (replies.length >= ENDED_AT_ONCE) this.wakeBy(Date.now())
    else if (isDue(tenant)) this.meta.set('halt', tenant.halt?.epoch)
  }

  /** Never throws: the runtime gives an alarm up after six retries, and R2 can be down for longer than that. */
  async alarm(): Promise<void> {
    this.#alarmAt = Infinity
    if (this.sealer.diverged) return
    const now = Date.now()
    const timers = this.pipeline.submit(() => dueCalls(this.state, now, ENDED_AT_ONCE)).then(() => this.applyHalt())
    const sealing = timers.catch(() => {}).then(() => this.sealer.seal())
    const outcomes = await Promise.allSettled([timers, sealing, this.retention.purge(now)])
    void this.outbox.start()
    const failure = outcomes.find((outcome) => outcome.status === 'rejected')
    if (failure) this.report('alarm.failed', failure.reason)
    this.#failedAlarms = failure ? this.#failedAlarms + 1 : 0
    const pause = Math.min(MAX_RETRY_DELAY, failure ? SECOND * 2 ** this.#failedAlarms : this.outbox.busy ? SECOND : 0)
    this.wakeBy(Math.max(Date.now() + pause, this.#nextDue()))
  }

  report(event: string, error: unknown, detail: Record<string, string | number> = {}): void {
    logError(event, error, { ...this.archive.names, ...detail })
  }

  #nextDue(): number {
    const sealAt = this.journal.head.size > this.journal.sealed.size ? Date.now() + SEAL_DELAY : Infinity
    return Math.min(sealAt, nextDue(this.state), this.retention.nextDue())
  }

  wakeBy(at: number): void {
    if (at >= this.#alarmAt) return
    this.#alarmAt = at
    void this.storage.setAlarm(Math.max(at, Date.now()))
  }
}
