import type { SignedIn } from '../directory/change'
import type { Platform } from '../platform'
import type { Answer, Envelope } from '../stream/protocol'
import { authenticate, type Vouched } from './authenticate'
import type { McpResource } from './mcp-resource'
import { announcer } from './streams'

/** Who is calling, before that has been checked. */
export interface Visitor {
  readonly platform: Platform
  readonly token: string | Vouched
  /** Where the guard was reached. */
  readonly origin: string
  readonly correlationId?: string | undefined
  readonly traceparent?: string | undefined
  /** The fixed MCP URL that it came to. */
  readonly resource?: McpResource
  /** For a call that arrived at its run's object, as a socket's frame does: hands it straight to that object. */
  readonly serve?: (envelope: Envelope) => Promise<Answer>
}

/** One request of an authenticated principal. */
export interface Session extends SignedIn, Pick<Visitor, 'origin' | 'serve'> {
  /** When its credential must be checked again. */
  readonly expiresAt: number
  /** Its tenant and principal were read from D1 for this request, and not from the isolate's cache. */
  readonly fresh: boolean
  /** Makes it fresh. Throws if the credential no longer stands. */
  refresh(): Promise<void>
}

export async function openSession({ token, resource, ...visitor }: Visitor, mayBeCached: boolean): Promise<Session> {
  const { platform } = visitor
  let refreshing: Promise<unknown> | undefined
  const session: Session = {
    ...visitor,
    ...(await authenticate(platform, token, mayBeCached, resource)),
    announce: announcer(platform),
    async refresh() {
      if (session.fresh) return
      refreshing ??= authenticate(platform, token, false, resource).then((current) => Object.assign(session, current))
      await refreshing
    },
  }
  return session
}

/** A cached tenant can show that a thing exists, and only D1 that it does not. */
export async function confirmed<Value>(session: Session, lookUp: () => Value | Promise<Value>): Promise<Value> {
  const found = await lookUp()
  if (found || session.fresh) return found
  await session.refresh()
  return lookUp()
}
