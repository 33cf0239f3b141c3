import type { ExportTarget, Lifting, TenantView } from '../api/directory'
import type { JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import { urlProblem } from '../base/url-guard'
import { RESERVED_HEADER } from '../policy/format'
import { latestStop, requireSameBrake } from './brakes'
import { type Author, commit, type SignedIn } from './change'
import { mintKey } from './keys'
import { insertPrincipal } from './principals'
import { readPrincipal } from './records/principal'
import type { TenantRecord } from './records/tenant'
import { commitOrHold, isOnlyAdmin } from './second-admin'
import { readSecret } from './secrets'

export const viewTenant = ({
  id,
  epoch,
  stopped,
  policyHash,
  secondHuman,
  placements,
  export: target,
}: TenantRecord): TenantView => ({
  id,
  epoch,
  stopped,
  policy: policyHash,
  second_human: secondHuman,
  export: target ?? null,
  streams: placements.map(({ stream }) => stream),
})

interface FoundingAdmin {
  /** For the reply, which is the only place that the key appears. */
  readonly admin: { id: string; key: string }
  /** For the receipt. */
  readonly detail: JsonObject
  readonly statements: D1PreparedStatement[]
}

/** An admin whom no other admin appoints: a tenant's first, or its first after a recovery. */
export function foundingAdmin(db: D1Database, tenant: string, id: string, now: number): FoundingAdmin {
  const principal = { id, kind: 'human' as const, roles: ['admin'], attributes: {} }
  const { view, statement } = mintKey(db, tenant, id, { environment: null, expiresAt: null }, now)
  return {
    admin: { id, key: view.key },
    detail: { admin: principal, key: view.id },
    statements: [insertPrincipal(db, tenant, principal, now), statement],
  }
}

export function createTenant(author: Author): Promise<{ id: string; admin: FoundingAdmin['admin'] }> {
  const { db } = author.platform
  return commit(author, async ({ id, epoch }, now) => {
    if (epoch >= 0) throw new Problem('already-exists', `There is already a tenant ${id}.`)
    const { admin, detail, statements } = foundingAdmin(db, id, 'admin', now)
    return { change: { type: 'tenant.created', subject: id, detail, statements }, reply: { id, admin } }
  })
}

/** For a tenant that has lost its last admin's key. */
export function appointAdmin(author: Author, id: string): Promise<FoundingAdmin['admin']> {
  const { db } = author.platform
  return commit(author, async (tenant, now) => {
    if (await readPrincipal(db, tenant.id, id))
      throw new Problem('already-exists', `There is already a principal ${id}.`)
    const { admin, detail, statements } = foundingAdmin(db, tenant.id, id, now)
    return {
      change: { type: 'principal.created', subject: id, detail, statements, state: { soleAdmin: false } },
      reply: admin,
    }
  })
}

export async function setExport(session: SignedIn, target: ExportTarget | null): Promise<void> {
  const { platform } = session
  const unsafe = target && urlProblem(target.url, platform.network.allowLoopback)
  if (unsafe) throw new Problem('invalid', `export.url: ${unsafe}`)
  if (target?.header && (!target.secret || RESERVED_HEADER.test(target.header)))
    throw new Problem('invalid', 'export.header: it needs a `secret`, and must not be one that frames the request.')
  await commit(session, async ({ id }) => {
    const origin = target && new URL(target.url).origin
    if (target?.secret && (await readSecret(platform, id, target.secret))?.origin !== origin)
      throw new Problem('invalid', `export.secret: store a secret ${target.secret} for the origin ${origin} first.`)
    const detail = { url: target?.url ?? null, secret: target?.secret ?? null }
    return {
      change: { type: 'export.updated', subject: id, detail, state: { export: target ?? undefined } },
      reply: null,
    }
  })
}

export async function requireSecondHuman(session: SignedIn, secondHuman: boolean): Promise<void> {
  const terms = { second_human: secondHuman }
  await commitOrHold(session, { type: 'tenant.updated', terms }, async ({ id, secondHuman: current }) => {
    const state = { secondHuman, soleAdmin: await isOnlyAdmin(session) }
    const change = { type: 'tenant.updated', subject: id, detail: terms, state } as const
    return { change: current === secondHuman ? undefined : change, reply: null, empowers: !secondHuman }
  })
}

/** The one switch. While stopped, nothing opens, is allowed, approved, claimed or completed. */
export async function setStopped(session: Author, stopped: boolean, { comment = '', seq }: Lifting): Promise<void> {
  await commit(session, async ({ id, stopped: current }) => {
    if (current && !stopped) requireSameBrake({ seq }, await latestStop(session))
    const change = {
      type: stopped ? 'tenant.stopped' : 'tenant.started',
      subject: id,
      detail: { comment },
      state: { stopped },
    } as const
    return { change: current === stopped ? undefined : change, reply: null }
  })
}
