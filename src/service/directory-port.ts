import type { ExportTarget } from '../api/directory'
import { Problem } from '../base/problem'
import { refuseIfRewound } from '../directory/log'
import { setPrincipalStatus } from '../directory/principals'
import { cachedPolicy, readPolicy } from '../directory/records/policy'
import { readGrants, readPrincipal } from '../directory/records/principal'
import { isUnused, markUsed, readEpoch, readTenant } from '../directory/records/tenant'
import { publicKeys } from '../directory/signing-keys'
import type { Tenant } from '../engine/directory'
import type { Platform } from '../platform'
import { GUARD } from '../receipts/format'
import type { DirectoryPort } from '../stream/port'
import type { Address } from '../stream/protocol'
import { currentToken, sendableSecret } from './credentials'
import { announcer, inboxOf, retrying } from './streams'

/** Serves one object from D1 and from its tenant's inbox. */
export function directoryPort(platform: Platform, { tenant: id, log }: Address): DirectoryPort {
  const { db } = platform
  let size = 0
  let target: ExportTarget | undefined

  async function tenant(): Promise<Tenant> {
    const record = await readTenant(db, id)
    if (!record) throw new Error(`D1 has no tenant ${id}`)
    const { epoch, stopped, policy, halt } = record
    size = record.size
    target = record.export
    if (!isUnused(record, log)) return { id, epoch, stopped, policy, halt }
    // Changes are announced to this object only from here on, so the tenant is read again.
    await markUsed(db, id, log)
    return tenant()
  }

  return {
    tenant,
    exportTarget: () => target,
    epoch: () => readEpoch(db, id),
    refuseIfRewound: () => refuseIfRewound(platform, { id, size }),
    cachedPolicy: (version) => cachedPolicy(id, version),
    policy: (version) => readPolicy(db, id, version),
    principal: (principal) => readPrincipal(db, id, principal),
    grants: (principal) => readGrants(db, id, principal),
    secret: (name) => sendableSecret(platform, id, name),
    token: (name, rejected) => currentToken(platform, id, name, rejected),
    listTasks: (topics, news) => retrying(async () => inboxOf(platform, id).list(id, log, topics, news)),
    publicKeys: () => publicKeys(platform),
    async suspend(suspect, detail) {
      const principal = { id: GUARD.principal, kind: GUARD.principal_kind }
      const guard = { platform, tenant: { id }, announce: announcer(platform), principal }
      await setPrincipalStatus(guard, suspect, 'suspended', detail).catch((error: unknown) => {
        // Revoked since, or the tenant's last admin: trying again would change nothing.
        if (!(error instanceof Problem) || error.code === 'unavailable') throw error
      })
    },
  }
}
