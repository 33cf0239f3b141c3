import { Problem } from '../../base/problem'
import { BUILT_IN_ROLES, type PolicyDocument } from '../../policy/format'
import { getPolicy } from '../../service/operations/policies'
import { call, namesIn, type Visit } from '../context'

/** The roles that an admin is offered: the built-in ones, and those that the active policy declares. */
export async function knownRoles(c: Visit): Promise<string[]> {
  const { tenant, isAdmin } = c.var.viewer
  if (!isAdmin || !tenant.policy) return [...BUILT_IN_ROLES]
  const { document } = await call(c, getPolicy, { params: { hash: tenant.policy } })
  const { roles = [] } = document as unknown as PolicyDocument
  return [...new Set([...roles, ...BUILT_IN_ROLES])]
}

/** A misspelt role would be saved and do nothing, so a new one must be known, or be asked for twice. */
export async function typedRoles(c: Visit): Promise<string[]> {
  const { roles, held, undeclared } = c.var.form
  const known = await knownRoles(c)
  const unknown = namesIn(roles).find((role) => ![...known, ...namesIn(held)].includes(role))
  const declaresNone = known.every((role) => BUILT_IN_ROLES.includes(role))
  if (unknown === undefined || undeclared || declaresNone) return namesIn(roles)
  const message = `The active policy has no role ${unknown}. Check its spelling, or tick the box below`
  throw new Problem('invalid', message, { errors: [{ path: 'form.roles', message }] })
}
