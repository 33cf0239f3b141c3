import type { MiddlewareHandler } from 'hono'
import type { Me, TenantView } from '../api/directory'
import { ADMIN, AUDITOR } from '../api/routes/route'
import { Problem } from '../base/problem'
import { holdsAny } from '../engine/directory'
import { vouchFor } from '../service/company'
import { whoAmI } from '../service/operations/identity'
import { getTenant } from '../service/operations/tenant'
import { platformOf } from '../service/platform'
import { originOf } from '../service/request'
import { type ConsoleEnv, call, type Visit } from './context'
import { rememberOwner } from './drafts'
import { type Credential, readSession, startSession } from './session'

interface Presented {
  readonly me: Me
  readonly tenant: TenantView
}

export const ACCESS: Credential = { access: true }

/** Anyone can send this header. It counts as any JWT does: only if a trusted issuer signed it. */
export const accessToken = (c: Visit): string | undefined => c.req.header('cf-access-jwt-assertion')

/** Makes `credential` the one that this request's calls present. */
async function present(c: Visit, credential: Credential): Promise<Presented> {
  const platform = await platformOf(c.env)
  const given = typeof credential === 'object' && 'access' in credential ? (accessToken(c) ?? '') : credential
  const token = typeof given === 'string' ? given : await vouchFor(platform, given)
  c.set('visitor', { platform, token, origin: originOf(c) })
  const me = await call(c, whoAmI)
  if (me.kind !== 'human') throw new Problem('unauthenticated', 'Only people sign in. Agents and services use the API.')
  return { me, tenant: await call(c, getTenant) }
}

export async function signInWith(c: Visit, credential: Credential): Promise<Presented & { formToken: string }> {
  const { me, tenant } = await present(c, credential)
  const formToken = await startSession(c, credential)
  await rememberOwner(c, { tenant: tenant.id, id: me.id })
  return { me, tenant, formToken }
}

async function resume(c: Visit): Promise<Presented & { formToken: string }> {
  try {
    const { credential, formToken } = await readSession(c)
    return { ...(await present(c, credential)), formToken }
  } catch (error) {
    const hasEnded = error instanceof Problem && error.code === 'unauthenticated'
    if (hasEnded && c.req.method === 'GET' && accessToken(c)) return signInWith(c, ACCESS)
    throw error
  }
}

export const requireViewer: MiddlewareHandler<ConsoleEnv> = async (c, next) => {
  const { me, tenant, formToken } = await resume(c)
  c.set('viewer', {
    me,
    tenant,
    formToken,
    isAdmin: me.status === 'active' && holdsAny(me, ADMIN.roles),
    audits: holdsAny(me, AUDITOR.roles),
  })
  await next()
}
