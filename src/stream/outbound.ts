import { logError } from '../base/log'
import { Problem } from '../base/problem'
import { execute, type Outcome } from '../connectors/execute'
import { sendWebhook } from '../connectors/webhook'
import { setPrincipalStatus } from '../directory/principals'
import type { OutboxJob } from '../engine/state/model'
import type { Execution } from '../engine/transaction'
import type { Platform } from '../platform'
import { GUARD } from '../receipts/format'
import { announcer } from '../service/streams'
import type { DirectoryCache } from './directory-cache'

/** The work that a decision asks for outside the object. Nothing here throws: a failure is an outcome. */
export class Outbound {
  constructor(
    private readonly platform: Platform,
    private readonly tenant: string,
    private readonly directory: DirectoryCache,
  ) {}

  /** The runtime holds the request until the step is durably `running`, so a crash can only leave it unknown. */
  async perform(execution: Execution): Promise<Outcome> {
    const { executor, run, step } = execution
    const { secret: name } = 'http' in executor ? executor.http : executor.mcp
    try {
      const secret = name === undefined ? undefined : await this.directory.secret(name)
      return await execute({ ...execution, secret }, this.platform.network)
    } catch (error) {
      logError('secret.unreadable', error, { tenant: this.tenant, run, step })
      return { error: `The secret ${name} could not be read, so nothing was sent.` }
    }
  }

  /** Whether it is done with. */
  async run(job: OutboxJob): Promise<boolean> {
    try {
      if (job.kind === 'suspend') return await this.#suspend(job)
      const secret = await this.directory.secret(job.secret)
      if (!secret) throw new Error(`there is no secret ${job.secret}`)
      await sendWebhook({ ...job, secret, now: Date.now() }, this.platform.network)
      return true
    } catch (error) {
      logError('job.failed', error, {
        tenant: this.tenant,
        kind: job.kind,
        id: job.id,
        attempts: job.attempts + 1,
      })
      return false
    }
  }

  async #suspend({ principal, monitor, run }: OutboxJob & { kind: 'suspend' }): Promise<boolean> {
    const guard = {
      platform: this.platform,
      tenant: { id: this.tenant },
      announce: announcer(this.platform),
      principal: { id: GUARD.principal, kind: GUARD.principal_kind },
    }
    try {
      await setPrincipalStatus(guard, principal, 'suspended', { monitor, run })
    } catch (error) {
      // Revoked since, or the tenant's last admin: trying again would change nothing.
      if (!(error instanceof Problem) || error.code === 'unavailable') throw error
    }
    return true
  }
}
