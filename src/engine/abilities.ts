import type { Me } from '../api/directory'
import type { Policy } from '../policy/compile'
import { BUILT_IN_ROLES } from '../policy/format'
import { holdsAny, type Principal } from './directory'

/** What a policy lets a principal do outside any one run, so that a page offers nothing that would be refused. */
export function abilities(policy: Policy | undefined, who: Principal): Me['may'] {
  const streams = Object.keys(policy?.document.streams ?? {}).flatMap((name) => policy?.stream(name) ?? [])
  const overseen = streams.filter(({ overseers }) => holdsAny(who, overseers))
  const isActive = who.status === 'active'
  const supervises = who.kind !== 'agent' && overseen.some(({ document }) => holdsAny(who, document.supervisors ?? []))
  const grant = (isActive && who.kind === 'human' ? overseen : []).flatMap(({ firstName, document }) => {
    const actions = Object.entries(document.contracts).flatMap(([action, { approvers = document.approvers }]) =>
      approvers && who.roles.includes(approvers.role) ? action : [],
    )
    return actions.length > 0 ? [[firstName, actions] as const] : []
  })
  const tagged = overseen.flatMap(({ document }) => [document, ...Object.values(document.contracts)])
  return {
    oversee: overseen.length > 0 || holdsAny(who, BUILT_IN_ROLES),
    suspend: isActive && (supervises || who.roles.includes('admin')),
    grant: Object.fromEntries(grant),
    search: [...new Set(tagged.flatMap(({ tags = {} }) => Object.keys(tags)))],
  }
}
