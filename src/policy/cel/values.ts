import { type CelMap, type CelValue, celList, celMap, isCelList, isCelMap, isCelUint } from '@bufbuild/cel'
import { isReflectMessage } from '@bufbuild/protobuf/reflect'
import { type Timestamp, TimestampSchema, timestampDate } from '@bufbuild/protobuf/wkt'
import { isObject, type Json, type JsonObject } from '../../base/json'
import { LIMITS } from '../../base/limits'
import type { Meter } from '../work'

export type MapKey = string | number | boolean

/** A map that is read key by key, so that a rule costs the same however much lies in it unread. */
abstract class LazyMap {
  protected abstract lookUp(key: MapKey): CelValue | undefined
  protected abstract list(): readonly MapKey[]

  get(key: CelValue): CelValue | undefined {
    return this.lookUp(toKey(key))
  }

  /** The library's version misses a key whose value is null. */
  has(key: CelValue): boolean {
    return this.get(key) !== undefined
  }

  get size(): number {
    return this.list().length
  }

  keys(): Iterable<MapKey> {
    return this.list().values()
  }

  *values(): Iterable<CelValue | undefined> {
    for (const key of this.list()) yield this.lookUp(key)
  }

  *entries(): Iterable<[MapKey, CelValue | undefined]> {
    for (const key of this.list()) yield [key, this.lookUp(key)]
  }
}

// `isCelMap` tests for a private symbol, which can be had only by inheriting from one of the library's maps.
Object.setPrototypeOf(LazyMap.prototype, celMap(new Map()))
const asMap = (map: LazyMap): CelMap => map as unknown as CelMap

class ComputedMap extends LazyMap {
  constructor(
    protected readonly lookUp: (key: MapKey) => CelValue | undefined,
    protected readonly list: () => readonly MapKey[],
    private readonly count = (): number => list().length,
  ) {
    super()
  }

  override get size(): number {
    return this.count()
  }
}

export const lazyMap = (...parts: ConstructorParameters<typeof ComputedMap>): CelMap => asMap(new ComputedMap(...parts))

/** Small until it is read, because one request can hold 350,000 of them. Nothing in it is converted twice. */
class JsonMap extends LazyMap {
  #keys: string[] | undefined
  #sorted: MapKey[] | undefined
  #nested: Map<MapKey, CelValue> | undefined

  constructor(private readonly json: JsonObject) {
    super()
  }

  protected lookUp(key: MapKey): CelValue | undefined {
    const member = typeof key === 'string' && Object.hasOwn(this.json, key) ? this.json[key] : undefined
    if (typeof member !== 'object' || member === null) return member
    this.#nested ??= new Map()
    if (!this.#nested.has(key)) this.#nested.set(key, fromJson(member))
    return this.#nested.get(key)
  }

  protected list(): readonly MapKey[] {
    this.#keys ??= Object.keys(this.json)
    return this.#keys
  }

  /** What a macro visits. Sorted, or the agent could make two `once` keys of one map by reordering it. */
  override keys(): Iterable<MapKey> {
    this.#sorted ??= this.list().toSorted()
    return this.#sorted.values()
  }
}

/** Never hand the library a plain object: it would read a member named `$typeName` as a protobuf message. */
export function fromJson(value: Json): CelValue {
  if (typeof value !== 'object' || value === null) return value
  return isObject(value) ? asMap(new JsonMap(value)) : celList(value.map(fromJson))
}

/** An object in which the members named read as null where they are absent. `has()` still tells. */
export function withNulls(object: JsonObject, names: readonly string[]): CelMap {
  const map = new JsonMap(object)
  const get = (key: CelValue): CelValue | undefined =>
    map.get(key) ?? (names.includes(key as string) ? null : map.get(key))
  return Object.assign(
    lazyMap(get, () => [...map.keys()]),
    { has: (key: CelValue) => map.has(key) },
  )
}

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
