import type { Page } from '../api/common'
import type { Paging } from '../engine/queries/paging'

/** Runs a query whose last two parameters are the key to start past and the number of rows. */
export async function readPage<Row>(
  query: D1PreparedStatement,
  parameters: readonly unknown[],
  { after, limit }: Paging,
  keyOf: (row: Row) => string | number,
): Promise<Page<Row>> {
  const { results } = await query.bind(...parameters, after ?? null, limit + 1).all<Row>()
  const items = results.slice(0, limit)
  const last = items.at(-1)
  return { items, cursor: results.length > limit && last ? String(keyOf(last)) : null }
}

export const mapPage = <From, To>({ items, cursor }: Page<From>, map: (item: From) => To): Page<To> => ({
  items: items.map(map),
  cursor,
})
