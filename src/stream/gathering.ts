/**
 * Group commit. Calls that arrive while a write is on its way to disk wait one turn of the event loop, and are then
 * decided back to back, so that they share the next write. A call to an idle object does not wait.
 */
export class Gathering {
  #turn: Promise<void> | undefined
  #writing: Promise<void> | undefined

  constructor(private readonly storage: DurableObjectStorage) {}

  async join<Result>(decide: () => Promise<Result>): Promise<Result> {
    if (this.#writing)
      this.#turn ??= scheduler.wait(0).then(() => {
        this.#turn = undefined
      })
    if (this.#turn) await this.#turn
    const result = await decide()
    // A failed write resets the object, and this with it.
    this.#writing ??= this.storage.sync().then(() => {
      this.#writing = undefined
    })
    return result
  }
}
