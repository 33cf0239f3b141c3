import { principalId } from '../api/common'
import type { IssuerView } from '../api/directory'
import { isoTime, SECOND } from '../base/duration'
import { canonical, sha256 } from '../base/hash'
import { Problem } from '../base/problem'
import { type Author, type Change, commit } from './change'
import { type Claims, type Groups, groupsIn, leaseOf, rolesOf } from './groups'
import { insertPrincipal } from './principals'

// A member is a human whom an issuer's groups let in. The guard hears of groups only in tokens, so a member's roles are
// a lease: each newer token replaces them, and they lapse if none comes.

export type GroupIssuer = IssuerView & { readonly groups: Groups }

/** A verified token. */
export interface Sighting {
  readonly sub: string
  readonly claims: Claims
  readonly issuedAt: number
}

interface MemberRow {
  readonly principal: string
  readonly entry: string
  readonly groups: string
  readonly seen_at: number
  readonly roles_until: number
  readonly roles: string
  readonly status: string
}

/** A renewal takes a receipt, so it waits until it would add this share of a lease. */
const LEAST_RENEWAL = 1 / 24

export const tokenRefused = (cause: string): Problem =>
  new Problem('unauthenticated', `The token was refused: ${cause}.`)

export const readMember = (db: D1Database, tenant: string, issuer: string, sub: string): Promise<MemberRow | null> =>
  db
    .prepare(
      `SELECT members.*, roles, status FROM members JOIN principals ON principals.tenant = members.tenant AND id = principal
       WHERE members.tenant = ? AND issuer = ? AND sub = ?`,
    )
    .bind(tenant, issuer, sub)
    .first()

/** Gives the human that a token signs in as, once their roles agree with it. Throws if it gives them none. */
export async function admitMember(guard: Author, entry: GroupIssuer, token: Sighting): Promise<string> {
  const { db } = guard.platform
  const read = (): Promise<MemberRow | null> => readMember(db, guard.tenant.id, entry.issuer, token.sub)
  const { groups, whyNone } = groupsIn(token.claims, entry.groups)
  let member = await read()
  if (termsAfter(member, entry, groups, token)) {
    await commit(guard, async (_, now) => {
      const current = await read()
      const terms = termsAfter(current, entry, groups, token)
      return { change: terms && (await changeTo(guard, entry, token, current, terms, now)), reply: null }
    })
    member = await read()
  }
  if (member && token.issuedAt > member.seen_at) {
    await db
      .prepare('UPDATE members SET seen_at = max(seen_at, ?) WHERE tenant = ? AND principal = ?')
      .bind(token.issuedAt, guard.tenant.id, member.principal)
      .run()
  }
  if (rolesOf(entry.groups, groups).length === 0) throw tokenRefused(whyNone)
  if (!member || member.roles_until <= Date.now())
    throw tokenRefused('it is too old to say which groups you are in. Sign in again at its issuer')
  return member.principal
}

interface Terms {
  readonly groups: string[]
  readonly roles: string[]
  readonly until: number
}

/** What to store, or nothing if the token has no news. */
function termsAfter(
  member: MemberRow | null,
  entry: GroupIssuer,
  listed: string[],
  { issuedAt }: Sighting,
): Terms | undefined {
  const lease = leaseOf(entry.groups)
  const termsOf = (groups: string[]): Terms => ({
    groups,
    roles: rolesOf(entry.groups, groups),
    until: issuedAt + lease,
  })
  if (!member) return termsOf(listed).roles.length > 0 && issuedAt + lease > Date.now() ? termsOf(listed) : undefined
  // An old token must not bring a role back. Tokens are dated in seconds, and of two in one second the lesser holds.
  if (member.status === 'revoked' || issuedAt <= member.seen_at - SECOND) return undefined
  const known: string[] = JSON.parse(member.groups)
  const terms = termsOf(issuedAt > member.seen_at ? listed : listed.filter((group) => known.includes(group)))
  const same = canonical([terms.groups, terms.roles]) === canonical([known, JSON.parse(member.roles).sort()])
  const renews = terms.roles.length > 0 && terms.until - member.roles_until >= lease * LEAST_RENEWAL
  return same && !renews ? undefined : terms
}

async function changeTo(
  { platform: { db }, tenant }: Author,
  entry: GroupIssuer,
  token: Sighting,
  member: MemberRow | null,
  { groups, roles, until }: Terms,
  now: number,
): Promise<Change> {
  const id = member?.principal ?? (await newId(db, tenant.id, token))
  const seenAt = Math.max(token.issuedAt, member?.seen_at ?? 0)
  return {
    type: member ? 'principal.updated' : 'principal.created',
    subject: id,
    detail: { kind: 'human', roles, roles_until: isoTime(until), issuer: entry.id, sub: token.sub, groups },
    // There are two admins now, so the first may no longer appoint one alone.
    ...(roles.includes('admin') && { state: { soleAdmin: false } }),
    statements: [
      member
        ? db
            .prepare('UPDATE principals SET roles = ? WHERE tenant = ? AND id = ?')
            .bind(JSON.stringify(roles), tenant.id, id)
        : insertPrincipal(db, tenant.id, { id, kind: 'human', roles, attributes: {} }, now),
      db
        .prepare('INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?, ?, ?)')
        .bind(tenant.id, entry.issuer, token.sub, id, entry.id, JSON.stringify(groups), seenAt, until),
    ],
  }
}

/** A name only labels a member. It never signs anyone in as a principal who has it already. */
async function newId(db: D1Database, tenant: string, { sub, claims }: Sighting): Promise<string> {
  const email = String(claims.email_verified) === 'false' ? undefined : claims.email
  const name = [email, claims.preferred_username, sub].find((each) => principalId.safeParse(each).success)
  const id = name === undefined ? `user-${sha256(sub).slice(0, 12)}` : String(name).toLowerCase()
  // A second id would let one person count twice, or come back after being revoked.
  if (await db.prepare('SELECT 1 FROM principals WHERE tenant = ? AND lower(id) = ?').bind(tenant, id).first())
    throw tokenRefused(`there is already a principal ${id}. An admin can map "${sub}" in the issuer's subjects`)
  return id
}
