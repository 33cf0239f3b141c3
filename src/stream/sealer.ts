import { type Sealed, seal } from '../log/writer'
import type { Host } from './host'

/** Seals the object's journal into R2, and notices when R2 is ahead of it. */
export class Sealer {
  #diverged: boolean
  #lastTurn: Promise<unknown> = Promise.resolve()

  constructor(private readonly host: Host) {
    this.#diverged = host.meta.get('diverged') ?? false
  }

  /** R2 holds receipts that this object does not: it was restored from a backup, and its ledger cannot be trusted. */
  get diverged(): boolean {
    return this.#diverged
  }

  set diverged(diverged: boolean) {
    const { meta, journal } = this.host
    this.#diverged = diverged
    meta.set('diverged', diverged)
    if (diverged)
      this.host.report('log.diverged', `R2 disagrees with this object from receipt ${journal.sealed.size} on`)
  }

  /** Run on waking, before anything is decided. */
  async checkAgainstArchive(): Promise<void> {
    const { archive, journal } = this.host
    // A write that was under way may have landed, so look past it.
    if (!this.diverged && (await archive.has(journal.sealingEnd ?? journal.sealed.size))) this.diverged = true
  }

  /** Everything that writes to the object's part of R2 takes turns here, so that no two writes race. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.#lastTurn.then(work)
    this.#lastTurn = turn.catch(() => {})
    return turn
  }

  /** Resolves once every receipt written so far is in R2. */
  seal(): Promise<void> {
    const { journal } = this.host
    const { size } = journal.head
    return this.inTurn(async () => {
      if (journal.sealed.size < size) await this.sealInThisTurn()
    })
  }

  async sealInThisTurn(): Promise<void> {
    if (!this.diverged && !(await seal(this.host, (segment) => this.confirm(segment)))) this.diverged = true
  }

  /** Takes a segment that R2 holds as the next sealed part of this log. */
  confirm(segment: Sealed): void {
    const { storage, state, retention, statistics, journal } = this.host
    state.fold()
    storage.transactionSync(() => {
      retention.schedule(segment.first, segment.deadlines)
      statistics.add(segment.receipts)
      journal.drop(segment)
    })
    if (this.host.port.exportTarget()) void this.host.exporter.start()
  }
}
