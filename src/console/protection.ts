import type { MiddlewareHandler } from 'hono'
import { secureHeaders } from 'hono/secure-headers'
import { timingSafeEqual } from 'hono/utils/buffer'
import { Problem } from '../base/problem'
import { readText } from '../service/request'
import type { ConsoleEnv } from './context'

const [SELF, NONE] = [["'self'"], ["'none'"]]

export const protectiveHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    styleSrc: SELF,
    scriptSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    formAction: SELF,
    baseUri: NONE,
    frameAncestors: NONE,
  },
  xFrameOptions: 'DENY',
  // With no-referrer, a browser would send `Origin: null` on our own forms.
  referrerPolicy: 'same-origin',
  // The operator's other subdomains are not ours to decide for.
  strictTransportSecurity: 'max-age=15552000',
})

export const neverStored: MiddlewareHandler = async (c, next) => {
  await next()
  c.header('cache-control', 'no-store')
}

const forged = (): Problem =>
  new Problem('forbidden', 'This form did not come from your console session. Check it and send it again.')

/** Reads a posted form, unless the browser says that another site sent it. This covers signing in too. */
export const readForm: MiddlewareHandler<ConsoleEnv> = async (c, next) => {
  const posted = c.req.method === 'POST'
  const { origin } = new URL(c.req.url)
  const isOurs =
    (c.req.header('sec-fetch-site') ?? 'same-origin') === 'same-origin' && (c.req.header('origin') ?? origin) === origin
  if (posted && !isOurs) throw forged()
  const fields = posted ? [...new URLSearchParams(await readText(c))] : []
  // Browsers send every line break as CRLF.
  c.set('form', Object.fromEntries(fields.map(([name, value]) => [name, value.replaceAll('\r\n', '\n')])))
  await next()
}

export const requireFormToken: MiddlewareHandler<ConsoleEnv> = async (c, next) => {
  if (c.req.method === 'POST' && !(await timingSafeEqual(c.var.form.csrf ?? '', c.var.viewer.formToken))) throw forged()
  await next()
}
