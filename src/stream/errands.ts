import { LIMITS } from '../base/limits'
import type { Errand } from '../engine/state/model'
import type { State } from '../engine/state/store'
import { dueErrands, dueSuspensions } from '../engine/upkeep'

/** Starts each stored errand once it is due, and never twice at a time. */
export class Errands {
  readonly #underWay = new Set<string>()

  /** `attempt` carries one out and records how that went. It must not throw. */
  constructor(
    private readonly state: State,
    private readonly attempt: (errand: Errand) => Promise<void>,
  ) {}

  get busy(): boolean {
    return this.#underWay.size > 0
  }

  /** Settles with the suspensions: no caller waits for a webhook's receiver. */
  async start(): Promise<void> {
    const now = Date.now()
    const suspensions = dueSuspensions(this.state, now).map((errand) => this.#run(errand))
    for (const errand of dueErrands(this.state, now, LIMITS.connections)) void this.#run(errand)
    await Promise.all(suspensions)
  }

  async #run(errand: Errand): Promise<void> {
    if (this.#underWay.has(errand.id)) return
    this.#underWay.add(errand.id)
    await this.attempt(errand)
    this.#underWay.delete(errand.id)
  }
}
