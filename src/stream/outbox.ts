import { LIMITS } from '../base/limits'
import type { OutboxJob } from '../engine/state/model'
import type { State } from '../engine/state/store'
import { dueJobs, dueSuspensions } from '../engine/upkeep'

/** Starts each stored job once it is due, and never twice at a time. */
export class Outbox {
  readonly #underWay = new Set<string>()

  /** `attempt` carries one out and records how that went. It must not throw. */
  constructor(
    private readonly state: State,
    private readonly attempt: (job: OutboxJob) => Promise<void>,
  ) {}

  get busy(): boolean {
    return this.#underWay.size > 0
  }

  /** Settles with the suspensions: no caller waits for a webhook's receiver. */
  async start(): Promise<void> {
    const now = Date.now()
    const suspensions = dueSuspensions(this.state, now).map((job) => this.#run(job))
    for (const job of dueJobs(this.state, now, LIMITS.connections)) void this.#run(job)
    await Promise.all(suspensions)
  }

  async #run(job: OutboxJob): Promise<void> {
    if (this.#underWay.has(job.id)) return
    this.#underWay.add(job.id)
    await this.attempt(job)
    this.#underWay.delete(job.id)
  }
}
