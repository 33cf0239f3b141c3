import { Hono, type MiddlewareHandler } from 'hono'
import type { PrincipalView } from '../api/directory'
import { ADMIN, AUDITOR } from '../api/routes/route'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import { holdsAny } from '../engine/directory'
import { whoAmI } from '../service/operations/identity'
import { getTenant } from '../service/operations/tenant'
import { platformOf } from '../service/platform'
import { originOf } from '../service/request'
import { type ConsoleEnv, call, given, type Visit } from './context'
import { pathTo, returnPath } from './paths'
import { bare } from './respond'
import { readSession, startSession } from './session'
import { Field, Refusal } from './ui/form'
import { Brand } from './ui/layout'

/** Makes `credential` the one that this request's calls present. */
async function present(c: Visit, credential: string): Promise<PrincipalView> {
  c.set('visitor', { platform: await platformOf(c.env), token: credential, origin: originOf(c) })
  const me = await call(c, whoAmI)
  if (me.kind !== 'human') throw new Problem('unauthenticated', 'Only people sign in. Agents and services use the API.')
  return me
}

export const requireViewer: MiddlewareHandler<ConsoleEnv> = async (c, next) => {
  const { credential, formToken } = await readSession(c)
  const me = await present(c, credential)
  const tenant = await call(c, getTenant)
  c.set('viewer', { me, tenant, formToken, isAdmin: holdsAny(me, ADMIN.roles), audits: holdsAny(me, AUDITOR.roles) })
  await next()
}

const SignIn = ({ next, problem }: { next: string | undefined; problem?: Problem }) => (
  <form class="card stack" method="post" action={pathTo('sign-in')}>
    <Brand />
    <h1>Sign in</h1>
    <p class="muted">Approve what agents ask to do, and audit what they did.</p>
    <Refusal problem={problem} />
    <input type="hidden" name="next" value={next} />
    <Field label="API key or JWT" hint="Your own key, or a token from an issuer that your tenant trusts.">
      <input name="credential" type="password" autocomplete="current-password" required autofocus />
    </Field>
    <button type="submit" class="primary">
      Sign in
    </button>
  </form>
)

export const signIn = new Hono<ConsoleEnv>()
  .get('/', (c) => bare(c, 'Sign in', <SignIn next={c.req.query('next')} />))
  .post('/', async (c) => {
    const { credential: typed, next } = c.var.form
    const credential = given(typed) ?? ''
    try {
      await present(c, credential)
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem
      return bare(c, 'Sign in', <SignIn next={next} problem={problem} />, PROBLEM_STATUS[problem.code])
    }
    await startSession(c, credential)
    return c.redirect(returnPath(next, c.var.visitor.origin), 303)
  })
