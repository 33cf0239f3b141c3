import { Hono } from 'hono'
import { MINUTE } from '../base/duration'
import { randomHex } from '../base/hash'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import { type CompanyAttempt, companiesOf, finishSignIn, startSignIn } from '../service/company'
import { UNTRUSTED } from '../service/jwt'
import { platformOf } from '../service/platform'
import { originOf } from '../service/request'
import { type ConsoleEnv, given, type Visit } from './context'
import { clearCookie, readCookie, writeCookie } from './cookies'
import { ownerOf } from './drafts'
import { pathTo, returnPath, withQuery } from './paths'
import { bare } from './respond'
import type { Credential } from './session'
import { Field, Refusal } from './ui/form'
import { Brand } from './ui/layout'
import { ACCESS, accessToken, signInWith } from './viewer'

const ATTEMPT_LIFETIME = 15 * MINUTE

/** A link, because the content policy would stop a form from being redirected to the provider. */
async function companyChoice(c: Visit, next: string | undefined) {
  const platform = await platformOf(c.env)
  const named = given(c.req.query('tenant'))
  const tenant = named ?? (await ownerOf(c))?.tenant
  const every = await companiesOf(platform, undefined)
  const own = tenant ? await companiesOf(platform, tenant) : every
  const companies = own === 'ambiguous' ? [] : own
  const offered = every === 'ambiguous' || every.length > 0
  return (
    offered && (
      <>
        {companies.map(({ id, issuer }) => (
          <div class="stack tight">
            <a class="button primary" href={withQuery(pathTo('sign-in', 'company'), { issuer: id, next })}>
              Sign in with your company
            </a>
            <small class="muted">At {new URL(issuer).host}</small>
          </div>
        ))}
        {(every === 'ambiguous' || companies.length === 0) && (
          <form class="stack" method="get" action={pathTo('sign-in')}>
            <input type="hidden" name="next" value={next} />
            <Field
              label="Your company's tenant"
              hint={named && companies.length === 0 ? 'No tenant of this name has company sign-in.' : undefined}
            >
              <input name="tenant" value={tenant} autocapitalize="none" required />
            </Field>
            <button type="submit">Find your company</button>
          </form>
        )}
      </>
    )
  )
}

async function signInPage(c: Visit, next: string | undefined, problem?: Problem): Promise<Response> {
  const company = await companyChoice(c, next)
  const content = (
    <div class="card stack">
      <Brand />
      <h1>Sign in</h1>
      <p class="muted">
        {/[?&]draft=/.test(next ?? '')
          ? 'Your session has ended. What you typed is kept for an hour, and comes back when you sign in.'
          : 'Approve what agents ask to do, and audit what they did.'}
      </p>
      <Refusal problem={problem} />
      {company}
      <form class="stack" method="post" action={pathTo('sign-in')}>
        <input type="hidden" name="next" value={next} />
        <Field label="API key or JWT" hint="Your own key, or a token from an issuer that your tenant trusts.">
          <input name="credential" type="password" autocomplete="current-password" required autofocus={!company} />
        </Field>
        <button type="submit" class={company ? undefined : 'primary'}>
          Sign in
        </button>
      </form>
    </div>
  )
  return bare(c, 'Sign in', content, problem && PROBLEM_STATUS[problem.code])
}

/** Shows the sign-in page again, with the reason, if `proceed` is refused. */
const orAgain = (c: Visit, next: string | undefined, proceed: () => Promise<Response>): Promise<Response> =>
  proceed().catch((problem: unknown) => {
    if (!(problem instanceof Problem)) throw problem
    // Access may stand before a guard that has not been told to trust it, whose people use their keys.
    return signInPage(c, next, c.req.method === 'GET' && problem.message.includes(UNTRUSTED) ? undefined : problem)
  })

async function enter(c: Visit, credential: Credential, next: string | undefined): Promise<Response> {
  await signInWith(c, credential)
  return c.redirect(returnPath(next, originOf(c)), 303)
}

export const signIn = new Hono<ConsoleEnv>()
  .get('/', (c) => {
    const { next, out } = c.req.query()
    return accessToken(c) && !out ? orAgain(c, next, () => enter(c, ACCESS, next)) : signInPage(c, next)
  })
  .post('/', (c) => {
    const { credential, next } = c.var.form
    return orAgain(c, next, () => enter(c, given(credential) ?? '', next))
  })
  .get('/company', (c) => {
    const { issuer = '', next } = c.req.query()
    // Any tenant can name a provider, so another site's link must not lead straight to one.
    if (c.req.header('sec-fetch-site')?.endsWith('-site')) return signInPage(c, next)
    return orAgain(c, next, async () => {
      const redirectUri = originOf(c) + pathTo('sign-in', 'callback')
      const attempt = { issuer, redirectUri, state: randomHex(16), nonce: randomHex(16), verifier: randomHex(32) }
      const url = await startSignIn(await platformOf(c.env), attempt)
      // One cookie each, so that two tabs can sign in at once.
      writeCookie(c, `interlock_attempt_${attempt.state}`, JSON.stringify({ ...attempt, next }), ATTEMPT_LIFETIME)
      return c.redirect(url, 303)
    })
  })
  .get('/callback', (c) => {
    const answer = new URL(c.req.url).searchParams
    const cookie = `interlock_attempt_${answer.get('state')}` as const
    const kept = readCookie(c, cookie)
    if (!kept) {
      const problem = new Problem(
        'unauthenticated',
        'That sign-in has expired, or began in another browser. Try again.',
      )
      return signInPage(c, undefined, problem)
    }
    clearCookie(c, cookie)
    const { next, ...attempt }: CompanyAttempt & { next?: string } = JSON.parse(kept)
    return orAgain(c, next, async () => enter(c, await finishSignIn(await platformOf(c.env), attempt, answer), next))
  })
