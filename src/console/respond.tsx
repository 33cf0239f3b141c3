import { html } from 'hono/html'
import type { Child } from 'hono/jsx'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { MINUTE } from '../base/duration'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import type { Visit } from './context'
import { clearCookie, readCookie, writeCookie } from './cookies'
import { returnPath } from './paths'
import { Refusal, Unsent } from './ui/form'
import { Document, Shell } from './ui/layout'
import { PageContext, type Sent } from './ui/sent'
import { ViewerContext } from './ui/viewer'

export type Reply = Response | Promise<Response>

const send = (c: Visit, title: string, body: Child, status?: ContentfulStatusCode): Reply =>
  c.html(html`<!doctype html>${<Document title={title}>{body}</Document>}`, status)

/** A page for someone who is not signed in. */
export const bare = (c: Visit, title: string, content: Child, status?: ContentfulStatusCode): Reply =>
  send(c, title, <main class="bare">{content}</main>, status)

/** The address of the page that a posted form was on, or of the page that is asked for. */
export function pageAddress(c: Visit): string {
  const wanted = c.req.method === 'POST' ? (c.var.form?.page ?? c.req.header('referer')) : c.req.url
  return returnPath(wanted, new URL(c.req.url).origin)
}

export const sentBy = (c: Visit, problem?: Problem): Sent => ({ action: c.req.path, values: c.var.form ?? {}, problem })

const sentBefore = new WeakMap<Request, Sent>()

/** A request for the page at `address`, which will show that form as it was sent, and why it was refused. */
export function requestAgain(c: Visit, address: string, sent: Sent): Request {
  const request = new Request(new URL(address, c.req.url), { headers: c.req.raw.headers })
  sentBefore.set(request, sent)
  return request
}

function framed(c: Visit, title: string, content: Child, sent: Sent | undefined, status?: ContentfulStatusCode): Reply {
  // A background refresh must not use up a notice that is meant for another tab.
  const notice = c.req.header('x-refresh') ? undefined : readCookie(c, 'interlock_notice')
  if (notice) clearCookie(c, 'interlock_notice')
  const body = (
    <ViewerContext.Provider value={c.var.viewer}>
      <PageContext.Provider value={{ address: pageAddress(c), sent }}>
        <Shell path={c.req.path} notice={notice}>
          {content}
        </Shell>
      </PageContext.Provider>
    </ViewerContext.Provider>
  )
  return send(c, title, body, status)
}

export function page(c: Visit, title: string, content: Child, status?: ContentfulStatusCode): Reply {
  const sent = sentBefore.get(c.req.raw)
  const refusal = sent && [<Refusal problem={sent.problem} />, <Unsent sent={sent} />]
  return framed(c, title, [refusal, content], sent, status)
}

/** After a change. The notice goes in a cookie, so no link can put words in the console's mouth. */
export function done(c: Visit, path: string, notice: string): Response {
  writeCookie(c, 'interlock_notice', notice, MINUTE)
  return c.redirect(path, 303)
}

/** Tries a change, for a form that shows its refusal in a way of its own. Any other gets its page back as it was. */
export async function attempt(
  c: Visit,
  title: string,
  form: (problem: Problem) => Child,
  change: () => Promise<Response>,
): Promise<Response> {
  try {
    return await change()
  } catch (problem) {
    if (!(problem instanceof Problem) || ['unauthenticated', 'second-admin-required'].includes(problem.code))
      throw problem
    return framed(c, title, form(problem), sentBy(c, problem), PROBLEM_STATUS[problem.code])
  }
}
