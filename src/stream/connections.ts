import { LIMITS } from '../base/limits'

/** Lets each run have a few calls open at a time. The rest wait here, in order, before their timeouts start. */
export class Connections {
  /** By run: how many calls are open, and a function to start each that waits. */
  readonly #runs = new Map<string, { open: number; readonly waiting: (() => void)[] }>()

  async use<Result>(run: string, call: () => Promise<Result>): Promise<Result> {
    const pool = this.#runs.get(run) ?? { open: 0, waiting: [] }
    this.#runs.set(run, pool)
    if (pool.open === LIMITS.connections) await new Promise<void>((start) => pool.waiting.push(start))
    else pool.open++
    try {
      return await call()
    } finally {
      const next = pool.waiting.shift()
      if (next) next()
      else if (--pool.open === 0) this.#runs.delete(run)
    }
  }
}
