import { Hono } from 'hono'
import { Problem } from '../../base/problem'
import { issueGrant, listGrants, revokeGrant } from '../../service/operations/grants'
import { listPrincipals } from '../../service/operations/identity'
import { approveChange, listChanges, rejectChange, startTenant, stopTenant } from '../../service/operations/tenant'
import { type ConsoleEnv, call, given, namesIn } from '../context'
import { pathTo } from '../paths'
import { attempt, done, page } from '../respond'
import { NewGrantPage } from './grants'
import { AccessPage } from './page'
import { liftingIn, principals, showKey } from './principal-routes'

const ACCESS = pathTo('access')
const NEW_GRANT = 'Issue a grant'

export const access = new Hono<ConsoleEnv>()
  .get('/', async (c) => {
    const { show, ...cursors } = c.req.query()
    const status = show === 'all' ? undefined : 'active'
    const [changes, people, grants] = await Promise.all([
      c.var.viewer.audits ? call(c, listChanges, { query: { cursor: cursors.changes } }) : undefined,
      c.var.viewer.audits ? call(c, listPrincipals, { query: { cursor: cursors.principals } }) : undefined,
      call(c, listGrants, { query: { status, cursor: cursors.grants } }),
    ])
    return page(c, 'Access', <AccessPage changes={changes} principals={people} grants={grants} allGrants={!status} />)
  })
  .post('/stop', async (c) => {
    await call(c, stopTenant, { body: { comment: given(c.var.form.comment) } })
    return c.redirect(ACCESS, 303)
  })
  .post('/start', async (c) => {
    await call(c, startTenant, { body: liftingIn(c) })
    return done(c, ACCESS, 'The stop is lifted.')
  })
  .get('/new-grant', (c) => {
    if (Object.keys(c.var.viewer.me.may.grant).length === 0)
      throw new Problem('forbidden', 'Only an approver of an action may grant it.')
    return page(c, NEW_GRANT, <NewGrantPage values={{ ttl: '30m', uses: '1', ...c.req.query() }} />)
  })
  .post('/new-grant', (c) => {
    const { principal, stream, actions, resource, purpose, ticket, ttl, uses } = c.var.form
    const terms = { resource, purpose, ticket: given(ticket), ttl: given(ttl), uses: Number(uses) }
    return attempt(
      c,
      NEW_GRANT,
      (problem) => <NewGrantPage values={c.var.form} problem={problem} />,
      async () => {
        const body = { principal: given(principal), stream, actions: namesIn(actions), ...terms }
        const grant = await call(c, issueGrant, { body })
        return done(c, ACCESS, `${grant.principal} has the grant.`)
      },
    )
  })
  .post('/grants/:id/revoke', async (c) => {
    await call(c, revokeGrant, { params: c.req.param() })
    return done(c, ACCESS, 'The grant is revoked.')
  })
  .post('/changes/:id/approve', async (c) => {
    const { intent, key } = await call(c, approveChange, { params: c.req.param() })
    if (key && intent.type === 'principal.created') return showKey(c, intent.terms.id, key)
    return key && 'principal' in intent ? showKey(c, intent.principal, key) : done(c, ACCESS, 'The change is made.')
  })
  .post('/changes/:id/reject', async (c) => {
    await call(c, rejectChange, { params: c.req.param() })
    return done(c, ACCESS, 'The change is rejected.')
  })
  .route('/', principals)
