import type { Page } from '../../api/common'
import { LIMITS } from '../../base/limits'
import type { Row } from '../state/store'

export interface Paging {
  readonly after?: string | undefined
  readonly limit: number
}

/** A filter that matches little must not hold the object for long. */
const MAX_SCANNED = 5000

/** Gathers the rows that `present` turns into items. The cursor is the last key that was dealt with. */
export function pageOf<Value, Item>(
  rows: Iterable<Row<Value>>,
  limit: number,
  present: (value: Value) => Item | undefined,
): Page<Item> {
  const items: Item[] = []
  let [scanned, bytes, cursor] = [0, 0, '']
  for (const [key, value] of rows) {
    const item = present(value)
    const full = items.length >= limit || bytes > LIMITS.pageBytes
    if ((item !== undefined && full) || ++scanned > MAX_SCANNED) return { items, cursor }
    cursor = key
    if (item === undefined) continue
    items.push(item)
    bytes += JSON.stringify(item).length
  }
  return { items, cursor: null }
}
