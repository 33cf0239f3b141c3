import type { ArgumentsOf, CallRoute, ItemOf, ListRoute, Parts } from '../api/call'
import { GuardError, hasCode } from '../api/errors'
import type { Opening, RunView, TaskKind } from '../api/runs'
import type { Approval, StepView } from '../api/steps'
import { BoundedMap } from '../base/bounded-map'
import type { Json } from '../base/json'
import type { Connection } from './connection'
import { type Inbox, type LoopOptions, workThrough } from './loop'
import { warnIfObserving } from './observing'
import { brief, claim, type Perform, paramsOf, performAndReport } from './perform'
import { isPage } from './replies'
import { Run } from './run'
import { Transport } from './transport'

/** All that a model should know when a run starts. Nothing in it is left over from another run. */
export interface ModelContext {
  /** The user's message and what they pasted, if there was either. A new list for each run. */
  readonly messages: { role: 'user'; content: string }[]
  readonly input: Json
  /** The stream's verified memory. */
  readonly lessons: Json[]
}

/** `true` agrees. Anything else refuses, and a string says why. */
export type Check = (step: StepView) => boolean | string | Promise<boolean | string>

export interface VerifyOptions extends LoopOptions {
  /** The hash of the contract that `check` was written for. A step under another escalates. Default: the step's. */
  readonly contract?: string
}

/** A guard, as one principal sees it. */
export class Interlock {
  /** Any route of the API, typed: `call('DELETE /v1/grants/{id}', { params: { id } })`. */
  readonly call: CallRoute
  readonly #transport: Transport

  constructor(connection: Connection) {
    const transport = new Transport(connection)
    this.#transport = transport
    this.call = ((route: string, parts?: Parts) => transport.call(route, parts)) as CallRoute
  }

  /** Opens a run for the length of `work`. It is halted afterwards, unless `work` completed it or left a step waiting. */
  async withRun<Value>(opening: Opening, work: (run: Run, context: ModelContext) => Promise<Value>): Promise<Value> {
    const opened = await this.call('POST /v1/runs', { body: opening })
    warnIfObserving(opened.id, opened.mode)
    const run = this.run(opened.id)
    let value: Value
    try {
      value = await work(run, contextOf(opening, opened))
    } catch (error) {
      // The first error is the one to report. A run that cannot be halted ends at its ttl.
      await run.halt().catch(() => undefined)
      throw error
    }
    if (!run.isWaiting) await run.halt()
    return value
  }

  /** Opens a run that the caller must end, or leave to expire. */
  async open(opening: Opening): Promise<Run> {
    const { id, mode } = await this.call('POST /v1/runs', { body: opening })
    warnIfObserving(id, mode)
    return this.run(id)
  }

  /** A handle on a run that was opened elsewhere. */
  run(id: string): Run {
    return new Run(this.call, id)
  }

  /** Every item of a list, page after page. */
  async *list<R extends ListRoute>(route: R, ...[parts]: ArgumentsOf<R>): AsyncGenerator<ItemOf<R>> {
    const call = this.call as (route: string, parts: Parts) => Promise<unknown>
    const first: Parts = parts ?? {}
    for (let query = first.query; ; ) {
      const page = await call(route, { ...first, query })
      if (!isPage(page)) throw new GuardError('unreadable', `${route} was not answered with a list.`)
      if (page.unavailable && route !== 'GET /v1/inbox')
        console.warn(`Interlock: this list leaves out ${page.unavailable.join(', ')}, until an admin recovers it.`)
      yield* page.items as ItemOf<R>[]
      if (page.cursor === null) return
      query = { ...query, cursor: page.cursor }
    }
  }

  /** Approves, rejects or edits a pending step, as a human approver. */
  answer(step: StepView, body: Approval): Promise<StepView> {
    return this.call('POST /v1/runs/{run}/steps/{step}/approval', { params: paramsOf(step), body })
  }

  /** The executor's loop: claims the allowed steps of these actions, performs each once, and reports. */
  execute(actions: Readonly<Record<string, Perform>>, options: LoopOptions = {}): Promise<void> {
    const handlers = new Map(Object.entries(actions))
    const handle = async (step: StepView): Promise<void> => {
      const perform = handlers.get(step.action)
      const claimed = perform && (await claim(this.call, step))
      if (claimed) await performAndReport(this.call, claimed, perform)
    }
    return workThrough(this.#inbox('claim', options), handle, options)
  }

  /** The verifier's loop. If `check` throws it is asked again, until the guard takes the silence as a refusal. */
  verify(check: Check, options: VerifyOptions = {}): Promise<void> {
    // A paused run takes no agreement and goes on listing the step, whose check may be slow or paid for.
    const agreed = new BoundedMap<true>(10_000)
    const handle = async (step: StepView): Promise<void> => {
      const contract = options.contract ?? step.contract ?? ''
      // Saying so once has paused the run.
      if (contract !== step.contract && step.reasons.some(({ rule }) => rule === 'contract-mismatch')) return
      const finding = agreed.get(step.receipt) ?? (await check(step))
      const message = typeof finding === 'string' ? brief(finding) : undefined
      const when = step.verdict === 'allow' ? 'after' : 'before'
      const body = { decision: finding === true ? 'agree' : 'refuse', contract, when, message } as const
      await this.call('POST /v1/runs/{run}/steps/{step}/verification', { params: paramsOf(step), body }).catch(
        (error: unknown) => {
          if (!hasCode(error, 'wrong-status')) throw error
          if (finding === true) agreed.set(step.receipt, true)
        },
      )
    }
    return workThrough(this.#inbox('verify', options), handle, options)
  }

  #inbox(kind: TaskKind, { stream, signal }: LoopOptions): Inbox {
    const query = { kind, stream }
    return { list: () => this.list('GET /v1/inbox', { query, signal }), listen: () => this.#transport.openInbox(query) }
  }
}

function contextOf({ message, pasted = [], input = {} }: Opening, { memory }: RunView): ModelContext {
  const quoted = [pasted].flat().map((text) => `<pasted>\n${text}\n</pasted>`)
  const parts = message === undefined ? quoted : [message, ...quoted]
  return {
    messages: parts.length === 0 ? [] : [{ role: 'user', content: parts.join('\n\n') }],
    input,
    lessons: memory?.lessons.map(({ lesson }) => lesson) ?? [],
  }
}
