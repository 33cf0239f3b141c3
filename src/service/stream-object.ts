import { DurableObject } from 'cloudflare:workers'
import type { LogStatus, PayloadView, ReceiptFilter, Statistic } from '../api/audit'
import type { Page } from '../api/common'
import type { Receipt } from '../api/receipts'
import type { LogRecovery, Recovery } from '../api/recovery'
import { MINUTE } from '../base/duration'
import { logError } from '../base/log'
import { Problem, type ProblemData } from '../base/problem'
import { readTenant } from '../directory/records/tenant'
import type { Reply } from '../engine/decide'
import type { Caller } from '../engine/directory'
import { logName } from '../engine/ids'
import type { Paging } from '../engine/queries/paging'
import { receiptsOf } from '../log/journal'
import { readReceipts, readRunPayloads, readRunReceipts } from '../log/reader'
import type { Env } from '../platform'
import { Host, hasApplied } from '../stream/host'
import type { Address, Envelope, LogPage, StreamApi } from '../stream/protocol'
import { recover } from '../stream/recovery'
import { isCreated, Meta, migrate } from '../stream/schema'
import { serve } from '../stream/serve'
import { SEGMENT_SIZE } from '../stream/sql-journal'
import { directoryPort } from './directory-port'
import { platformOf } from './platform'
import { type RunCaller, RunSockets } from './run-sockets'
import { acceptSocket, attachmentIn } from './sockets'

/** A thrown problem would reach the Worker as a plain error, so it goes as data. */
function refusal(error: unknown): { problem: ProblemData } {
  if (error instanceof Problem) return { problem: error.data }
  throw error
}

/** One shard of one tenant's stream: its runs, its ledger and its log. This class wakes it, and joins it to D1. */
export class StreamObject extends DurableObject<Env> implements StreamApi {
  #host: Promise<Host> | undefined
  readonly #sockets = new RunSockets(this.ctx, async () => ({
    host: await this.#open(),
    platform: await platformOf(this.env),
  }))

  override fetch(request: Request): Promise<Response> {
    const caller = attachmentIn<RunCaller>(request)
    return Promise.resolve(acceptSocket(this.ctx, caller, caller.run))
  }

  override webSocketMessage(socket: WebSocket, data: string | ArrayBuffer): Promise<void> {
    return this.#sockets.receive(socket, data)
  }

  override webSocketClose(): void {}

  async call(text: string): Promise<string> {
    const envelope: Envelope = JSON.parse(text)
    const answer = await this.#open(envelope)
      .then((host) => serve(host, envelope))
      .catch((error: unknown) => ({ replies: envelope.calls.map(() => refusal(error)) }))
    return JSON.stringify(answer)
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
    return readRunReceipts(await this.#open(address), run, paging)
  }

  async runPayloads(address: Address, run: string, paging: Paging): Promise<Page<PayloadView>> {
    const host = await this.#open(address)
    return host.retention.isErasing(run) ? { items: [], cursor: null } : readRunPayloads(host, run, paging)
  }

  async erasePayloads(address: Address): Promise<void> {
    await (await this.#open(address)).retention.erase()
  }

  async receipts(address: Address, filter: ReceiptFilter, paging: Paging): Promise<LogPage | null> {
    const host = await this.#open(address)
    return host.sealer.diverged ? { items: [], cursor: null, diverged: true } : readReceipts(host, filter, paging)
  }

  async recover(address: Address, caller: Caller, request: Recovery): Promise<Reply<LogRecovery>> {
    return recover(await this.#open(address), caller, request).then((value) => ({ value }), refusal)
  }

  async status(address: Address): Promise<LogStatus & { head: string | null }> {
    const { journal, sealer, exporter, directory, port } = await this.#open(address)
    // The status of a log must not depend on D1.
    await directory.use(() => ({})).catch(() => {})
    const target = port.exportTarget()
    if (target) void exporter.start()
    const { size, hash } = journal.head
    return {
      log: logName(address.log),
      size,
      head: hash,
      sealed: journal.sealed.size,
      diverged: sealer.diverged,
      ...exporter.progress(target),
    }
  }

  async destroy(address: Address): Promise<void> {
    if (!isCreated(this.ctx.storage)) return
    const { sealer } = await this.#open(address)
    await sealer.inTurn(async () => {
      await sealer.sealInThisTurn()
      for (const socket of this.ctx.getWebSockets()) socket.close(1008, 'The tenant has been deleted.')
      this.#host = undefined
      await this.ctx.storage.deleteAll()
    })
  }

  async statistics(address: Address, since: number): Promise<Statistic[]> {
    const { journal, statistics } = await this.#open(address)
    return statistics.read(since, receiptsOf(journal.read(0, SEGMENT_SIZE).rows))
  }

  override async alarm(): Promise<void> {
    if (!isCreated(this.ctx.storage)) return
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
    const platform = await platformOf(this.env)
    // A Worker that has cached a credential can still call, and must not bring the object back.
    if (!isCreated(storage) && (!given || (await readTenant(platform.db, given.tenant))?.deleted))
      throw new Problem('unauthenticated', 'This tenant has been deleted.')
    const meta = migrate(storage)
    // Stored, because an alarm does not say whose it is.
    if (given && !meta.get('address')) meta.set('address', { tenant: given.tenant, log: given.log })
    const address = meta.get<Address>('address')
    if (!address) throw new Error('this object has no address')
    const port = directoryPort(platform, address)
    const host: Host = new Host(storage, meta, address, platform, port, (receipts) =>
      this.#sockets.hear(host, receipts),
    )
    await host.wake()
    return host
  }
}
