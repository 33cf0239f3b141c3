import type { NewSecret } from '../api/directory'
import { Cache, memoised } from '../base/cache'
import { SECOND } from '../base/duration'
import { refuseIfRewound } from '../directory/log'
import { cachedPolicy, readPolicy } from '../directory/records/policy'
import { readGrants, readPrincipal } from '../directory/records/principal'
import { isUnused, markUsed, readEpoch, readTenant } from '../directory/records/tenant'
import { readSecret } from '../directory/secrets'
import type { Directory, Tenant } from '../engine/directory'
import type { Log } from '../engine/ids'
import type { Platform } from '../platform'

/** How long a change can go unseen if the Worker that made it could not say so, and answered 503. */
const REREAD_AFTER = 30 * SECOND

/** Thrown through the engine when it reads something that is not in memory. */
class Unloaded extends Error {
  constructor(readonly load: () => Promise<unknown>) {
    super('not loaded')
  }
}

type Slot = { readonly value: unknown }

/** Under their tenant and epoch, so that all of an isolate's objects share one bound. Weighed in characters of JSON. */
const slots = new Cache<Slot>(2_000_000)

/** An object's view of its tenant in D1, never older than the last epoch that it has heard of. */
export class DirectoryCache {
  #tenant: Tenant | undefined
  #readAt = 0
  #heard = 0
  #reading: Promise<void> | undefined

  constructor(
    private readonly platform: Platform,
    private readonly id: string,
    private readonly log: Log,
  ) {}

  hear(epoch: number): void {
    this.#heard = Math.max(this.#heard, epoch)
  }

  /**
   * Runs `work`, which must be synchronous and change nothing until its last read. Where it needs something that is
   * not in memory, that is loaded and it starts again, so it sees one epoch from start to end.
   */
  async use<Result>(work: (directory: Directory) => Result): Promise<Result> {
    // Held here as well, so that what this work has loaded cannot be evicted before it runs again.
    const loaded = new Map<string, Slot>()
    for (;;) {
      try {
        return work(this.#view(loaded))
      } catch (error) {
        if (!(error instanceof Unloaded)) throw error
        await error.load()
      }
    }
  }

  secret(name: string): Promise<NewSecret | undefined> {
    return this.use((directory) => (directory as View).secret(name))
  }

  #view(loaded: Map<string, Slot>): View {
    const tenant = this.#tenant
    if (!tenant || tenant.epoch < this.#heard || Date.now() - this.#readAt > REREAD_AFTER)
      throw new Unloaded(() => this.#reread())
    const { platform, id } = this

    const lookUp = <Value>(name: string, read: () => Promise<Value>, shared = true): Value => {
      const key = `${id}/${tenant.epoch}/${name}`
      const slot = loaded.get(key) ?? slots.get(key)
      if (slot) return slot.value as Value
      throw new Unloaded(async () => {
        const value = await read()
        // A D1 that has just been restored would give a revoked right under this epoch.
        if ((await readEpoch(platform.db, id)) < tenant.epoch) {
          this.#readAt = 0
          return
        }
        loaded.set(key, { value })
        if (shared) slots.set(key, { value }, key.length + JSON.stringify(value ?? null).length)
      })
    }

    return {
      tenant,
      // Held by the view, which records an upstream's answer long after the shared cache may have let go.
      policy: memoised(
        (version) =>
          cachedPolicy(id, version) ?? lookUp(`policy/${version}`, () => readPolicy(platform.db, id, version), false),
      ),
      principal: memoised((name) => lookUp(`principal/${name}`, () => readPrincipal(platform.db, id, name))),
      grants: (principal) => lookUp(`grants/${principal}`, () => readGrants(platform.db, id, principal)),
      secret: (name) => lookUp(`secret/${name}`, () => readSecret(platform, id, name)),
    }
  }

  #reread(): Promise<void> {
    this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined
    })
    return this.#reading
  }

  async #read(): Promise<void> {
    const heard = this.#heard
    const record = await readTenant(this.platform.db, this.id)
    if (!record) throw new Error(`D1 has no tenant ${this.id}`)
    if (isUnused(record, this.log)) {
      // Changes are announced to this object only from here on, so the tenant is read again.
      await markUsed(this.platform.db, this.id, this.log)
      return this.#read()
    }
    const { id, epoch, stopped, policy, halt } = record
    // D1 is behind what was known before this read only if it has been restored. An object that slept knows nothing.
    if (!this.#tenant || epoch < Math.max(heard, this.#tenant.epoch)) await refuseIfRewound(this.platform, record)
    if (this.#heard === heard) this.#heard = epoch
    this.#tenant = { id, epoch, stopped, policy, halt }
    this.#readAt = Date.now()
  }
}

interface View extends Directory {
  secret(name: string): NewSecret | undefined
}
