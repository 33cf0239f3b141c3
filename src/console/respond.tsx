import { html } from 'hono/html'
import type { Child } from 'hono/jsx'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { MINUTE } from '../base/duration'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import type { Visit } from './context'
import { clearCookie, readCookie, writeCookie } from './cookies'
import { Document, Shell } from './ui/layout'
import { ViewerContext } from './ui/viewer'

export type Reply = Response | Promise<Response>

const send = (c: Visit, title: string, body: Child, status?: ContentfulStatusCode): Reply =>
  c.html(html`<!doctype html>${<Document title={title}>{body}</Document>}`, status)

/** A page for someone who is not signed in. */
export const bare = (c: Visit, title: string, content: Child, status?: ContentfulStatusCode): Reply =>
  send(c, title, <main class="bare">{content}</main>, status)

export function page(c: Visit, title: string, content: Child, status?: ContentfulStatusCode): Reply {
  // A background refresh must not use up a notice that is meant for another tab.
  const notice = c.req.header('x-refresh') ? undefined : readCookie(c, 'interlock_notice')
  if (notice) clearCookie(c, 'interlock_notice')
  const body = (
    <ViewerContext.Provider value={c.var.viewer}>
      <Shell path={c.req.path} notice={notice}>
        {content}
      </Shell>
    </ViewerContext.Provider>
  )
  return send(c, title, body, status)
}

/** After a change. The notice goes in a cookie, so no link can put words in the console's mouth. */
export function done(c: Visit, path: string, notice: string): Response {
  writeCookie(c, 'interlock_notice', notice, MINUTE)
  return c.redirect(path, 303)
}

/** Tries a change. If it is refused, its form comes back with the reason, and nothing typed is lost. */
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
    return page(c, title, form(problem), PROBLEM_STATUS[problem.code])
  }
}
