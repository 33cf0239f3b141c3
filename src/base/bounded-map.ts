/** Forgets its oldest key when it is full. For the SDK, which cannot use `Cache`: that library imports a Node module. */
export class BoundedMap<Value> extends Map<string, Value> {
  constructor(private readonly capacity: number) {
    super()
  }

  override set(key: string, value: Value): this {
    super.set(key, value)
    if (this.size > this.capacity) this.delete(this.keys().next().value as string)
    return this
  }
}
