/** A map that drops its least recently used entries once their weights pass `capacity`. */
export class Cache<Value> {
  readonly #entries = new Map<string, { value: Value; weight: number }>()
  #weight = 0

  constructor(readonly capacity: number) {}

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key)
    if (!entry) return undefined
    this.#entries.delete(key)
    this.#entries.set(key, entry)
    return entry.value
  }

  /** The newest entry is kept whatever its weight, so that what was just loaded can be used. */
  set(key: string, value: Value, weight = 1): Value {
    this.delete(key)
    while (this.#weight + weight > this.capacity && this.#entries.size > 0) {
      this.delete(this.#entries.keys().next().value as string)
    }
    this.#entries.set(key, { value, weight })
    this.#weight += weight
    return value
  }

  delete(key: string): void {
    this.#weight -= this.#entries.get(key)?.weight ?? 0
    this.#entries.delete(key)
  }

  clear(): void {
    this.#entries.clear()
    this.#weight = 0
  }
}
