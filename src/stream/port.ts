import type { ExportTarget } from '../api/directory'
import type { PublicKey } from '../api/receipts'
import type { JsonObject } from '../base/json'
import type { Secret } from '../connectors/secret'
import type { Grant, Principal, Tenant } from '../engine/directory'
import type { Policy } from '../policy/compile'

/** All that an object knows of its tenant's directory. The service supplies it. */
export interface DirectoryPort {
  /** Every change after the one that this returns is announced to the object. */
  tenant(): Promise<Tenant>
  epoch(): Promise<number>
  /** As `tenant` last read it. */
  exportTarget(): ExportTarget | undefined
  /** Throws if the directory's archive shows changes that the directory has lost, as `tenant` last read it. */
  refuseIfRewound(): Promise<void>
  /** A policy that the isolate has compiled already. */
  cachedPolicy(version: number): Policy | undefined
  policy(version: number): Promise<Policy | undefined>
  principal(id: string): Promise<Principal | undefined>
  grants(principal: string): Promise<Grant[]>
  /** An OAuth secret comes without its token, which no epoch covers. */
  secret(name: string): Promise<Secret | undefined>
  /** An OAuth secret with a current token, other than `rejected`. Throws a `Problem` if its provider gives none. */
  token(name: string, rejected?: string): Promise<Secret | undefined>
  /** Tells the tenant's inbox under which topics this log has tasks, and under which it has new ones. */
  listTasks(topics: readonly string[], news: readonly string[]): Promise<void>
  publicKeys(): Promise<PublicKey[]>
  /** Throws only if trying again could help. */
  suspend(principal: string, detail: JsonObject): Promise<void>
}
