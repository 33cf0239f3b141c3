import type { LogStatus } from '../api/audit'
import type { ExportTarget } from '../api/directory'
import type { Receipt } from '../api/receipts'
import { MINUTE, SECOND } from '../base/duration'
import { logError } from '../base/log'
import { messageOf } from '../base/problem'
import { sendLogs } from '../connectors/otlp'
import type { Network } from '../connectors/request'
import type { Secret } from '../connectors/secret'
import type { Meta } from './schema'

/** Receipts in a request. A collector may refuse a large one, so a failure halves the size, and it grows back slowly. */
const BATCH = { most: 500, growth: 20 }
const MAX_RETRY_DELAY = 5 * MINUTE

export type ExportProgress = Pick<LogStatus, 'exported' | 'export_error'>

/** One log, and the object that exports it. */
export interface ExportSource {
  readonly names: { readonly tenant: string; readonly log: string }
  readonly meta: Meta
  readonly network: Network
  /** Where the tenant exports to now, and how many receipts are ready to go. */
  look(): Promise<{ target: ExportTarget | undefined; size: number }>
  /** A stretch of receipts. The next starts where it ends. */
  read(first: number): Promise<Receipt[]>
  secret(name: string): Promise<Secret | undefined>
  wakeBy(at: number): void
}

/** The collector at `url` has the receipts before `next`, which lies in the stretch that starts at `first`. */
interface Cursor {
  readonly url: string
  readonly first: number
  readonly next: number
}

/** Sends a log's receipts in order, and moves its cursor only once they are taken. It never gives up, and nothing waits for it. */
export class Exporter {
  #running: Promise<void> | undefined
  #again = false
  #batchSize: number = BATCH.most
  #failure: { count: number; retryAt: number; cause: string; target: string | undefined } | undefined

  constructor(private readonly source: ExportSource) {}

  progress(target: ExportTarget | undefined): ExportProgress {
    return target ? { exported: this.#cursor(target).next, export_error: this.#failure?.cause } : {}
  }

  /** Never throws. Call it when there may be something to send, and from the alarm. */
  start(): Promise<void> {
    this.#again = true
    this.#running ??= this.#run()
    return this.#running
  }

  async #run(): Promise<void> {
    while (this.#again) {
      this.#again = false
      await this.#catchUp()
    }
    this.#running = undefined
  }

  async #catchUp(): Promise<void> {
    const { source } = this
    let tried: string | undefined
    try {
      for (;;) {
        const { target, size } = await source.look()
        tried = JSON.stringify(target)
        if (!target || this.#failure?.target !== tried) this.#failure = undefined
        if (!target || this.#cursor(target).next >= size) return
        if (this.#failure && this.#failure.retryAt > Date.now()) return source.wakeBy(this.#failure.retryAt)
        await this.#sendStretch(target)
      }
    } catch (error) {
      const count = (this.#failure?.count ?? 0) + 1
      const retryAt = Date.now() + Math.min(MAX_RETRY_DELAY, (SECOND / 4) * 2 ** count)
      this.#failure = { count, retryAt, cause: messageOf(error), target: tried }
      this.#batchSize = Math.ceil(this.#batchSize / 2)
      logError('export.failed', error, source.names)
      source.wakeBy(retryAt)
    }
  }

  async #sendStretch(target: ExportTarget): Promise<void> {
    const { source } = this
    const { url, first, next } = this.#cursor(target)
    const secret = target.secret === undefined ? undefined : await source.secret(target.secret)
    const unsent = (await source.read(first)).filter(({ seq }) => seq >= next)
    if (unsent.length === 0) throw new Error(`Receipt ${next} cannot be read.`)
    for (let sent = 0; sent < unsent.length; ) {
      const batch = unsent.slice(sent, sent + this.#batchSize)
      // In case the object dies meanwhile.
      source.wakeBy(Date.now() + MINUTE)
      await sendLogs(target, secret, batch, source.network)
      sent += batch.length
      source.meta.set('export', { url, first: sent < unsent.length ? first : next + sent, next: next + sent })
      this.#batchSize = Math.min(BATCH.most, this.#batchSize + BATCH.growth)
      this.#failure = undefined
    }
  }

  /** Another collector gets the log from its start. */
  #cursor({ url }: ExportTarget): Cursor {
    const stored = this.source.meta.get<Cursor>('export')
    return stored?.url === url ? stored : { url, first: 0, next: 0 }
  }
}
