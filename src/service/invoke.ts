import { timingSafeEqual } from 'node:crypto'
import type { z } from 'zod'
import type { ReplyOf, Route } from '../api/routes/route'
import { canonical, sha256 } from '../base/hash'
import { logError } from '../base/log'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import { refuseIfSeenRewound } from '../directory/log'
import { recordRefusal } from '../directory/refusals'
import type { Call } from '../engine/commands'
import { holdsAny } from '../engine/directory'
import type { Input, Operation, RootOperation } from './operation'
import type { Session } from './session'
import { openSession, type Visitor } from './session'
import { announcer, exportSoon } from './streams'

export interface RawInput<R extends Route = Route> {
  readonly params?: Input<R>['params']
  readonly query?: unknown
  /** A function is called only once the caller is known, so that a stranger's body is never read. */
  readonly body?: unknown
  readonly idempotencyKey?: string | undefined
}

/** Authenticates, authorises, validates and runs an operation. Every way into the guard comes through here. */
export async function invoke<R extends Route>(
  { route, handle }: Operation<R>,
  visitor: Visitor,
  raw: RawInput<R> = {},
): Promise<ReplyOf<R>> {
  const session = await openSession(visitor, route.cachedAuth === true)
  const { platform, tenant, principal } = session
  // No object sees this call, so nothing else would notice a key that a restore has brought back.
  if (!route.cachedAuth) await refuseIfSeenRewound(platform, tenant)
  try {
    authorise(route, session)
    const input = await validate(route, raw)
    const idempotency = idempotencyOf(
      raw.idempotencyKey,
      [tenant.id, principal.id, route.path, input.params],
      input.body,
    )
    return await handle(Object.assign(session, { idempotency }), input)
  } catch (error) {
    if (error instanceof Problem && PROBLEM_STATUS[error.code] === 403) {
      await recordRefusal(session, `${route.method} ${route.path}`, error.code).catch((failure: unknown) =>
        logError('refusal.unrecorded', failure, { tenant: tenant.id }),
      )
      exportSoon(platform, tenant)
    }
    throw error
  } finally {
    // Some changes, such as one that is held, are announced to nobody.
    if (!route.cachedAuth && route.method !== 'GET') exportSoon(platform, tenant)
  }
}

export async function invokeAsRoot<R extends Route>(
  { route, handle }: RootOperation<R>,
  { platform, token, correlationId }: Visitor,
  raw: RawInput<R>,
): Promise<ReplyOf<R>> {
  if (
    typeof token !== 'string' ||
    !timingSafeEqual(Buffer.from(sha256(token)), Buffer.from(sha256(platform.rootToken)))
  ) {
    throw new Problem('unauthenticated', "This needs the operator's root token.")
  }
  const input = await validate(route, raw)
  const idempotency = idempotencyOf(raw.idempotencyKey, [route.path, ...Object.values(input.params)], input.body)
  const principal = { id: '@root', kind: 'root' }
  return handle({ platform, principal, idempotency, correlationId, announce: announcer(platform) }, input)
}

function authorise({ roles, human, cachedAuth, method }: Route, { principal }: Session): void {
  if (roles && !holdsAny(principal, roles)) throw new Problem('forbidden', `This needs the role ${roles.join(' or ')}.`)
  if (human && principal.kind !== 'human') throw new Problem('forbidden', 'Only a human may do this.')
  // In a run, the engine knows what a suspended principal may still do.
  if (principal.status === 'suspended' && !cachedAuth && method !== 'GET')
    throw new Problem('suspended', `${principal.id} is suspended.`)
}

async function validate<R extends Route>({ query, body }: R, raw: RawInput<R>): Promise<Input<R>> {
  return {
    params: raw.params ?? {},
    query: query && parse(query, raw.query ?? {}, 'query'),
    body: body && parse(body, typeof raw.body === 'function' ? await raw.body() : (raw.body ?? {}), 'body'),
  } as Input<R>
}

export function parse<Value>(schema: z.ZodType<Value>, value: unknown, place: string): Value {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  const errors = parsed.error.issues
    .slice(0, 20)
    .map(({ path, message }) => ({ path: [place, ...path].join('.'), message: message.slice(0, 500) }))
  throw new Problem('invalid', errors.map(({ path, message }) => `${path}: ${message}.`).join(' '), { errors })
}

function idempotencyOf(given: string | undefined, scope: readonly unknown[], body: unknown): Call['idempotency'] {
  if (given === undefined) return undefined
  if (given.length === 0 || given.length > 255)
    throw new Problem('malformed', 'An Idempotency-Key has 1 to 255 characters.')
  // The key, which is never stored, salts the fingerprint: that outlives the run, and bodies can be guessed.
  return { key: sha256(canonical([...scope, given])), fingerprint: sha256(canonical([given, body])) }
}
