import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { CookieOptions } from 'hono/utils/cookie'
import { SECOND } from '../base/duration'
import type { Visit } from './context'

type Name = `interlock_${'session' | 'notice' | 'owner' | `attempt_${string}`}`

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]']

function optionsFor(c: Visit): CookieOptions {
  // Lax, because a link in a chat message must open signed in. No GET decides anything.
  const options = { path: '/', httpOnly: true, sameSite: 'Lax' } as const
  const { protocol, hostname } = new URL(c.req.url)
  // The __Host- prefix keeps a neighbouring subdomain from planting a cookie of its own.
  return protocol === 'http:' && LOOPBACK.includes(hostname) ? options : { ...options, secure: true, prefix: 'host' }
}

export const readCookie = (c: Visit, name: Name): string | undefined => getCookie(c, name, optionsFor(c).prefix)

export function writeCookie(c: Visit, name: Name, value: string, lifetime: number): void {
  setCookie(c, name, value, { ...optionsFor(c), maxAge: lifetime / SECOND })
}

export function clearCookie(c: Visit, name: Name): void {
  if (readCookie(c, name) !== undefined) deleteCookie(c, name, optionsFor(c))
}
