import type { ParamNames, Parsed, ReplyOf, Route } from '../api/routes/route'
import type { Author } from '../directory/change'
import type { Session } from './session'

export interface Input<R extends Route> {
  readonly params: Readonly<Record<ParamNames<R['path']>, string>>
  readonly query: Parsed<R, 'query'>
  readonly body: Parsed<R, 'body'>
}

/** A route, and what the guard does for it. HTTP, the console and the MCP gateway all reach it through `invoke`. */
export interface Operation<R extends Route = Route, Caller = Session> {
  readonly route: R
  handle(caller: Caller, input: Input<R>): Promise<ReplyOf<R>>
}

export type RootOperation<R extends Route = Route> = Operation<R, Omit<Author, 'tenant'>>

export const operation = <R extends Route>(route: R, handle: Operation<R>['handle']): Operation<R> => ({
  route,
  handle,
})

export const rootOperation = <R extends Route>(route: R, handle: RootOperation<R>['handle']): RootOperation<R> => ({
  route,
  handle,
})
