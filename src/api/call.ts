import type { z } from 'zod'
import type { Page } from './common'
import type { PublicKey } from './receipts'
import type { ROOT_ROUTES, ROUTES } from './routes'
import type { ParamNames, Parsed, ReplyOf } from './routes/route'

// The types of a client's call. They derive from the route table, so the SDK cannot drift from the server.

type Table = typeof ROUTES & typeof ROOT_ROUTES

type Signature<R> = { reply: ReplyOf<R> } & (R extends { body: infer Body extends z.ZodType }
  ? { body: R extends { text: true } ? string | object : z.input<Body> }
  : unknown) &
  (R extends { query: z.ZodType } ? { query: Partial<Parsed<R, 'query'>> } : unknown)

/** The API, by method and path. */
export type Routes = {
  [Id in keyof Table as `${Table[Id]['method']} ${Table[Id]['path']}`]: Signature<Table[Id]>
} & { 'GET /.well-known/jwks.json': { reply: { keys: PublicKey[] } } }

export type Route = keyof Routes
export type ListRoute = { [R in Route]: Routes[R]['reply'] extends Page<unknown> ? R : never }[Route]
export type ItemOf<R extends ListRoute> = Routes[R]['reply'] extends Page<infer Item> ? Item : never
export type BodyOf<R extends Route> = Routes[R] extends { body: infer Body } ? Body : never

/** A request, whatever its route. */
export interface Parts {
  readonly params?: Readonly<Record<string, string>>
  readonly query?: object
  readonly body?: unknown
  /** Default: a new one, which this call's retries share. */
  readonly idempotencyKey?: string
  /** Milliseconds for which to go on trying after the connection's `retries`. */
  readonly patience?: number
  readonly signal?: AbortSignal | undefined
  /** With a step's `wait`: its latest receipt. A socket then holds the wait until the step has another. */
  readonly after?: string | undefined
}

/** A member that may be left out when it would be empty. */
type Member<Name extends string, Value> =
  Record<string, never> extends Value ? { [N in Name]?: Value } : { [N in Name]: Value }

type PartsOf<R extends Route> = Pick<Parts, 'idempotencyKey' | 'patience' | 'signal' | 'after'> &
  Member<'params', Record<ParamNames<R>, string>> &
  (Routes[R] extends { body: infer Body } ? Member<'body', Body> : unknown) &
  (Routes[R] extends { query: infer Query } ? { query?: Query } : unknown)

export type ArgumentsOf<R extends Route> = object extends PartsOf<R> ? [parts?: PartsOf<R>] : [parts: PartsOf<R>]

export type CallRoute = <R extends Route>(route: R, ...parts: ArgumentsOf<R>) => Promise<Routes[R]['reply']>
