import { DurableObject } from 'cloudflare:workers'
import type { LogStatus, PayloadView, ReceiptFilter, Statistic } from '../api/audit'
import type { Page } from '../api/common'
import type { Receipt } from '../api/receipts'
import type { LogRecovery, Recovery } from '../api/recovery'
import { MINUTE } from '../base/duration'
import { logError } from '../base/log'
import type { Reply } from '../engine/decide'
import type { Caller } from '../engine/directory'
import { logName } from '../engine/ids'
import type { Paging } from '../engine/queries/paging'
import { fromLines } from '../log/archive'
import type { Env } from '../platform'
import { Gathering } from '../stream/gathering'
import { Host, hasApplied } from '../stream/host'
import type { Address, Envelope, LogPage, StreamApi } from '../stream/protocol'
import { isCreated, Meta, migrate } from '../stream/schema'
import { SEGMENT_SIZE } from '../stream/sealer'
import { serve } from '../stream/serve'
import { platformOf } from './platform'

/** One shard of one tenant's stream: its runs, its ledger and its log. */
export class StreamObject extends DurableObject<Env> implements StreamApi {
  readonly #gathering = new Gathering(this.ctx.storage)
  #host: Promise<Host> | undefined

  async call(text: string): Promise<string> {
    const envelope: Envelope = JSON.parse(text)
    return JSON.stringify(await this.#gathering.join(() => serve(this.#open(envelope), envelope)))
  }

  async announce(epoch: number, halt: number | null): Promise<void> {
    const { storage } = this.ctx
    const halts = halt !== null && isCreated(storage) && !hasApplied(new Meta(storage.sql), halt)
    // An object that is asleep, or fails to wake, reads the epoch when it does. Only a halt is worth waking it for.
    const host = await (halts ? this.#open() : this.#host?.catch(() => undefined))
    host?.directory.hear(epoch)
    if (halts) await host?.applyHalt()
  }

  async runReceipts(address: Address, run: string, paging: Paging): Promise<Page<Receipt>> {
    return (await this.#open(address)).reader.runReceipts(run, paging)
  }

  async runPayloads(address: Address, run: string, paging: Paging): Promise<Page<PayloadView>> {
    const { sealer, reader } = await this.#open(address)
    return sealer.isErasing(run) ? { items: [], cursor: null } : reader.runPayloads(run, paging)
  }

  async erasePayloads(address: Address): Promise<void> {
    await (await this.#open(address)).sealer.erase()
  }

  async receipts(address: Address, filter: ReceiptFilter, paging: Paging): Promise<LogPage | null> {
    const { sealer, reader } = await this.#open(address)
    return sealer.diverged ? { items: [], cursor: null, diverged: true } : reader.receipts(filter, paging)
  }

  async recover(address: Address, caller: Caller, request: Recovery): Promise<Reply<LogRecovery>> {
    return (await this.#open(address)).recoverer.answer(caller, request)
  }

  async status(address: Address): Promise<LogStatus & { head: string | null }> {
    const { journal, sealer } = await this.#open(address)
    const { size, hash } = journal.head
    return { log: logName(address.log), size, head: hash, sealed: journal.sealed.size, diverged: sealer.diverged }
  }

  async statistics(address: Address, since: number): Promise<Statistic[]> {
    const { journal, statistics } = await this.#open(address)
    const unsealed = journal.rows(0, SEGMENT_SIZE).rows.flatMap(({ receipts }) => fromLines<Receipt>(receipts))
    return statistics.read(since, unsealed)
  }

  override async alarm(): Promise<void> {
    try {
      await (await this.#open()).alarm()
    } catch (error) {
      logError('wake.failed', error)
      await this.ctx.storage.setAlarm(Date.now() + MINUTE / 4)
    }
  }

  /** Callers share one waking. If it fails, the next call tries again. */
  #open(address?: Address): Promise<Host> {
    this.#host ??= this.#wake(address).catch((error: unknown) => {
      this.#host = undefined
      throw error
    })
    return this.#host
  }

  async #wake(given: Address | undefined): Promise<Host> {
    const { storage } = this.ctx
    const meta = migrate(storage)
    // Stored, because an alarm does not say whose it is.
    if (given && !meta.get('address')) meta.set('address', { tenant: given.tenant, log: given.log })
    const address = meta.get<Address>('address')
    if (!address) throw new Error('this object has no address')
    const host = new Host(storage, await platformOf(this.env), address, meta)
    await host.wake()
    return host
  }
}
