import { Hono } from 'hono'
import type { PolicyView } from '../../api/directory'
import { unhonouredLimits } from '../../authoring/upgrade'
import { Problem } from '../../base/problem'
import type { PolicyDocument } from '../../policy/format'
import { getStatus } from '../../service/operations/audit'
import { activatePolicy, diffPolicy, getPolicy, listPolicies, submitPolicy } from '../../service/operations/policies'
import { type ConsoleEnv, call, each, given, requireAdmin, type Visit } from '../context'
import { pathTo } from '../paths'
import { attempt, done, page } from '../respond'
import { PoliciesPage } from './list'
import { type LoadedPolicy, PolicyPage } from './page'
import { STARTERS, SubmitPage } from './submit'

const documentOf = ({ document }: PolicyView): PolicyDocument => document as unknown as PolicyDocument

/** What activating a policy would do to the runs that are live now. */
async function haltingOf(c: Visit, policy: PolicyView): Promise<LoadedPolicy['halting']> {
  const { tenant, isAdmin } = c.var.viewer
  if (policy.active || !isAdmin) return undefined
  const active = tenant.policy ? documentOf(await call(c, getPolicy, { params: { hash: tenant.policy } })) : undefined
  const { logs } = await call(c, getStatus)
  const runs = logs.reduce((sum, { open, paused }) => sum + open + paused, 0)
  return { runs, limits: unhonouredLimits(active, documentOf(policy), tenant.streams) }
}

/** A policy is compared with the active one, and the active one with the version before it. */
async function loadPolicy(c: Visit, hash: string): Promise<LoadedPolicy> {
  const params = { hash }
  const policy = await call(c, getPolicy, { params })
  const loaded = { policy, halting: await haltingOf(c, policy) }
  const { policy: active } = c.var.viewer.tenant
  for await (const other of each(c, listPolicies)) {
    if (hash === active ? other.version < policy.version : other.hash === active) {
      return { ...loaded, base: other, diff: await call(c, diffPolicy, { params, query: { from: other.hash } }) }
    }
  }
  return loaded
}

const SUBMIT = 'Submit a policy'

export const policies = new Hono<ConsoleEnv>()
  .get('/', async (c) => {
    const list = await call(c, listPolicies, { query: { cursor: given(c.req.query('cursor')) } })
    return page(c, 'Policies', <PoliciesPage {...list} />)
  })
  .get('/new', async (c) => {
    requireAdmin(c)
    const { starter = 'refunds', from } = c.req.query()
    const hash = from ?? (c.req.query('starter') ? null : c.var.viewer.tenant.policy)
    const { source = '' } = (hash ? await call(c, getPolicy, { params: { hash } }) : STARTERS.get(starter)) ?? {}
    return page(c, SUBMIT, <SubmitPage source={source} />)
  })
  .post('/new', (c) => {
    const source = c.var.form.source ?? ''
    return attempt(
      c,
      SUBMIT,
      (problem) => <SubmitPage source={source} problem={problem} />,
      async () => {
        const { hash, version, stored } = await call(c, submitPolicy, { body: source })
        if (!stored) {
          const detail = `Nothing was stored. This means the same as version ${version}, which keeps its own comments and layout.`
          throw new Problem('already-exists', detail)
        }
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
        const isFirst = c.var.viewer.tenant.policy === null
        const next = isFirst ? 'Next, add a principal for each of its roles.' : 'New runs open with it.'
        return done(c, pathTo(isFirst ? 'access' : 'policies'), `Version ${version} is active. ${next}`)
      },
    )
  })
