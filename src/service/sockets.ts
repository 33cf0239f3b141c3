import { z } from 'zod'
import { SOCKET_ROUTES } from '../api/routes'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { InboxListener } from './inbox-object'
import { invoke } from './invoke'
import { operation } from './operation'
import { askRun, firstNameOf, locate } from './routing'
import type { RunCaller } from './run-sockets'
import type { Visitor } from './session'
import { inboxOf, objectOf, retrying } from './streams'

// Opening a socket. The Worker checks the caller, and hands the object an attachment, which says whose the socket is
// and outlasts hibernation.

const ATTACHMENT = 'x-attachment'
/** Under the platform's 16,384 bytes. */
const MAX_ATTACHMENT = 16_000

function upgradeRequest(attachment: RunCaller | InboxListener): Request {
  const text = encodeURIComponent(JSON.stringify(attachment))
  if (text.length > MAX_ATTACHMENT)
    throw new Problem('too-large', 'This credential is too long for a socket. Use HTTP.')
  return new Request('https://object/', { headers: { upgrade: 'websocket', [ATTACHMENT]: text } })
}

export const attachmentIn = <Attachment>({ headers }: Request): Attachment =>
  JSON.parse(decodeURIComponent(headers.get(ATTACHMENT) ?? ''))

const TOO_MANY = 429

/** In the object. */
export function acceptSocket(ctx: DurableObjectState, attachment: { principal: string }, ...tags: string[]): Response {
  const own = `principal ${attachment.principal}`
  if (ctx.getWebSockets(own).length >= LIMITS.sockets) return new Response(null, { status: TOO_MANY })
  const { 0: client, 1: server } = new WebSocketPair()
  ctx.acceptWebSocket(server, [own, ...tags])
  server.serializeAttachment(attachment)
  return new Response(null, { status: 101, webSocket: client })
}

async function upgrade(
  { headers }: Request,
  object: () => Pick<Fetcher, 'fetch'>,
  attachment: RunCaller | InboxListener,
): Promise<Response> {
  if (headers.get('upgrade')?.toLowerCase() !== 'websocket')
    throw new Problem('malformed', 'This route is a WebSocket. Send `Upgrade: websocket`.')
  const response = await retrying(() => object().fetch(upgradeRequest(attachment)))
  if (response.status !== TOO_MANY) return response
  throw new Problem(
    'rate-limited',
    `A principal has a limit of ${LIMITS.sockets} sockets here. Close one, or use HTTP.`,
  )
}

const reply = z.custom<Response>()

export function openRunSocket(request: Request, visitor: Visitor, run: string): Promise<Response> {
  const { token, origin, correlationId, traceparent } = visitor
  const open = operation({ ...SOCKET_ROUTES.openRunSocket, reply }, async (session) => {
    const { status, ended_at } = await askRun(session, { type: 'getRun', run })
    if (ended_at !== null) throw new Problem('run-ended', `The run is ${status}.`)
    const log = await locate(session, run)
    const caller = { token, origin, correlationId, traceparent, run, principal: session.principal.id }
    return upgrade(request, () => objectOf(session.platform, session.tenant, log), caller)
  })
  return invoke(open, visitor)
}

export function openInboxSocket(request: Request, visitor: Visitor, query: unknown): Promise<Response> {
  const open = operation({ ...SOCKET_ROUTES.openInboxSocket, reply }, async (session, { query: { kind, stream } }) => {
    const { platform, tenant, principal, expiresAt } = session
    const listener = {
      tenant: tenant.id,
      epoch: tenant.epoch,
      principal: principal.id,
      roles: principal.roles,
      expiresAt,
      kind,
    }
    return upgrade(request, () => inboxOf(platform, tenant.id), {
      ...listener,
      stream: await firstNameOf(session, stream),
    })
  })
  return invoke(open, visitor, { query })
}
