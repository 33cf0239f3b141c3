import type { Page } from '../api/common'
import type { ApprovedChange, HeldChange, Intent } from '../api/directory'
import { isoTime } from '../base/duration'
import { Problem } from '../base/problem'
import type { Paging } from '../engine/queries/paging'
import { append, type SignedIn } from './change'
import { trustIssuer } from './issuers'
import { createKey } from './keys'
import { mapPage, readPage } from './paging'
import { createPrincipal, restorePrincipal, updatePrincipal } from './principals'
import { rotateKey } from './rotation'
import { type AdminSession, closeHeld, type HeldRow, heldRow } from './second-admin'
import { requireSecondHuman } from './tenants'

const view = ({ id, author, intent, created_at, expires_at, alone_at }: HeldRow): HeldChange => ({
  id,
  author,
  intent: JSON.parse(intent),
  created_at: isoTime(created_at),
  expires_at: isoTime(expires_at),
  alone_at: alone_at === null ? null : isoTime(alone_at),
})

/** Those that still wait, oldest first. */
export async function listHeldChanges({ platform, tenant }: SignedIn, paging: Paging): Promise<Page<HeldChange>> {
  const query = platform.db.prepare(
    "SELECT * FROM held_changes WHERE tenant = ? AND closed_at IS NULL AND expires_at > ? AND id > coalesce(?, '') ORDER BY id LIMIT ?",
  )
  return mapPage(await readPage<HeldRow>(query, [tenant.id, Date.now()], paging, ({ id }) => id), view)
}

/** The change is made now, with every check that it would have had, so no key exists before both admins have agreed. */
export async function approveChange(session: SignedIn, id: string): Promise<ApprovedChange> {
  const held = view(await heldRow(session, id))
  return { ...held, ...(await carryOut({ ...session, approving: id }, held.intent)) }
}

async function carryOut(session: AdminSession, intent: Intent): Promise<Pick<ApprovedChange, 'key' | 'key_id'>> {
  switch (intent.type) {
    case 'principal.created': {
      const { key, key_id } = await createPrincipal(session, intent.terms)
      return { key, key_id }
    }
    case 'key.created': {
      const { key, id } = await createKey(session, intent.principal, intent.terms)
      return { key, key_id: id }
    }
    case 'key.rotated': {
      const { key, id } = await rotateKey(session, intent.key, intent.terms)
      return { key, key_id: id }
    }
    case 'principal.updated':
      await updatePrincipal(session, intent.principal, intent.terms)
      return {}
    case 'principal.restored':
      await restorePrincipal(session, intent.principal, intent.terms)
      return {}
    case 'issuer.trusted':
      await trustIssuer(session, intent.terms)
      return {}
    case 'tenant.updated':
      await requireSecondHuman(session, intent.terms.second_human)
      return {}
  }
}

export async function rejectChange(session: SignedIn, id: string): Promise<void> {
  await append(session, async (_, now) => {
    if ((await heldRow(session, id)).closed_at) throw new Problem('wrong-status', 'This change has been answered.')
    return { change: { type: 'change.rejected', subject: id, statements: [closeHeld(session, id, now)] }, reply: null }
  })
}
