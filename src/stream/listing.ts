import { SECOND } from '../base/duration'
import { allTopics } from '../engine/tasks'
import type { Host } from './host'

/** While tasks keep coming, their topics stay listed, or each task would write to the inbox twice. */
const QUIET = 2 * SECOND

/** Keeps the tenant's inbox told of the topics that this log has tasks under. It may list more, and never fewer. */
export class Listing {
  /** What the inbox is known to hold. */
  #listed: ReadonlySet<string> | undefined
  readonly #news = new Set<string>()
  #recount = false
  #addedAt = 0
  #last: Promise<void> = Promise.resolve()
  #next: Promise<void> | undefined

  constructor(private readonly host: Host) {}

  /** Resolves once an inbox would find the new tasks. Those who wait for them may hear a moment later. */
  async add(topics: readonly string[]): Promise<void> {
    if (topics.length === 0) return
    this.#addedAt = Date.now()
    for (const topic of topics) this.#news.add(topic)
    const told = this.#tell()
    if (!topics.every((topic) => this.#listed?.has(topic))) await told
  }

  /** Takes the topics that have no task left off the list. */
  async prune(): Promise<void> {
    if (this.#listed && Date.now() < this.#addedAt + QUIET) return
    this.#recount = true
    await this.#tell()
  }

  /** One call at a time, which carries all that has gathered. Never throws. */
  #tell(): Promise<void> {
    this.#next ??= this.#last.then(() => {
      this.#next = undefined
      return this.#send().catch((error: unknown) => {
        this.#listed = undefined
        this.host.report('listing.failed', error)
        this.host.wakeBy(Date.now() + QUIET)
      })
    })
    this.#last = this.#next
    return this.#next
  }

  async #send(): Promise<void> {
    const before = this.#listed
    const topics = before && !this.#recount ? new Set([...before, ...this.#news]) : allTopics(this.host.state)
    // After a waking or a failure, any of them may be news.
    const news = [...(before ? this.#news : topics)]
    this.#news.clear()
    this.#recount = false
    if (news.length === 0 && topics.size === before?.size) return
    this.#listed = new Set([...topics].filter((topic) => before?.has(topic)))
    await this.host.port.listTasks([...topics].sort(), news)
    this.#listed = topics
  }
}
