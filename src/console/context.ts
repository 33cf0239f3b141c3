import type { Context } from 'hono'
import type { Page } from '../api/common'
import type { Me, TenantView } from '../api/directory'
import type { ReplyOf, Route } from '../api/routes/route'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import { invoke, type RawInput } from '../service/invoke'
import type { Operation } from '../service/operation'
import type { AppEnv } from '../service/request'
import type { Visitor } from '../service/session'

/** The person who is signed in. */
export interface Viewer {
  readonly me: Me
  readonly tenant: TenantView
  readonly formToken: string
  /** These two only decide what is offered. The operations decide what is allowed. */
  readonly isAdmin: boolean
  readonly audits: boolean
}

export type Form = Readonly<Record<string, string | undefined>>

export type ConsoleEnv = AppEnv & { Variables: { visitor: Visitor; viewer: Viewer; form: Form } }
export type Visit = Context<ConsoleEnv>

/** The console's only way to data, so it has exactly the API's permissions. A form sent twice takes effect once. */
export const call = <R extends Route>(
  c: Visit,
  operation: Operation<R>,
  input: RawInput<R> = {},
): Promise<ReplyOf<R>> =>
  invoke(operation, c.var.visitor, {
    ...input,
    idempotencyKey: operation.route.method === 'POST' ? c.var.form.nonce : undefined,
  })

/** For a page that is only a form, so that nobody fills it in to be refused. */
export function requireAdmin(c: Visit): void {
  if (!c.var.viewer.isAdmin) throw new Problem('forbidden', 'Only an admin may do this.')
}

type ItemOf<R> = ReplyOf<R> extends Page<infer Item> ? Item : never

/** Every item of a list, read a page at a time. */
export async function* each<R extends Route>(
  c: Visit,
  operation: Operation<R>,
  input: Pick<RawInput<R>, 'params'> & { readonly query?: object } = {},
): AsyncGenerator<ItemOf<R>> {
  let cursor: string | undefined
  do {
    const query = { ...input.query, cursor, limit: LIMITS.pageItems }
    const page = (await call(c, operation, { ...input, query })) as Page<ItemOf<R>>
    yield* page.items
    cursor = page.cursor ?? undefined
  } while (cursor)
}

export async function take<Item>(items: AsyncIterable<Item>, most: number): Promise<{ items: Item[]; more: boolean }> {
  const taken: Item[] = []
  for await (const item of items) {
    if (taken.length === most) return { items: taken, more: true }
    taken.push(item)
  }
  return { items: taken, more: false }
}

/** A field that was left blank was not given. */
export const given = (text: string | undefined): string | undefined => text?.trim() || undefined

/** Names typed with commas or spaces between them. */
export const namesIn = (text = ''): string[] => text.split(/[\s,]+/).filter(Boolean)
