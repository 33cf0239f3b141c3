/** Watching a write costs a lone caller about 4%, so an object that has seen no crowd lately watches one in this many. */
const SAMPLE = 8

/**
 * Group commit. Calls that arrive while a write is on its way to disk wait one turn of the event loop, and are then
 * decided back to back, so that they share the next write. A call to an idle object does not wait.
 */
export class Gathering {
  #turn: Promise<void> | undefined
  #writing: Promise<void> | undefined
  #sinceCrowd = 0

  constructor(private readonly storage: DurableObjectStorage) {}

  async join<Result>(decide: () => Promise<Result>): Promise<Result> {
    this.#sinceCrowd = this.#writing ? 0 : this.#sinceCrowd + 1
    if (this.#writing)
      this.#turn ??= scheduler.wait(0).then(() => {
        this.#turn = undefined
      })
    if (this.#turn) await this.#turn
    const result = await decide()
    // A failed write resets the object, and this with it.
    if (this.#sinceCrowd < SAMPLE || this.#sinceCrowd % SAMPLE === 0)
      this.#writing ??= this.storage.sync().then(() => {
        this.#writing = undefined
      })
    return result
  }
}
