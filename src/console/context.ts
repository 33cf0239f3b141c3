import type { Context } from 'hono'
import type { Page } from '../api/common'
import type { PrincipalView, TenantView } from '../api/directory'
import { LIMITS } from '../base/limits'
import { invoke, type RawInput, type Visitor } from '../http/invoke'
import type { Operation } from '../http/operation'
import type { AppEnv } from '../http/request'

/** The person who is signed in. */
export interface Viewer {
  readonly me: PrincipalView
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
export const call = <Path extends string, Query, Body, Reply>(
  c: Visit,
  operation: Operation<Path, Query, Body, Reply>,
  input: RawInput<Path> = {},
): Promise<Reply> =>
  invoke(operation, c.var.visitor, {
    ...input,
    idempotencyKey: operation.method === 'POST' ? c.var.form.nonce : undefined,
  })

type ListInput<Path extends string> = Pick<RawInput<Path>, 'params'> & { readonly query?: object }

/** Every item of a list, read a page at a time. */
export async function* each<Path extends string, Query, Item>(
  c: Visit,
  operation: Operation<Path, Query, undefined, Page<Item>>,
  input: ListInput<Path> = {},
): AsyncGenerator<Item> {
  let cursor: string | undefined
  do {
    const page = await call(c, operation, { ...input, query: { ...input.query, cursor, limit: LIMITS.pageItems } })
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
