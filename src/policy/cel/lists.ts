import {
  type CelFunc,
  CelScalar,
  type CelValue,
  celFunc,
  celList,
  celMethod,
  isCelList,
  isCelMap,
  listType,
} from '@bufbuild/cel'
import { add, decimal } from '../../base/decimal'
import type { Meter } from '../work'
import { PAIRS } from './syntax'
import { lazyMap, type MapKey, toKey, toNumber } from './values'

const { DOUBLE, DYN } = CelScalar
const LIST = listType(DYN)

/** What one exact addition costs, in units of work, before its digits are counted. */
const ADDITION_WORK = 10

/** In decimals, as budgets add, so that 0.1 and 0.2 make 0.3. */
function sum(items: Iterable<CelValue>, meter: Meter): number {
  let total = decimal(0)
  for (const item of items) {
    total = add(total, decimal(toNumber(item)))
    meter.spend(ADDITION_WORK + total.length / 4)
  }
  return toNumber(Number(total))
}

/** One level deep. */
function flatten(items: Iterable<CelValue>, meter: Meter): CelValue[] {
  return [...items].flatMap((item) => {
    meter.spend(isCelList(item) ? 1 + item.size : 1)
    return isCelList(item) ? [...item] : [item]
  })
}

/** Where maps share a key, the last one's value stands. */
function merge(maps: Iterable<CelValue>, meter: Meter): CelValue {
  const merged = new Map<MapKey, CelValue>()
  for (const map of maps) {
    if (!isCelMap(map)) throw new Error('merge() needs a list of maps')
    meter.spend(1 + 2 * map.size)
    for (const [key, value] of map) merged.set(toKey(key), value)
  }
  const keys = [...merged.keys()]
  return lazyMap(
    (key) => merged.get(key),
    () => keys,
  )
}

function pairs(range: CelValue, meter: Meter): CelValue[] {
  if (!isCelList(range) && !isCelMap(range)) throw new Error('a macro needs a list or a map')
  meter.spend(2 * range.size)
  if (isCelList(range)) return Array.from(range, (item, index) => celList([BigInt(index), item]))
  return Array.from(range.keys(), (key) => celList([key, range.get(key) ?? null]))
}

/** Standard CEL can test and transform a list, but cannot reduce one to a total or a map. */
export const listFunctions = (meter: () => Meter): CelFunc[] => [
  celFunc(PAIRS, [DYN], LIST, (range) => pairs(range, meter())),
  celMethod('sum', LIST, [], DOUBLE, function () {
    return sum(this, meter())
  }),
  celMethod('flatten', LIST, [], LIST, function () {
    return flatten(this, meter())
  }),
  celMethod('merge', LIST, [], DYN, function () {
    return merge(this, meter())
  }),
  celMethod('reverse', LIST, [], LIST, function () {
    meter().spend(this.size)
    return [...this].reverse()
  }),
]
