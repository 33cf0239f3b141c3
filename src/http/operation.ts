import type { z } from 'zod'
import type { Author, Session } from '../directory/change'

type ParamNames<Path extends string> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParamNames<Rest>
  : never

export interface Input<Path extends string, Query, Body> {
  readonly params: Readonly<Record<ParamNames<Path>, string>>
  readonly query: Query
  readonly body: Body
}

interface Described<Path extends string, Query, Body, Reply> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  readonly path: Path
  readonly summary: string
  /** Who may call it, in words. */
  readonly who: string
  readonly query?: z.ZodType<Query>
  readonly body?: z.ZodType<Body>
  /** The body is a policy's text, and is not parsed here. */
  readonly text?: true
  /** Without one, the reply is 204. */
  readonly reply?: z.ZodType<Reply>
  readonly created?: true
}

/** One thing that the API does. The routes, the OpenAPI document, the console and the MCP gateway all use this. */
export interface Operation<Path extends string = string, Query = unknown, Body = unknown, Reply = unknown>
  extends Described<Path, Query, Body, Reply> {
  /** The caller needs one of these. */
  readonly roles?: readonly string[]
  readonly human?: true
  /** A stream's object checks the caller, so authentication may come from the cache and D1 is not touched. */
  readonly warm?: true
  handle(session: Session, input: Input<Path, Query, Body>): Promise<NoInfer<Reply>>
}

/** One that takes the operator's root token. */
export interface RootOperation<Body = unknown, Reply = unknown> extends Described<string, unknown, Body, Reply> {
  handle(author: Omit<Author, 'tenant'>, body: Body): Promise<Reply>
}

export const operation = <const Path extends string, Query = undefined, Body = undefined, Reply = void>(
  definition: Operation<Path, Query, Body, Reply>,
): Operation<Path, Query, Body, Reply> => definition

export const ADMIN = { roles: ['admin'], who: 'admin' } as const
export const HUMAN_ADMIN = { ...ADMIN, human: true, who: 'a human admin' } as const
export const AUDITOR = { roles: ['admin', 'auditor'], who: 'auditor, admin' } as const
