import { type CelMap, type CelValue, celList, celMap, isCelList, isCelMap, isCelUint } from '@bufbuild/cel'
import { isReflectMessage } from '@bufbuild/protobuf/reflect'
import { type Timestamp, TimestampSchema, timestampDate } from '@bufbuild/protobuf/wkt'
import { isObject, type Json } from '../../base/json'
import { LIMITS } from '../../base/limits'
import type { Meter } from '../work'

export type MapKey = string | number | boolean

/** The library's `has` misses a key whose value is null. */
function has(this: CelMap, key: MapKey): boolean {
  return this.get(key) !== undefined
}

export const mapOf = (entries: Iterable<readonly [string, CelValue]>): CelMap =>
  Object.assign(celMap(new Map(entries)), { has })

/** Never hand the library a plain object: it would read a member named `$typeName` as a protobuf message. */
export function fromJson(value: Json): CelValue {
  if (typeof value !== 'object' || value === null) return value
  if (!isObject(value)) return celList(value.map(fromJson))
  return mapOf(Object.entries(value).map(([key, member]) => [key, fromJson(member)]))
}

interface Lazy {
  lookUp(key: MapKey): CelValue | undefined
  list(): readonly MapKey[]
}

const entriesOf = ({ lookUp, list }: Lazy): Map<MapKey, CelValue | undefined> =>
  new Map(list().map((key) => [key, lookUp(key)]))

/** The library knows its maps by a mark that only they have, so this one inherits from an empty one. */
const LAZY_MAP: ThisType<Lazy> = {
  __proto__: celMap(new Map()),
  has,
  get(key: CelValue) {
    return this.lookUp(toKey(key))
  },
  get size() {
    return this.list().length
  },
  keys() {
    return this.list().values()
  },
  values() {
    return entriesOf(this).values()
  },
  entries() {
    return entriesOf(this).entries()
  },
}

/** A map that is read key by key, so that a rule costs the same however much a run has learned. */
export const lazyMap = (lookUp: Lazy['lookUp'], list: Lazy['list']): CelMap =>
  Object.assign(Object.create(LAZY_MAP), { lookUp, list })

export function toKey(value: CelValue): MapKey {
  if (typeof value === 'string' || typeof value === 'boolean') return value
  if (typeof value === 'number' || typeof value === 'bigint' || isCelUint(value)) return toNumber(value)
  throw new Error('a key must be a string, a number or a boolean')
}

export function toNumber(value: CelValue): number {
  const number = isCelUint(value) ? value.value : value
  if (typeof number === 'number' && Number.isFinite(number)) return number
  if (typeof number === 'bigint' && Number.isSafeInteger(Number(number))) return Number(number)
  throw new Error('it is not a finite number that JSON can hold')
}

export function toJson(value: CelValue, meter: Meter, depth = 1): Json {
  meter.spend(typeof value === 'string' ? 1 + value.length / 16 : 1)
  if (depth > LIMITS.jsonDepth) throw new Error(`it is nested past the depth limit of ${LIMITS.jsonDepth}`)
  if (typeof value === 'string') return value.toWellFormed()
  if (value === null || typeof value === 'boolean') return value
  if (isCelList(value)) return Array.from(value, (item) => toJson(item, meter, depth + 1))
  if (isCelMap(value)) {
    return Object.fromEntries(
      Array.from(value, ([key, member]) => [String(toKey(key)).toWellFormed(), toJson(member, meter, depth + 1)]),
    )
  }
  if (isReflectMessage(value, TimestampSchema)) return timestampDate(value.message as Timestamp).toISOString()
  return toNumber(value)
}
