export type Row<Value = unknown> = readonly [key: string, value: Value]

export interface Range {
  /** Start past this key. */
  readonly after?: string | undefined
  readonly reverse?: boolean
}

/** All that the engine knows of storage: JSON values under ordered ASCII keys. Values are never modified in place. */
export interface State {
  get(key: string): unknown
  scan(prefix: string, range?: Range): Iterable<Row>
}

/** Deletes every key with a prefix, apart from those that it spares. */
export interface Clearing {
  readonly prefix: string
  readonly spared: ReadonlySet<string>
}

export const clears = ({ prefix, spared }: Clearing, key: string): boolean => key.startsWith(prefix) && !spared.has(key)

/** Apply `cleared` first. A write of `undefined` deletes its key. */
export interface Changes {
  readonly cleared: readonly Clearing[]
  readonly writes: ReadonlyMap<string, unknown>
}

const NOTHING: State = { get: () => undefined, scan: () => [] }

/** Changes laid over a state that they do not touch. Over nothing, it is a complete state in memory. */
export class Draft implements State, Changes {
  readonly cleared: Clearing[] = []
  readonly writes = new Map<string, unknown>()

  constructor(private readonly base: State = NOTHING) {}

  get(key: string): unknown {
    return this.#covers(key) ? this.writes.get(key) : this.base.get(key)
  }

  *scan(prefix: string, range: Range = {}): Iterable<Row> {
    const precedes = (a: string, b: string): boolean => (range.reverse ? a > b : a < b)
    const own = [...this.writes]
      .filter(
        ([key, value]) => value !== undefined && key.startsWith(prefix) && (!range.after || precedes(range.after, key)),
      )
      .sort(([a], [b]) => (precedes(a, b) ? 1 : -1))
    for (const row of this.base.scan(prefix, range)) {
      while (own.length > 0 && precedes((own.at(-1) as Row)[0], row[0])) yield own.pop() as Row
      if (!this.#covers(row[0])) yield row
    }
    yield* own.reverse()
  }

  put(key: string, value: unknown): void {
    this.writes.set(key, value)
  }

  clear(clearing: Clearing): void {
    for (const key of this.writes.keys()) if (clears(clearing, key)) this.writes.delete(key)
    this.cleared.push(clearing)
  }

  apply({ cleared, writes }: Changes): void {
    for (const clearing of cleared) this.clear(clearing)
    for (const [key, value] of writes) this.put(key, value)
  }

  #covers(key: string): boolean {
    return this.writes.has(key) || this.cleared.some((clearing) => clears(clearing, key))
  }
}

/** The rows under one prefix, which all hold one type. */
export class Table<Value> {
  constructor(
    private readonly draft: Draft,
    readonly prefix: string,
    private readonly upgrade = (row: never): Value => row,
  ) {}

  get(key: string): Value | undefined {
    const row = this.draft.get(this.prefix + key)
    return row === undefined ? undefined : this.upgrade(row as never)
  }

  put(key: string, value: Value): void {
    this.draft.put(this.prefix + key, value)
  }

  delete(key: string): void {
    this.draft.put(this.prefix + key, undefined)
  }

  /** Keys come without the prefix. Copy the rows first if the loop writes to this table. */
  *scan({ after, reverse = false }: Range = {}): Iterable<Row<Value>> {
    for (const [key, value] of this.draft.scan(this.prefix, { after: after && this.prefix + after, reverse })) {
      yield [key.slice(this.prefix.length), this.upgrade(value as never)]
    }
  }

  values(): Value[] {
    return Array.from(this.scan(), ([, value]) => value)
  }

  within(part: string): Table<Value> {
    return new Table(this.draft, `${this.prefix}${part}/`, this.upgrade)
  }
}

/** A number as a key that sorts in order. */
export const ordinal = (value: number): string => String(value).padStart(16, '0')
