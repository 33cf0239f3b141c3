import { LIMITS } from '../base/limits'
import { SLACK_SECRETS } from '../base/slack'
import { callSlack } from '../connectors/slack'
import { sendWebhook } from '../connectors/webhook'
import { type Posted, postOf } from '../engine/slack/posts'
import type { OutboxJob } from '../engine/state/model'
import { dueJobs, dueSuspensions } from '../engine/upkeep'
import type { Host } from './host'

/** Runs each stored job once it is due, and never twice at a time. The engine decides whether a failed one is tried again. */
export class Outbox {
  readonly #underWay = new Set<string>()

  constructor(private readonly host: Host) {}

  get busy(): boolean {
    return this.#underWay.size > 0
  }

  /** Settles with the suspensions: no caller waits for a webhook's receiver. */
  async start(): Promise<void> {
    const now = Date.now()
    const suspensions = dueSuspensions(this.host.state, now).map((job) => this.#run(job))
    for (const job of dueJobs(this.host.state, now, LIMITS.connections)) void this.#run(job)
    await Promise.all(suspensions)
  }

  async #run(job: OutboxJob): Promise<void> {
    if (this.#underWay.has(job.id)) return
    this.#underWay.add(job.id)
    const { kind, id, attempts } = job
    const outcome = await this.#carryOut(job).then(
      (posted) => ({ done: true, posted }),
      (error: unknown) => {
        this.host.report('job.failed', error, { kind, id, attempts: attempts + 1 })
        return { done: false }
      },
    )
    const finished = await this.host.pipeline
      .submit([{ caller: null, command: { type: 'finishJob', job, ...outcome } }])
      .catch((error: unknown) => this.host.report('job.lost', error))
    this.#underWay.delete(id)
    // Others may have waited for its place.
    if (finished) void this.start()
  }

  async #carryOut(job: OutboxJob): Promise<Posted | undefined> {
    const { port, directory, platform } = this.host
    switch (job.kind) {
      case 'suspend':
        return void (await port.suspend(job.principal, { monitor: job.monitor, run: job.run }))
      case 'slack':
        return this.#post(job.step)
      case 'webhook': {
        const secret = await directory.secret(job.secret)
        if (!secret || secret.kind) throw new Error(`there is no secret ${job.secret} with a plain value`)
        return void (await sendWebhook({ ...job, secret, now: Date.now() }, platform.network))
      }
    }
  }

  async #post(step: string): Promise<Posted | undefined> {
    const { directory, platform, state } = this.host
    const token = await directory.secret(SLACK_SECRETS.token)
    const { post, message } = postOf(state, step) ?? {}
    if (!post) return undefined
    const { version, channel, ts } = post
    if (!message) return { version, channel }
    const method = ts ? 'chat.update' : 'chat.postMessage'
    return { version, ...(await callSlack(token, method, { channel, ts, ...message }, platform.network)) }
  }
}
