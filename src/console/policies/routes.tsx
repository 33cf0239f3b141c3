import { Hono } from 'hono'
import { Problem } from '../../base/problem'
import { activatePolicy, diffPolicy, getPolicy, listPolicies, submitPolicy } from '../../service/operations/policies'
import { type ConsoleEnv, call, each, given, type Visit } from '../context'
import { pathTo } from '../paths'
import { attempt, done, page } from '../respond'
import { PoliciesPage } from './list'
import { type LoadedPolicy, PolicyPage } from './page'
import { SubmitPage } from './submit'

/** A policy is compared with the active one, and the active one with the version before it. */
async function loadPolicy(c: Visit, hash: string): Promise<LoadedPolicy> {
  const params = { hash }
  const policy = await call(c, getPolicy, { params })
  const { policy: active } = c.var.viewer.tenant
  for await (const other of each(c, listPolicies)) {
    if (hash === active ? other.version < policy.version : other.hash === active) {
      return { policy, base: other, diff: await call(c, diffPolicy, { params, query: { from: other.hash } }) }
    }
  }
  return { policy }
}

const SUBMIT = 'Submit a policy'

export const policies = new Hono<ConsoleEnv>()
  .get('/', async (c) => {
    const list = await call(c, listPolicies, { query: { cursor: given(c.req.query('cursor')) } })
    return page(c, 'Policies', <PoliciesPage {...list} />)
  })
  .get('/new', async (c) => {
    const hash = c.var.viewer.tenant.policy
    const active = hash ? await call(c, getPolicy, { params: { hash } }) : undefined
    return page(c, SUBMIT, <SubmitPage source={active?.source} />)
  })
  .post('/new', (c) => {
    const source = c.var.form.source ?? ''
    return attempt(
      c,
      SUBMIT,
      (problem) => <SubmitPage source={source} problem={problem} />,
      async () => {
        const { hash, version } = await call(c, submitPolicy, { body: source })
        return done(c, pathTo('policies', hash), `It passed the checks, and is stored as version ${version}.`)
      },
    )
  })
  .get('/:hash', async (c) => {
    const loaded = await loadPolicy(c, c.req.param('hash'))
    return page(c, `Policy version ${loaded.policy.version}`, <PolicyPage {...loaded} />)
  })
  .post('/:hash/activate', async (c) => {
    const params = c.req.param()
    const { replaces, halt, forget } = c.var.form
    const loaded = await loadPolicy(c, params.hash)
    return attempt(
      c,
      'Activate a policy',
      (problem) => <PolicyPage {...loaded} problem={problem} />,
      async () => {
        if (!loaded.policy.active && replaces !== (c.var.viewer.tenant.policy ?? '')) {
          throw new Problem('wrong-status', 'Another policy was activated meanwhile. Read what would change now.')
        }
        const { version } = await call(c, activatePolicy, {
          params,
          body: { halt_open_runs: Boolean(halt), forget_history: Boolean(forget) },
        })
        return done(c, pathTo('policies'), `Version ${version} is active. New runs open with it.`)
      },
    )
  })
