import type { NewIssuer } from '../api/directory'
import { parseDuration } from '../base/duration'
import { isObject } from '../base/json'

export type Groups = NonNullable<NewIssuer['groups']>
export type Claims = Readonly<Record<string, unknown>>

export const leaseOf = ({ ttl = '24h' }: Groups): number => parseDuration(ttl)

export const rolesOf = ({ roles }: Groups, groups: readonly string[]): string[] =>
  [...new Set(groups.flatMap((group) => (Object.hasOwn(roles, group) ? (roles[group] ?? []) : [])))].sort()

const memberAt = (value: unknown, key: string): unknown =>
  isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined

/** The token's groups that give a role, and why there are none if that is so. */
export function groupsIn(claims: Claims, { claim, roles }: Groups): { groups: string[]; whyNone: string } {
  // Entra puts one of these in place of a list that it finds too long.
  if (memberAt(claims._claim_names, claim) !== undefined || (claim === 'groups' && claims.hasgroups)) {
    const remedy = "Have the issuer send only this application's groups, or app roles"
    return { groups: [], whyNone: `its list of groups was cut short, and so gives no role. ${remedy}` }
  }
  // A claim's own name can hold dots, as a URL does.
  const value = memberAt(claims, claim) ?? claim.split('.').reduce(memberAt, claims)
  if (value === undefined) return { groups: [], whyNone: `it has no claim "${claim}" to list its groups` }
  const listed = new Set([value].flat())
  const groups = Object.keys(roles).filter((group) => listed.has(group))
  return { groups: groups.sort(), whyNone: 'none of its groups gives a role here' }
}

/** Brings an issuer's members into line with its new `groups`. With none, what they did with its tokens ends too. */
export function regrouping(
  db: D1Database,
  tenant: string,
  entry: string,
  groups: Groups | undefined,
  now: number,
): D1PreparedStatement[] {
  const OWN = 'members.tenant = ?1 AND entry = ?2'
  // A member may have signed in through several entries for one issuer.
  const ANY = 'tenant = ?1 AND issuer = (SELECT issuer FROM issuers WHERE id = ?2)'
  const run = (sql: string, ...values: unknown[]): D1PreparedStatement => db.prepare(sql).bind(tenant, entry, ...values)
  return [
    run(
      `UPDATE principals SET roles = (
         SELECT json_group_array(DISTINCT role.value) FROM json_each(?3) AS given, json_each(given.value) AS role
         WHERE given.key IN (SELECT value FROM json_each(members.groups)))
       FROM members WHERE ${OWN} AND principals.tenant = ?1 AND principals.id = members.principal`,
      JSON.stringify(groups?.roles ?? {}),
    ),
    run(`UPDATE members SET roles_until = min(roles_until, seen_at + ?3) WHERE ${OWN}`, groups ? leaseOf(groups) : 0),
    groups
      ? run(
          `DELETE FROM withdrawn_issuers WHERE tenant = ?1 AND id = ?2
           AND principal IN (SELECT principal FROM members WHERE ${ANY})`,
        )
      : run(`INSERT OR IGNORE INTO withdrawn_issuers SELECT tenant, principal, ?2, ?3 FROM members WHERE ${ANY}`, now),
  ]
}

/** A member whom `subjects` maps would never have its lease renewed. It becomes an ordinary human, with no roles yet. */
export const leavingGroups = (db: D1Database, tenant: string, mapped: readonly string[]): D1PreparedStatement[] => {
  const MAPPED = 'FROM members WHERE tenant = ?1 AND principal IN (SELECT value FROM json_each(?2))'
  return [
    `UPDATE principals SET roles = '[]' WHERE tenant = ?1 AND id IN (SELECT principal ${MAPPED})`,
    `DELETE ${MAPPED}`,
  ].map((sql) => db.prepare(sql).bind(tenant, JSON.stringify(mapped)))
}
