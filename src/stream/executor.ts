import { execute, type Outcome } from '../connectors/execute'
import type { Execution } from '../engine/transaction'
import { brakeOn } from '../engine/upkeep'
import { Connections } from './connections'
import type { Snapshot } from './directory-cache'
import type { Host } from './host'

/** Performs the steps whose executor is the guard. Each is sent once at most: a crash leaves it `unknown`. */
export class Executor {
  readonly #connections = new Connections()

  constructor(private readonly host: Host) {}

  /** Never throws. The outcome is recorded under the `snapshot` that allowed the step, even while the directory is down. */
  async perform(execution: Execution, snapshot: Snapshot): Promise<void> {
    const { directory, pipeline, state } = this.host
    const { run, step } = execution
    const outcome = await this.#connections.use(run, async (waited) => {
      const current = waited ? await directory.use<Snapshot>((latest) => latest).catch(() => undefined) : snapshot
      const brake = current ? brakeOn(state, current.tenant, execution) : 'The directory could not be read'
      return brake ? { error: `${brake}, so nothing was sent.` } : this.#send(execution)
    })
    await pipeline
      .submit([{ caller: null, command: { type: 'executed', run, step, ...outcome } }], { snapshot })
      // The step then times out as unknown, which is the truth as far as the log can tell.
      .catch((error: unknown) => this.host.report('outcome.lost', error))
  }

  async #send(execution: Execution): Promise<Outcome> {
    const { executor, run, step } = execution
    const { secret: name } = 'http' in executor ? executor.http : executor.mcp
    try {
      const secret = name === undefined ? undefined : await this.host.directory.secret(name)
      return await execute({ ...execution, secret }, this.host.platform.network)
    } catch (error) {
      this.host.report('secret.unreadable', error, { run, step })
      return { error: `The secret ${name} could not be read, so nothing was sent.` }
    }
  }
}
