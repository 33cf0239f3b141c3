import type { TenantView } from '../api/directory'
import { Problem } from '../base/problem'
import { type Author, commit, type Session } from './change'
import { mintKey } from './keys'
import { insertPrincipal } from './principals'
import type { TenantRecord } from './records'

export const viewTenant = ({ id, epoch, stopped, policyHash, secondHuman, placements }: TenantRecord): TenantView => ({
  id,
  epoch,
  stopped,
  policy: policyHash,
  second_human: secondHuman,
  streams: placements.map(({ stream }) => stream),
})

export function createTenant(author: Author): Promise<{ id: string; admin: { id: string; key: string } }> {
  const { db } = author.platform
  return commit(author, async ({ id, epoch }, now) => {
    if (epoch >= 0) throw new Problem('already-exists', `There is already a tenant ${id}.`)
    const admin = { id: 'admin', kind: 'human' as const, roles: ['admin'], attributes: {} }
    const { view, statement } = mintKey(db, id, admin.id, { environment: null, expiresAt: null }, now)
    return {
      change: {
        type: 'tenant.created',
        subject: id,
        detail: { admin, key: view.id },
        statements: [insertPrincipal(db, id, admin, now), statement],
      },
      reply: { id, admin: { id: admin.id, key: view.key } },
    }
  })
}

export async function requireSecondHuman(session: Session, secondHuman: boolean): Promise<void> {
  await commit(session, async ({ id, secondHuman: current }) => {
    const change = {
      type: 'tenant.updated',
      subject: id,
      detail: { second_human: secondHuman },
      state: { secondHuman },
    } as const
    return { change: current === secondHuman ? undefined : change, reply: null }
  })
}

/** The one switch. While stopped, nothing opens, is allowed, approved, claimed or completed. */
export async function setStopped(session: Session, stopped: boolean, comment = ''): Promise<void> {
  await commit(session, async ({ id, stopped: current }) => {
    const change = {
      type: stopped ? 'tenant.stopped' : 'tenant.started',
      subject: id,
      detail: { comment },
      state: { stopped },
    } as const
    return { change: current === stopped ? undefined : change, reply: null }
  })
}
