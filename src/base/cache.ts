interface Entry<Value, Key> {
  readonly key: Key
  value: Value
  weight: number
  older: Entry<Value, Key>
  newer: Entry<Value, Key>
}

/**
 * A map that drops its least recently used entries once their weights pass `capacity`. Their order is a ring of its
 * own, because deleting and adding one key of a large `Map` gets slower each time, until the map is rebuilt.
 */
export class Cache<Value, Key = string> {
  readonly #entries = new Map<Key, Entry<Value, Key>>()
  /** Stands between the newest entry and the oldest. */
  readonly #end = {} as Entry<Value, Key>
  #weight = 0

  constructor(readonly capacity: number) {
    this.#end.older = this.#end
    this.#end.newer = this.#end
  }

  get(key: Key): Value | undefined {
    const entry = this.#entries.get(key)
    return entry && this.#makeNewest(unlink(entry)).value
  }

  /** The newest entry is kept whatever its weight, so that what was just loaded can be used. */
  set(key: Key, value: Value, weight = 1): Value {
    const known = this.#entries.get(key)
    const entry = known ? unlink(known) : { key, value, weight: 0, older: this.#end, newer: this.#end }
    this.#weight += weight - entry.weight
    entry.value = value
    entry.weight = weight
    this.#entries.set(key, this.#makeNewest(entry))
    while (this.#weight > this.capacity && this.#entries.size > 1) this.delete(this.#end.newer.key)
    return value
  }

  delete(key: Key): void {
    const entry = this.#entries.get(key)
    if (!entry) return
    this.#weight -= unlink(entry).weight
    this.#entries.delete(key)
  }

  #makeNewest(entry: Entry<Value, Key>): Entry<Value, Key> {
    entry.older = this.#end.older
    entry.newer = this.#end
    entry.older.newer = entry
    this.#end.older = entry
    return entry
  }
}

function unlink<Value, Key>(entry: Entry<Value, Key>): Entry<Value, Key> {
  entry.older.newer = entry.newer
  entry.newer.older = entry.older
  return entry
}

/** Unbounded, so only for what lasts one call. A read that throws is not remembered. */
export function memoised<Key, Value>(read: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>()
  return (key) => {
    if (!known.has(key)) known.set(key, read(key))
    return known.get(key) as Value
  }
}
