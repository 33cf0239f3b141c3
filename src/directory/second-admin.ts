import type { Intent } from '../api/directory'
import { DAY, isoTime } from '../base/duration'
import { canonical, randomHex } from '../base/hash'
import { Problem } from '../base/problem'
import type { Principal } from '../engine/directory'
import { append, type Change, commit, type SignedIn } from './change'
import { isUnrevoked, readPrincipal } from './records/principal'
import type { TenantRecord } from './records/tenant'

// Under `second_human`, a change that lets someone act as a human is held until a second admin approves it.

const LIFETIME = 14 * DAY
/** An admin can remove the others without approval, so a sole admin must wait this long to approve their own change. */
const WAIT_ALONE = 7 * DAY

export interface HeldRow {
  readonly id: string
  readonly author: string
  /** The credential that it was asked for with. */
  readonly key: string
  readonly intent: string
  readonly created_at: number
  readonly expires_at: number
  /** From when its author may approve it, if there was no other admin to ask. */
  readonly alone_at: number | null
  readonly closed_at: number | null
}

/** With `approving`, the session is carrying out that held change. */
export interface AdminSession extends SignedIn {
  readonly approving?: string
}

interface Prepared<Reply> {
  readonly change?: Change | undefined
  readonly reply: Reply
  /** It lets someone act as a human or an admin, widens what one may do, or ends the setting. */
  readonly empowers: boolean
  /** All that it gives is the role `admin`, to a human. */
  readonly appoints?: boolean
}

/** An admin that is a service counts, because it can stand in as a policy's author. */
export const isPrivileged = ({ kind, roles }: Pick<Principal, 'kind' | 'roles'>): boolean =>
  kind === 'human' || roles.includes('admin')

export function refuseHumanCredential({ principal }: SignedIn, holder: Pick<Principal, 'id' | 'kind'>): void {
  if (holder.kind === 'human' && principal.kind !== 'human')
    throw new Problem('forbidden', `Only a human admin may make a credential for ${holder.id}, who is a human.`)
}

/** Throws unless the caller may make a credential for this principal, and says whether doing so empowers. */
export async function checkNewCredential(session: SignedIn, id: string): Promise<boolean> {
  const holder = await readPrincipal(session.platform.db, session.tenant.id, id)
  if (!holder || holder.status === 'revoked') throw new Problem('not-found', 'There is no such principal.')
  refuseHumanCredential(session, holder)
  return id !== session.principal.id && isPrivileged(holder)
}

/** A suspended admin counts, or suspending one would be a way to act alone. */
export async function isOnlyAdmin({ platform, tenant, principal }: SignedIn): Promise<boolean> {
  const query = `SELECT 1 FROM principals WHERE tenant = ? AND id != ? AND kind = 'human' AND status != 'revoked'
    AND EXISTS (SELECT 1 FROM json_each(roles) WHERE value = 'admin')`
  return !(await platform.db.prepare(query).bind(tenant.id, principal.id).first())
}

class Held extends Error {}

/** Commits as `commit` does, unless the change needs a second admin: then `intent` is stored, and the caller is told. */
export async function commitOrHold<Reply>(
  session: AdminSession,
  intent: Intent,
  prepare: (tenant: TenantRecord, now: number) => Promise<Prepared<Reply>>,
): Promise<Reply> {
  try {
    return await commit(session, async (tenant, now) => {
      const { change, reply, empowers, appoints } = await prepare(tenant, now)
      if (session.approving) return { change: await approved(session, session.approving, change, now), reply }
      if (!change || !empowers || !tenant.secondHuman) return { change, reply }
      if (session.principal.kind !== 'human')
        throw new Problem('forbidden', 'Under second_human, one human admin asks for this and another approves it.')
      if (appoints && tenant.soleAdmin && (await isOnlyAdmin(session)))
        return { change: { ...change, state: { soleAdmin: false } }, reply }
      throw new Held()
    })
  } catch (error) {
    throw error instanceof Held ? await hold(session, intent) : error
  }
}

/** Asking again for what is waiting already gives the same held change. */
function hold(session: SignedIn, intent: Intent): Promise<Problem> {
  const { platform, principal, caller } = session
  const { db } = platform
  const text = canonical(intent)
  return append({ ...session, idempotency: undefined }, async (tenant, now) => {
    const alone = await isOnlyAdmin(session)
    const same = await db
      .prepare(
        `SELECT id, alone_at FROM held_changes WHERE tenant = ? AND key = ? AND author = ? AND intent = ?
         AND closed_at IS NULL AND expires_at > ? AND (alone_at IS NOT NULL) = ?`,
      )
      .bind(tenant.id, caller.key, principal.id, text, now, Number(alone))
      .first<Pick<HeldRow, 'id' | 'alone_at'>>()
    const { id, alone_at } = same ?? {
      id: `change_${now.toString(36).padStart(9, '0')}${randomHex(6)}`,
      alone_at: alone ? now + WAIT_ALONE : null,
    }
    const ways = [
      `Nothing has changed yet: this waits for a second admin to approve ${id}.`,
      alone && tenant.soleAdmin && 'You may add that admin yourself: a human with a key, and only the role admin.',
      alone_at && `While there is no other admin, you may approve it yourself from ${isoTime(alone_at)}.`,
    ]
    const reply = new Problem('second-admin-required', ways.filter(Boolean).join(' '), { change: id })
    if (same) return { reply }
    const statement = db
      .prepare('INSERT INTO held_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)')
      .bind(tenant.id, id, principal.id, caller.key, text, now, now + LIFETIME, alone_at)
    return { change: { type: 'change.held', subject: id, detail: JSON.parse(text), statements: [statement] }, reply }
  })
}

export async function heldRow({ platform, tenant }: SignedIn, id: string): Promise<HeldRow> {
  const row = await platform.db
    .prepare('SELECT * FROM held_changes WHERE tenant = ? AND id = ?')
    .bind(tenant.id, id)
    .first<HeldRow>()
  if (!row) throw new Problem('not-found', 'There is no such change.')
  return row
}

export const closeHeld = ({ platform, tenant }: SignedIn, id: string, now: number): D1PreparedStatement =>
  platform.db.prepare('UPDATE held_changes SET closed_at = ? WHERE tenant = ? AND id = ?').bind(now, tenant.id, id)

/** The change, as the answer to the held one. Both admins must be in good standing at this moment. */
async function approved(session: SignedIn, id: string, change: Change | undefined, now: number): Promise<Change> {
  const { platform, tenant, principal } = session
  const { author, key, expires_at, alone_at, closed_at } = await heldRow(session, id)
  if (closed_at || expires_at <= now)
    throw new Problem('wrong-status', 'This change has been answered, or has expired.')
  if (author === principal.id && !((alone_at ?? Infinity) <= now && (await isOnlyAdmin(session))))
    throw new Problem('separation', 'Another admin must approve a change that you asked for.')
  const asker = await readPrincipal(platform.db, tenant.id, author)
  if (
    asker?.status !== 'active' ||
    !asker.roles.includes('admin') ||
    !(await isUnrevoked(platform.db, tenant.id, author, key))
  )
    throw new Problem(
      'wrong-status',
      `${author} is no longer an active admin, or asked with a credential since revoked.`,
    )
  if (!change) throw new Problem('wrong-status', 'Things are already as this change asks. Reject it.')
  return {
    ...change,
    fields: { ...change.fields, change: id, approved_by: [...new Set([author, principal.id])] },
    state: { ...change.state, soleAdmin: false },
    statements: [...(change.statements ?? []), closeHeld(session, id, now)],
  }
}
