import type { DIRECTIONS } from '../../api/policy-diff'
import { hashOf } from '../../base/hash'
export type Direction = (typeof DIRECTIONS)[number]

/** Undefined where the two sides mean the same. */
export type Shift = Direction | undefined

export const same = (before: unknown, after: unknown): boolean =>
  before === after || (typeof before === 'object' && typeof after === 'object' && hashOf(before) === hashOf(after))

/** Whatever loosens in part is loosened: that is what a reviewer must not miss. */
export const combined = (...shifts: Shift[]): Shift =>
  (['loosened', 'changed', 'tightened'] as const).find((direction) => shifts.includes(direction))

export const reversed = (shift: Shift): Shift =>
  shift === 'loosened' ? 'tightened' : shift === 'tightened' ? 'loosened' : shift

export const unordered = (before: unknown, after: unknown): Shift => (same(before, after) ? undefined : 'changed')

export const higherIsLooser = (before: number, after: number): Shift =>
  before === after ? undefined : after > before ? 'loosened' : 'tightened'

export const higherIsTighter = (before: number, after: number): Shift => higherIsLooser(after, before)

/** `order` runs from the loosest to the tightest. */
export const ranked = <Value>(order: readonly Value[], before: Value, after: Value): Shift =>
  higherIsTighter(order.indexOf(before), order.indexOf(after))

export function moreIsLooser(before: readonly string[] = [], after: readonly string[] = []): Shift {
  const [old, next] = [new Set(before), new Set(after)]
  return after.some((item) => !old.has(item)) ? 'loosened' : next.size < old.size ? 'tightened' : undefined
}

export function moreIsTighter(before: readonly string[] = [], after: readonly string[] = []): Shift {
  const [old, next] = [new Set(before), new Set(after)]
  return before.some((item) => !next.has(item)) ? 'loosened' : next.size > old.size ? 'tightened' : undefined
}

/** For a check that may be absent: adding it tightens, and removing it loosens. */
export function restriction<Value>(
  before: Value | undefined,
  after: Value | undefined,
  compare: (before: Value, after: Value) => Shift = unordered,
): Shift {
  if (before === undefined) return after === undefined ? undefined : 'tightened'
  return after === undefined ? 'loosened' : compare(before, after)
}
