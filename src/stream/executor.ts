import { Problem } from '../base/problem'
import { execute } from '../connectors/execute'
import type { Secret } from '../connectors/secret'
import { attemptCall, brakeOn } from '../engine/upkeep'
import type { Execution } from '../engine/upstream'
import { Connections } from './connections'
import type { Snapshot } from './directory-cache'
import type { Host } from './host'

/** Makes the calls of steps whose executor is the guard, one attempt at a time. */
export class Executor {
  readonly #connections = new Connections()

  constructor(private readonly host: Host) {}

  /** Never throws. The outcome is recorded under the `snapshot` that allowed the step, even while the directory is down. */
  async perform(execution: Execution, snapshot: Snapshot): Promise<void> {
    const { directory, pipeline, platform, state } = this.host
    const { run, step, progress } = execution
    const next = await this.#connections.use(run, async (waited) => {
      const current = waited ? await directory.use<Snapshot>((latest) => latest).catch(() => undefined) : snapshot
      const brake = current ? brakeOn(state, current.tenant, execution) : 'The directory could not be read'
      if (!brake) return execute(execution, { ...platform.network, secret: (...asked) => this.#secret(...asked) })
      return progress?.unclear
        ? { unknown: `${brake}, with no clear answer yet.` }
        : { error: `${brake}, so nothing was sent.` }
    })
    await pipeline
      .submit([attemptCall(run, step, next)], { snapshot })
      // The step then times out as unknown, which is the truth as far as the log can tell.
      .catch((error: unknown) => this.host.report('outcome.lost', error))
  }

  async #secret(name: string, rejected?: string): Promise<Secret | undefined> {
    try {
      const secret = await this.host.directory.secret(name)
      return secret?.kind === 'oauth' ? await this.host.port.token(name, rejected) : secret
    } catch (error) {
      if (error instanceof Problem) throw error
      this.host.report('secret.unreadable', error)
      throw new Error(`The secret "${name}" could not be read.`)
    }
  }
}
