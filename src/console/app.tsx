import { Hono, type Next } from 'hono'
import { routePath } from 'hono/route'
import { logError } from '../base/log'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import { access } from './access/routes'
import { assets } from './assets'
import type { ConsoleEnv, Visit } from './context'
import { keepDraft, readDraft } from './drafts'
import { inbox } from './inbox/routes'
import { overview } from './overview/routes'
import { HOME, pathTo, withQuery } from './paths'
import { policies } from './policies/routes'
import { neverStored, protectiveHeaders, readForm, requireFormToken } from './protection'
import { bare, done, page, pageAddress, requestAgain, sentBy } from './respond'
import { runs } from './runs/routes'
import { endSession } from './session'
import { signIn } from './sign-in'
import { slack } from './slack'
import { step } from './step/routes'
import { Unsent } from './ui/form'
import { Empty } from './ui/parts'
import { inWords } from './ui/refusal'
import { Text } from './ui/text'
import { accessToken, requireViewer } from './viewer'

/** A page whose address names a draft is shown with that form filled in. */
async function showDraft(c: Visit, next: Next): Promise<Response | undefined> {
  const url = new URL(c.req.url)
  const secret = url.searchParams.get('draft')
  if (secret === null) return void (await next())
  url.searchParams.delete('draft')
  const [address, sent] = [url.pathname + url.search, await readDraft(c, secret)]
  if (!sent) return c.redirect(address, 303)
  const again = await mounted.fetch(requestAgain(c, address, sent), c.env)
  return again.ok ? c.newResponse(again.body, again) : page(c, 'Not sent', <Unsent sent={sent} />)
}

async function toSignIn(c: Visit): Promise<Response> {
  const url = new URL(pageAddress(c), c.req.url)
  const draft = c.var.form?.page && c.req.path !== pathTo('sign-out') && (await keepDraft(c, sentBy(c)))
  if (draft) url.searchParams.set('draft', draft)
  const next = url.pathname + url.search
  return c.redirect(withQuery(pathTo('sign-in'), { next: next === HOME ? undefined : next }), 303)
}

/** The console, to be mounted at `HOME`. Order matters: each route is behind the middleware above it. */
export const consoleApp = new Hono<ConsoleEnv>()
  .use(protectiveHeaders)
  .route('/assets', assets)
  .use(neverStored, readForm)
  .route('/sign-in', signIn)
  .use(requireViewer, requireFormToken)
  .post('/sign-out', async (c) => {
    await endSession(c)
    // Access still vouches for them, and would sign them in again at once.
    return c.redirect(withQuery(pathTo('sign-in'), { out: accessToken(c) && 1 }), 303)
  })
  .get('*', showDraft)
  .route('/', inbox)
  .route('/runs/:run/steps/:step', step)
  .route('/runs', runs)
  .route('/policies', policies)
  .route('/access', access)
  .route('/overview', overview)
  .route('/slack', slack)
  .all('*', (c) => {
    if (c.req.path === `${HOME}/`) return c.redirect(HOME)
    throw new Problem('not-found', 'The console has no such page.')
  })

const HEADINGS: Readonly<Record<number, string>> = {
  403: 'You may not do that',
  404: 'Not found',
  409: 'Things have moved on',
  503: 'The guard could not answer',
}

const UNEXPECTED = 'If you were changing something, check whether it took effect before you try again.'

consoleApp.onError(async (error, c) => {
  if (!(error instanceof Problem)) logError('console.failed', error, { route: routePath(c) })
  const problem = error instanceof Problem ? error : new Problem('unavailable', UNEXPECTED)
  const posted = c.req.method === 'POST'
  const from = pageAddress(c)
  if (problem.code === 'unauthenticated') return toSignIn(c)
  if (problem.code === 'second-admin-required') return done(c, pathTo('access'), problem.message)

  const status = PROBLEM_STATUS[problem.code]
  const sent = posted && c.var.viewer ? sentBy(c, problem) : undefined
  // After a sign-in in another tab, a form of ours carries the token of the session before.
  const isOurs = c.req.header('sec-fetch-site') === 'same-origin' || sent?.values.csrf === c.var.viewer?.formToken
  if (sent?.values.page && isOurs) {
    const again = await mounted.fetch(requestAgain(c, from, sent), c.env)
    if (again.ok) return new Response(again.body, { status, headers: again.headers })
  }
  const heading = HEADINGS[status] ?? 'That was refused'
  const content = (
    <div class="card">
      <Empty
        title={heading}
        level="h1"
        action={{ href: posted ? from : HOME, label: posted ? 'Go back' : 'Go to the inbox' }}
      >
        <Text value={inWords(problem)} />
      </Empty>
      {sent && <Unsent sent={sent} />}
    </div>
  )
  return (c.var.viewer ? page : bare)(c, heading, content, status)
})

const mounted: Hono<ConsoleEnv> = new Hono<ConsoleEnv>().route(HOME, consoleApp)
