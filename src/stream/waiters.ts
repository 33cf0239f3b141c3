/** Past this many, a request to wait is answered at once. */
const MAX_WAITERS = 4096

/** Requests that are held until something happens in their run. */
export class Waiters {
  readonly #byRun = new Map<string, Set<() => void>>()
  #count = 0

  get full(): boolean {
    return this.#count >= MAX_WAITERS
  }

  /** Resolves at the run's next receipt, or after `milliseconds`. */
  next(run: string, milliseconds: number): Promise<void> {
    const waiters = this.#byRun.get(run) ?? new Set()
    this.#byRun.set(run, waiters)
    this.#count++
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer)
        waiters.delete(done)
        if (waiters.size === 0) this.#byRun.delete(run)
        this.#count--
        resolve()
      }
      const timer = setTimeout(done, milliseconds)
      waiters.add(done)
    })
  }

  wake(run: string): void {
    for (const done of this.#byRun.get(run) ?? []) done()
  }
}
