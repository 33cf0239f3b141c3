import { Cache } from '../base/cache'
import { SECOND } from '../base/duration'
import type { Secret } from '../connectors/secret'
import { type Directory, type Lookup, NOT_LOADED, type Tenant } from '../engine/directory'
import type { DirectoryPort } from './port'

/** How long a change can go unseen if the Worker that made it could not say so, and answered 503. */
export const REREAD_AFTER = 30 * SECOND

type Wanted = Lookup | { readonly kind: 'secret'; readonly id: string }
type Found<Kind extends Wanted['kind']> = Awaited<ReturnType<DirectoryPort[Kind]>> | typeof NOT_LOADED
type Slot = { readonly value: unknown }

/** Under their tenant and epoch, so that all of an isolate's objects share one bound. Weighed in characters of JSON. */
const shared = new Cache<Slot>(2_000_000)

/** One epoch of the directory. It keeps what it has given out, whatever the shared cache evicts. */
export class Snapshot implements Directory {
  readonly #kept = new Map<string, Slot>()

  constructor(
    readonly tenant: Tenant,
    private readonly port: DirectoryPort,
  ) {}

  policy(version: number): Found<'policy'> {
    const value = this.port.cachedPolicy(version)
    if (value) this.#kept.set(this.#key('policy', version), { value })
    return this.find('policy', version)
  }

  principal(id: string): Found<'principal'> {
    return this.find('principal', id)
  }

  grants(principal: string): Found<'grants'> {
    return this.find('grants', principal)
  }

  find<Kind extends Wanted['kind']>(kind: Kind, id: Wanted['id']): Found<Kind> {
    const key = this.#key(kind, id)
    const slot = this.#kept.get(key) ?? shared.get(key)
    if (slot) this.#kept.set(key, slot)
    return slot ? (slot.value as Found<Kind>) : NOT_LOADED
  }

  /** False if the directory has been restored to before this epoch, and so could give back a revoked right. */
  async load(wanted: Wanted): Promise<boolean> {
    const { kind, id } = wanted
    if (this.find(kind, id) !== NOT_LOADED) return true
    const value = await (wanted.kind === 'policy' ? this.port.policy(wanted.id) : this.port[wanted.kind](wanted.id))
    if ((await this.port.epoch()) < this.tenant.epoch) return false
    const key = this.#key(kind, id)
    this.#kept.set(key, { value })
    if (kind !== 'policy') shared.set(key, { value }, key.length + JSON.stringify(value ?? null).length)
    return true
  }

  #key(kind: string, id: Wanted['id']): string {
    return `${this.tenant.id}/${this.tenant.epoch}/${kind}/${id}`
  }
}

/** The pipeline's load step: the directory as of the last epoch that the object has heard of, or later. */
export class DirectoryCache {
  #tenant: Tenant | undefined
  #readAt = 0
  #heard = 0
  #reading: Promise<void> | undefined

  constructor(private readonly port: DirectoryPort) {}

  hear(epoch: number): void {
    this.#heard = Math.max(this.#heard, epoch)
  }

  /** Runs `work` on a current snapshot. While it answers with what is missing, loads that and runs it again. */
  async use<Result extends object>(
    work: (snapshot: Snapshot) => Result | { readonly missing: readonly Wanted[] },
  ): Promise<Result> {
    for (let snapshot: Snapshot | undefined; ; ) {
      const tenant = this.#tenant
      if (!tenant || tenant.epoch < this.#heard || Date.now() - this.#readAt > REREAD_AFTER) {
        await this.#reread()
        continue
      }
      if (snapshot?.tenant !== tenant) snapshot = new Snapshot(tenant, this.port)
      const result = work(snapshot)
      if (!('missing' in result)) return result
      for (const wanted of result.missing) if (!(await snapshot.load(wanted))) this.#readAt = 0
    }
  }

  async secret(id: string): Promise<Secret | undefined> {
    const { secret } = await this.use<{ secret: Secret | undefined }>((snapshot) => {
      const secret = snapshot.find('secret', id)
      return secret === NOT_LOADED ? { missing: [{ kind: 'secret', id }] } : { secret }
    })
    return secret
  }

  #reread(): Promise<void> {
    this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined
    })
    return this.#reading
  }

  async #read(): Promise<void> {
    const heard = this.#heard
    const tenant = await this.port.tenant()
    // Only a restore takes an epoch back. An object that has just woken has none to compare with, so it always checks.
    if (!this.#tenant || tenant.epoch < Math.max(heard, this.#tenant.epoch)) await this.port.refuseIfRewound()
    if (this.#heard === heard) this.#heard = tenant.epoch
    this.#tenant = tenant
    this.#readAt = Date.now()
  }
}
