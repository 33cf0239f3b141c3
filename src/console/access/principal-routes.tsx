import { Hono } from 'hono'
import type { Lifting } from '../../api/directory'
import * as identity from '../../service/operations/identity'
import { type ConsoleEnv, call, given, namesIn, requireAdmin, type Visit } from '../context'
import { pathTo, principalPath } from '../paths'
import { attempt, done, page, type Reply } from '../respond'
import { NewKeyPage } from './keys'
import { NewPrincipalPage, PrincipalPage } from './principal'
import { knownRoles, typedRoles } from './roles'

const NEW_PRINCIPAL = 'Add a principal'

/** The answer to the form itself, with no redirect: the key is never in an address, a cookie or a later page. */
export const showKey = (c: Visit, principal: string, key: string): Reply =>
  page(c, 'New key', <NewKeyPage principal={principal} secret={key} />)

/** Only the stop or suspension that the page showed. */
export const liftingIn = ({ var: { form } }: Visit): Lifting => ({ seq: form.seq ? Number(form.seq) : undefined })

export const principals = new Hono<ConsoleEnv>()
  .get('/new-principal', async (c) => {
    requireAdmin(c)
    return page(c, NEW_PRINCIPAL, <NewPrincipalPage values={{}} known={await knownRoles(c)} />)
  })
  .post('/new-principal', async (c) => {
    const { id, kind, ttl, keyless } = c.var.form
    const known = await knownRoles(c)
    return attempt(
      c,
      NEW_PRINCIPAL,
      (problem) => <NewPrincipalPage values={c.var.form} known={known} problem={problem} />,
      async () => {
        const body = { id: given(id), kind, roles: await typedRoles(c), ttl: given(ttl), key: !keyless }
        const created = await call(c, identity.createPrincipal, { body })
        return created.key ? showKey(c, created.id, created.key) : done(c, principalPath(created.id), 'Added.')
      },
    )
  })
  .get('/principals/:id', async (c) => {
    const params = c.req.param()
    const { me, audits } = c.var.viewer
    const principal = params.id === me.id && !audits ? me : await call(c, identity.getPrincipal, { params })
    const keys = await call(c, identity.listKeys, { params, query: { cursor: c.req.query('cursor') } })
    return page(c, principal.id, <PrincipalPage principal={principal} keys={keys} known={await knownRoles(c)} />)
  })
  .post('/principals/:id/roles', async (c) => {
    const { held } = c.var.form
    const body = { roles: await typedRoles(c), if_roles: held === undefined ? undefined : namesIn(held) }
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
    const { id } = await call(c, identity.restorePrincipal, { params: c.req.param(), body: liftingIn(c) })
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
