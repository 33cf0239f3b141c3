import { LRUCache } from 'lru-cache'

/** A map that drops its least recently used entries once their weights pass `capacity`. */
export class Cache<Value extends NonNullable<unknown>> {
  readonly #entries: LRUCache<string, Value>

  constructor(readonly capacity: number) {
    this.#entries = new LRUCache({ maxSize: capacity })
  }

  get(key: string): Value | undefined {
    return this.#entries.get(key)
  }

  /** The newest entry is kept whatever its weight, so that what was just loaded can be used. */
  set(key: string, value: Value, weight = 1): Value {
    // The library keeps the old weight of a value that it already holds.
    this.#entries.delete(key)
    this.#entries.set(key, value, { size: Math.min(Math.ceil(weight) || 1, this.capacity) })
    return value
  }

  delete(key: string): void {
    this.#entries.delete(key)
  }
}
