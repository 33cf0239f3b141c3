import { DurableObject } from 'cloudflare:workers'
import type { TaskKind } from '../api/runs'
import { refuseIfSeenRewound } from '../directory/log'
import { readTenant } from '../directory/records/tenant'
import { type Log, logName } from '../engine/ids'
import { topicsOf } from '../engine/tasks'
import type { Env } from '../platform'
import { REREAD_AFTER } from '../stream/directory-cache'
import type { Exporter, ExportProgress } from '../stream/exporter'
import { isCreated, Meta } from '../stream/schema'
import { directoryExporter } from './directory-export'
import { platformOf } from './platform'
import { send } from './run-sockets'
import { acceptSocket, attachmentIn } from './sockets'

/** A socket's attachment. */
export interface InboxListener {
  readonly tenant: string
  /** The epoch that it was authenticated under, and until when that holds. */
  readonly epoch: number
  readonly expiresAt: number
  readonly principal: string
  readonly roles: readonly string[]
  readonly kind: TaskKind | undefined
  readonly stream: string | undefined
}

export interface InboxIndex {
  readonly epoch: number
  /** By log: whether it may have a task under the topics asked for. A log that is absent has never said. */
  readonly logs: Readonly<Record<string, boolean>>
}

/**
 * One tenant's index of which logs have tasks for whom, so that an inbox asks only those, and the sockets of those who
 * wait for a task. It holds topics and no task, and the logs can tell it everything again.
 */
export class InboxObject extends DurableObject<Env> {
  #topics: Map<string, readonly string[]> | undefined
  #epoch = -1
  #readAt = 0
  #exporter: Exporter | undefined

  /** Null if the directory is behind its archive, and so cannot say who anyone is. */
  async find(tenant: string, topics: readonly string[]): Promise<InboxIndex | null> {
    if (!(await this.#catchUp(tenant))) return null
    const logs = Array.from(this.#listed, ([log, listed]) => [log, overlap(listed, topics)])
    return { epoch: this.#epoch, logs: Object.fromEntries(logs) }
  }

  async list(tenant: string, log: Log, topics: readonly string[], news: readonly string[]): Promise<void> {
    const name = logName(log)
    if (this.#listed.get(name)?.join() !== topics.join()) this.ctx.storage.kv.put(name, topics)
    this.#listed.set(name, topics)
    if (news.length === 0 || this.ctx.getWebSockets().length === 0) return
    await this.#catchUp(tenant)
    for (const [socket, { principal: id, roles, kind, stream = log.stream }] of this.#listeners())
      if (stream === log.stream && overlap(topicsOf({ id, roles }, kind), news)) send(socket, { log: name })
  }

  announce(epoch: number): void {
    this.#epoch = Math.max(this.#epoch, epoch)
    this.#listeners()
  }

  /** Starts sending what the directory's log has gained, and says how far that has got. */
  async exportDirectory(tenant: string): Promise<ExportProgress> {
    const { storage } = this.ctx
    const platform = await platformOf(this.env)
    const target = (await readTenant(platform.db, tenant))?.export
    if (!target) return {}
    if (!isCreated(storage)) {
      const meta = new Meta(storage.sql)
      meta.create()
      // An alarm does not say whose it is.
      meta.set('tenant', tenant)
    }
    this.#exporter ??= directoryExporter(platform, storage, tenant)
    void this.#exporter.start()
    return this.#exporter.progress(target)
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx
    const tenant = isCreated(storage) && new Meta(storage.sql).get<string>('tenant')
    if (tenant) await this.exportDirectory(tenant)
  }

  async destroy(tenant: string): Promise<void> {
    // A last attempt, so that the collector hears of the deletion too.
    await this.exportDirectory(tenant)
    await this.#exporter?.start()
    for (const socket of this.ctx.getWebSockets()) socket.close(1008, 'The tenant has been deleted.')
    this.#topics = undefined
    await this.ctx.storage.deleteAll()
  }

  override async fetch(request: Request): Promise<Response> {
    const listener = attachmentIn<InboxListener>(request)
    await this.#catchUp(listener.tenant)
    const response = acceptSocket(this.ctx, listener)
    // The tenant may have changed since the Worker read it.
    this.#listeners()
    return response
  }

  override webSocketMessage(socket: WebSocket): void {
    socket.close(1003, 'This socket takes no messages.')
  }

  override webSocketClose(): void {}

  get #listed(): Map<string, readonly string[]> {
    this.#topics ??= new Map(this.ctx.storage.kv.list<readonly string[]>())
    return this.#topics
  }

  /** The sockets that are still good. The others are closed, and their clients authenticate again. */
  #listeners(): [WebSocket, InboxListener][] {
    return this.ctx.getWebSockets().flatMap((socket): [WebSocket, InboxListener][] => {
      const listener: InboxListener = socket.deserializeAttachment()
      if (listener.epoch >= this.#epoch && listener.expiresAt > Date.now()) return [[socket, listener]]
      socket.close(1012, 'Connect again.')
      return []
    })
  }

  /** As a stream's object does, it hears of each change, and reads D1 on waking and now and then in use. */
  async #catchUp(id: string): Promise<boolean> {
    if (Date.now() - this.#readAt <= REREAD_AFTER) return true
    const heard = this.#epoch
    const platform = await platformOf(this.env)
    const tenant = await readTenant(platform.db, id)
    if (!tenant) return false
    // Only a restore takes an epoch back.
    if (heard < 0 || tenant.epoch < heard) {
      const rewound = await refuseIfSeenRewound(platform, tenant).then(
        () => false,
        () => true,
      )
      if (rewound) return false
    }
    this.#epoch = this.#epoch === heard ? tenant.epoch : Math.max(this.#epoch, tenant.epoch)
    this.#readAt = Date.now()
    return true
  }
}

const overlap = (some: readonly string[], others: readonly string[]): boolean =>
  some.some((topic) => others.includes(topic))
