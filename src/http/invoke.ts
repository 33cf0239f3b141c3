import { timingSafeEqual } from 'node:crypto'
import type { z } from 'zod'
import { canonical, sha256 } from '../base/hash'
import { logError } from '../base/log'
import { PROBLEM_STATUS, Problem } from '../base/problem'
import { authenticate } from '../directory/authenticate'
import type { Session } from '../directory/change'
import { refuseIfSeenRewound } from '../directory/log'
import { recordRefusal } from '../directory/refusals'
import type { Call } from '../engine/commands'
import { holdsAny } from '../engine/directory'
import type { Platform } from '../platform'
import { Stale } from '../stream/client'
import type { Input, Operation, RootOperation } from './operation'

/** Who is calling, before that has been checked. */
export interface Visitor {
  readonly platform: Platform
  readonly token: string
  readonly origin: string
  readonly correlationId?: string | undefined
}

export interface RawInput<Path extends string> {
  readonly params?: Input<Path, unknown, unknown>['params']
  readonly query?: unknown
  /** A function is called only once the caller is known, so that a stranger's body is never read. */
  readonly body?: unknown
  readonly idempotencyKey?: string | undefined
}

/** Authenticates, authorises, validates and runs an operation. Every way into the guard comes through here. */
export async function invoke<Path extends string, Query, Body, Reply>(
  operation: Operation<Path, Query, Body, Reply>,
  { platform, token, origin, correlationId }: Visitor,
  raw: RawInput<Path> = {},
): Promise<Reply> {
  let input: Input<Path, Query, Body> | undefined
  for (let cached = operation.warm === true; ; cached = false) {
    const { tenant, principal, caller, fresh } = await authenticate(platform, token, cached)
    const session = { platform, tenant, principal, caller, fresh, origin, correlationId }
    // No object sees this call, so nothing else would notice a key that a restore has brought back.
    if (!operation.warm) await refuseIfSeenRewound(platform, tenant)
    try {
      authorise(operation, session)
      input ??= await validate(operation, raw)
      const idempotency = idempotencyOf(
        raw.idempotencyKey,
        [tenant.id, principal.id, operation.path, input.params],
        input.body,
      )
      return await operation.handle({ ...session, idempotency }, input)
    } catch (error) {
      if (error instanceof Stale && !fresh) continue
      if (error instanceof Problem && PROBLEM_STATUS[error.code] === 403) {
        await recordRefusal(session, `${operation.method} ${operation.path}`, error.code).catch((failure: unknown) =>
          logError('refusal.unrecorded', failure, { tenant: tenant.id }),
        )
      }
      throw error
    }
  }
}

export async function invokeAsRoot<Body, Reply>(
  operation: RootOperation<Body, Reply>,
  visitor: Visitor,
  raw: RawInput<string>,
): Promise<Reply> {
  const { platform, token, correlationId } = visitor
  if (!timingSafeEqual(Buffer.from(sha256(token)), Buffer.from(sha256(platform.rootToken)))) {
    throw new Problem('unauthenticated', "This needs the operator's root token.")
  }
  const { body } = await validate(operation, raw)
  const idempotency = idempotencyOf(raw.idempotencyKey, [operation.path], body)
  return operation.handle({ platform, principal: { id: '@root', kind: 'root' }, idempotency, correlationId }, body)
}

function authorise(
  { roles, human, warm, method }: Pick<Operation, 'roles' | 'human' | 'warm' | 'method'>,
  { principal }: Session,
): void {
  if (roles && !holdsAny(principal, roles)) throw new Problem('forbidden', `This needs the role ${roles.join(' or ')}.`)
  if (human && principal.kind !== 'human') throw new Problem('forbidden', 'Only a human may do this.')
  // In a run, the engine knows what a suspended principal may still do.
  if (principal.status === 'suspended' && !warm && method !== 'GET')
    throw new Problem('suspended', `${principal.id} is suspended.`)
}

async function validate<Path extends string, Query, Body>(
  { query, body }: { query?: z.ZodType<Query>; body?: z.ZodType<Body> },
  raw: RawInput<Path>,
): Promise<Input<Path, Query, Body>> {
  return {
    params: raw.params ?? ({} as Input<Path, Query, Body>['params']),
    query: (query && parse(query, raw.query ?? {}, 'query')) as Query,
    body: (body && parse(body, typeof raw.body === 'function' ? await raw.body() : (raw.body ?? {}), 'body')) as Body,
  }
}

function parse<Value>(schema: z.ZodType<Value>, value: unknown, place: string): Value {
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
