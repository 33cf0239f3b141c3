import type { z } from 'zod'

export type ParamNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never

export interface Route {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  readonly path: string
  readonly summary: string
  /** Who may call it, in words. */
  readonly who: string
  /** The caller needs one of these. */
  readonly roles?: readonly string[]
  readonly human?: true
  /** A stream's object checks the caller, so authentication may come from the cache, and D1 is not touched. */
  readonly cachedAuth?: true
  readonly query?: z.ZodType
  readonly body?: z.ZodType
  /** The body is a policy's text, and is not parsed as JSON. */
  readonly text?: true
  /** Without one, the reply is 204. */
  readonly reply?: z.ZodType
  readonly created?: true
}

export const route = <const Definition extends Route>(definition: Definition): Definition => definition

/** The value of one of a route's schemas, once it is parsed. */
export type Parsed<R, Part extends 'query' | 'body' | 'reply', Otherwise = undefined> =
  R extends Record<Part, infer Schema extends z.ZodType> ? z.output<Schema> : Otherwise

export type ReplyOf<R> = Parsed<R, 'reply', void>

export const ADMIN = { roles: ['admin'], who: 'admin' } as const
export const HUMAN_ADMIN = { ...ADMIN, human: true, who: 'a human admin' } as const
export const AUDITOR = { roles: ['admin', 'auditor'], who: 'auditor, admin' } as const
