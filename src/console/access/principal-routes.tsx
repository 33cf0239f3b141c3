import { Hono } from 'hono'
import * as identity from '../../service/operations/identity'
import { type ConsoleEnv, call, given, namesIn, type Visit } from '../context'
import { pathTo, principalPath } from '../paths'
import { attempt, done, page, type Reply } from '../respond'
import { NewKeyPage } from './keys'
import { NewPrincipalPage, PrincipalPage } from './principal'

const NEW_PRINCIPAL = 'Add a principal'

/** The answer to the form itself, with no redirect: the key is never in an address, a cookie or a later page. */
export const showKey = (c: Visit, principal: string, key: string): Reply =>
  page(c, 'New key', <NewKeyPage principal={principal} secret={key} />)

export const principals = new Hono<ConsoleEnv>()
  .get('/new-principal', (c) => page(c, NEW_PRINCIPAL, <NewPrincipalPage values={{}} />))
  .post('/new-principal', (c) => {
    const { id, kind, roles, ttl, keyless } = c.var.form
    return attempt(
      c,
      NEW_PRINCIPAL,
      (problem) => <NewPrincipalPage values={c.var.form} problem={problem} />,
      async () => {
        const body = { id: given(id), kind, roles: namesIn(roles), ttl: given(ttl), key: !keyless }
        const created = await call(c, identity.createPrincipal, { body })
        return created.key ? showKey(c, created.id, created.key) : done(c, principalPath(created.id), 'Added.')
      },
    )
  })
  .get('/principals/:id', async (c) => {
    const params = c.req.param()
    const { me } = c.var.viewer
    const principal = params.id === me.id ? me : await call(c, identity.getPrincipal, { params })
    const keys = await call(c, identity.listKeys, { params, query: { cursor: c.req.query('cursor') } })
    return page(c, principal.id, <PrincipalPage principal={principal} keys={keys} />)
  })
  .post('/principals/:id/roles', async (c) => {
    const body = { roles: namesIn(c.var.form.roles) }
    const { id } = await call(c, identity.updatePrincipal, { params: c.req.param(), body })
    return done(c, principalPath(id), 'The roles are saved.')
  })
  .post('/principals/:id/suspend', async (c) => {
    const body = { comment: given(c.var.form.comment) }
    const { id } = await call(c, identity.suspendPrincipal, { params: c.req.param(), body })
    // A supervisor may suspend an agent, and may not read its page.
    return done(c, c.var.viewer.audits ? principalPath(id) : pathTo('overview'), `${id} is suspended.`)
  })
  .post('/principals/:id/restore', async (c) => {
    const { id } = await call(c, identity.restorePrincipal, { params: c.req.param() })
    return done(c, principalPath(id), `${id} is active again.`)
  })
  .post('/principals/:id/revoke', async (c) => {
    const params = c.req.param()
    await call(c, identity.revokePrincipal, { params })
    return done(c, pathTo('access'), `${params.id} is revoked.`)
  })
  .post('/principals/:id/keys', async (c) => {
    const body = { environment: given(c.var.form.environment), ttl: given(c.var.form.ttl) }
    const { principal, key } = await call(c, identity.createKey, { params: c.req.param(), body })
    return showKey(c, principal, key)
  })
  .post('/principals/:id/keys/:key/rotate', async (c) => {
    // If this page were lost, as to a second click, its reader would have neither key.
    const body = { grace: given(c.var.form.grace), until_used: c.req.param('id') === c.var.viewer.me.id || undefined }
    const { principal, key } = await call(c, identity.rotateKey, { params: { id: c.req.param('key') }, body })
    return showKey(c, principal, key)
  })
  .post('/principals/:id/keys/:key/revoke', async (c) => {
    const { id, key } = c.req.param()
    await call(c, identity.revokeKey, { params: { id: key } })
    return done(c, principalPath(id), 'The key is revoked.')
  })
