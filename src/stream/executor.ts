import { Problem } from '../base/problem'
import { execute, type Reach } from '../connectors/execute'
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
    const { pipeline, platform } = this.host
    const { run, step } = execution
    const reach: Reach = {
      ...platform.network,
      secret: (...asked) => this.#secret(...asked),
      brake: () => this.#brake(execution),
    }
    const next = await this.#connections.use(run, () => execute(execution, reach))
    await pipeline
      .submit([attemptCall(run, step, next)], { snapshot })
      // The step then times out as unknown, which is the truth as far as the log can tell.
      .catch((error: unknown) => this.host.report('outcome.lost', error))
  }

  async #brake(execution: Execution): Promise<string | undefined> {
    const { directory, state } = this.host
    const { brake } = await directory
      .use<{ brake: string | undefined }>((snapshot) => brakeOn(state, snapshot, execution))
      .catch((error: unknown) => {
        this.host.report('directory.unreadable', error)
        throw new Error('The directory could not be read.')
      })
    return brake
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
