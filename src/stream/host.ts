import type { UnsignedReceipt } from '../api/receipts'
import { SECOND } from '../base/duration'
import { logError } from '../base/log'
import type { Tenant } from '../engine/directory'
import { logName } from '../engine/ids'
import { ENDED_AT_ONCE } from '../engine/queries/stream'
import { allTopics } from '../engine/tasks'
import { dueCalls, interruptedCalls, nextDue, supersededCalls } from '../engine/upkeep'
import { Archive } from '../log/archive'
import type { Platform } from '../platform'
import { DirectoryCache } from './directory-cache'
import { Executor } from './executor'
import { Exporter } from './exporter'
import { Listing } from './listing'
import { Outbox } from './outbox'
import { Pipeline } from './pipeline'
import type { DirectoryPort } from './port'
import { type Address, unwrap } from './protocol'
import { Retention } from './retention'
import { retireRuns } from './retirement'
import type { Meta } from './schema'
import { Sealer } from './sealer'
import { SEGMENT_SIZE, SqlJournal } from './sql-journal'
import { SqlState } from './sql-state'
import { Statistics } from './statistics'
import { Waiters } from './waiters'

/** A full segment waits this long, so that sealing it does not hold up a burst of calls. */
const BURST = 2 * SECOND
const MAX_RETRY_DELAY = 60 * SECOND

/** Whether every run that the activation at this epoch retired has been ended. */
export const hasApplied = (meta: Meta, halt: number): boolean => meta.get('halt') === halt

/** The parts of an object that is awake, and the alarm that drives them when nobody is calling. */
export class Host {
  readonly pipeline = new Pipeline(this)
  readonly executor = new Executor(this)
  readonly outbox = new Outbox(this)
  readonly retention = new Retention(this)
  readonly listing = new Listing(this)
  readonly waiters = new Waiters()
  readonly directory: DirectoryCache
  readonly archive: Archive
  readonly journal: SqlJournal
  readonly state: SqlState
  readonly statistics: Statistics
  readonly sealer: Sealer
  readonly exporter: Exporter
  #alarmAt = Infinity
  #failedAlarms = 0

  constructor(
    readonly storage: DurableObjectStorage,
    readonly meta: Meta,
    readonly address: Address,
    readonly platform: Pick<Platform, 'bucket' | 'signer' | 'tagKey' | 'network' | 'maxUnsealedBytes' | 'sealDelay'>,
    readonly port: DirectoryPort,
    /** Hears of each commit's receipts. */
    readonly onReceipts: (receipts: readonly UnsignedReceipt[]) => void,
  ) {
    this.directory = new DirectoryCache(port)
    this.archive = new Archive(platform.bucket, address.tenant, logName(address.log))
    this.journal = new SqlJournal(storage.sql, meta)
    this.state = new SqlState(storage, meta, this.journal)
    this.statistics = new Statistics(storage.sql, address.log.stream)
    this.sealer = new Sealer(this)
    this.exporter = new Exporter({
      names: this.archive.names,
      meta,
      network: platform.network,
      look: () => this.directory.use(() => ({ target: port.exportTarget(), size: this.journal.sealed.size })),
      read: (first) => this.archive.receipts(first),
      secret: async (name) => {
        const secret = await this.directory.secret(name)
        return secret?.kind === 'oauth' ? port.token(name) : secret
      },
      wakeBy: (at) => this.wakeBy(at),
    })
  }

  /** Must finish before anything else is decided. */
  async wake(): Promise<void> {
    // An alarm that is still ahead stays, or an object that is woken often would never seal.
    const alarm = (await this.storage.getAlarm()) ?? 0
    if (alarm > Date.now()) this.#alarmAt = alarm
    await this.sealer.checkAgainstArchive()
    await this.#backfill()
    if (this.sealer.diverged) return
    await this.pipeline.submit(() => interruptedCalls(this.state, Date.now()))
    // The inbox asks every log that it has not heard from.
    if (this.journal.head.size === 0) await this.listing.prune()
    // The object may have died between storing a task and listing it.
    else if (this.journal.backlog > 0 && allTopics(this.state).size > 0) void this.listing.prune()
    this.wakeBy(this.#nextDue())
  }

  /** After a write, which the alarm then seals. */
  wakeSoon(): void {
    this.wakeBy(this.#sealAt())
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
    const outcomes = await Promise.allSettled([
      timers,
      sealing,
      this.retention.purge(now),
      retireRuns(this, now),
      this.#backfill(),
    ])
    await this.listing.prune()
    void this.outbox.start()
    void this.exporter.start()
    const failure = outcomes.find((outcome) => outcome.status === 'rejected')
    if (failure) this.report('alarm.failed', failure.reason)
    this.#failedAlarms = failure ? this.#failedAlarms + 1 : 0
    const pause = Math.min(MAX_RETRY_DELAY, failure ? SECOND * 2 ** this.#failedAlarms : this.outbox.busy ? SECOND : 0)
    this.wakeBy(Math.max(Date.now() + pause, this.#nextDue()))
  }

  report(event: string, error: unknown, detail: Record<string, string | number> = {}): void {
    logError(event, error, { ...this.archive.names, ...detail })
  }

  async #backfill(): Promise<void> {
    const after = this.meta.get<string | null>('backfill')
    if (typeof after !== 'string') return
    await this.pipeline.submit([{ caller: null, command: { type: 'backfill', after } }], {
      alongside: ({ replies }) => this.meta.set('backfill', unwrap(replies[0])),
    })
  }

  #sealAt(): number {
    const { backlog } = this.journal
    const { sealDelay } = this.platform
    return backlog === 0 ? Infinity : Date.now() + (backlog < SEGMENT_SIZE ? sealDelay : Math.min(sealDelay, BURST))
  }

  #nextDue(): number {
    if (this.meta.get('backfill')) return 0
    return Math.min(this.#sealAt(), nextDue(this.state), this.retention.nextDue())
  }

  wakeBy(at: number): void {
    if (at >= this.#alarmAt) return
    this.#alarmAt = at
    void this.storage.setAlarm(Math.max(at, Date.now()))
  }
}
