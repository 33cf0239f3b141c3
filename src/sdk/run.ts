import type { BodyOf, CallRoute, Routes } from '../api/call'
import { hasCode, NotPerformed, StepError } from '../api/errors'
import type { Completion, CompletionReply, ContractView, EventReply, Opening, RunView } from '../api/runs'
import type { Proposal, StepView } from '../api/steps'
import type { Json, JsonObject } from '../base/json'
import { type FollowOptions, follow } from './follow'
import { warnIfObserving } from './observing'
import type { Perform } from './perform'
import { recordable } from './to-json'

export interface ActOptions extends FollowOptions, Pick<Proposal, 'justification' | 'contract'> {
  /** Names the call, so that a repeat of it, from any process, takes up the same step. */
  readonly toolCall?: string | undefined
}

/** Gives the verified result, less what the contract redacts. Throws a `StepError` for a step that ends otherwise. */
export type GuardedTool<Args, Result> = (args: Args, options?: ActOptions) => Promise<Result>

const noFunction: Perform = (_, { action }) => {
  throw new NotPerformed(`The contract leaves ${action} to its proposer, who was given no function to perform it.`)
}

/** One principal's handle on a run. */
export class Run {
  readonly #call: CallRoute
  readonly #params: { run: string }
  /** Shared by the handles that `as` makes. */
  #known: { ended: boolean; readonly opener: CallRoute; readonly waiting: Set<string> }

  constructor(
    call: CallRoute,
    readonly id: string,
  ) {
    this.#call = call
    this.#params = { run: id }
    this.#known = { ended: false, opener: call, waiting: new Set() }
  }

  /** The same run in the hands of another principal, such as the agent that the opener named as a participant. */
  as(principal: { readonly call: CallRoute }): Run {
    const run = new Run(principal.call, this.id)
    run.#known = this.#known
    return run
  }

  /** Wraps an action as a function. Leave out `perform` where the guard or an outside executor does the work. */
  tool<Args extends object = JsonObject, Result = Json>(
    action: string,
    perform?: (args: Args, step: StepView) => Result | Promise<Result>,
  ): GuardedTool<Args, Result> {
    return async (args, options) => {
      const step = await this.act(action, args, { ...options, perform })
      if (step.status !== 'verified') throw new StepError(step)
      return step.result as Result
    }
  }

  /**
   * Proposes an action and sees it through. Gives the step as it ended, whether verified, denied or otherwise.
   * A run that ends during the wait erases the step, which throws a `GuardError` with the code `step-erased`.
   */
  async act<Args extends object>(
    action: string,
    args: Args,
    options: ActOptions & { perform?: Perform<Args> | undefined } = {},
  ): Promise<StepView> {
    return this.#follow(action, args, (options.perform ?? noFunction) as Perform, options)
  }

  /** Like `act`, but stops at the verdict. It needs a `toolCall`, under which `act` can then perform the step. */
  decide(action: string, args: object, options: ActOptions & { toolCall: string }): Promise<StepView> {
    return this.#follow(action, args, undefined, options)
  }

  async #follow(action: string, args: object, perform: Perform | undefined, options: ActOptions): Promise<StepView> {
    const { justification, contract, toolCall, signal } = options
    signal?.throwIfAborted()
    const body = { action, args: args as JsonObject, justification, contract, tool_call: toolCall }
    const proposed = await this.propose(body)
    const step = await follow(this.#call, proposed, perform, options, this.#known.opener)
    if (step.verdict === 'ask') this.#known.waiting.add(proposed.id)
    else this.#known.waiting.delete(proposed.id)
    return step
  }

  /** Whether `wait: false` has left a step for a later process. */
  get isWaiting(): boolean {
    return this.#known.waiting.size > 0
  }

  /** The step that this principal's call was answered with, if it made that call. */
  async stepOf(toolCall: string): Promise<StepView | undefined> {
    const query = { tool_call: toolCall }
    return (await this.#call('GET /v1/runs/{run}/steps', { params: this.#params, query })).items[0]
  }

  /** Gives the first verdict and no more. Waiting, performing and reporting are then the caller's. */
  async propose(body: BodyOf<'POST /v1/runs/{run}/steps'>): Promise<StepView> {
    const step = await this.#call('POST /v1/runs/{run}/steps', { params: this.#params, body })
    warnIfObserving(this.id, step.mode)
    return step
  }

  /** Proposals and reports in one request, decided in order. Each gives a step, or a problem with a `code`. */
  async batch(
    calls: BodyOf<'POST /v1/runs/{run}/batch'>['calls'],
  ): Promise<Routes['POST /v1/runs/{run}/batch']['reply']['items']> {
    const body = {
      calls: calls.map((call) =>
        'result' in call && call.result !== undefined ? { ...call, result: recordable(call.result) } : call,
      ),
    }
    const { items } = await this.#call('POST /v1/runs/{run}/batch', { params: this.#params, body })
    return items
  }

  /**
   * Passes on the user's words, which `said()` reads, and what they pasted, which it does not.
   * Only an opener that is not an agent may.
   */
  say(text: string, { pasted }: Pick<Opening, 'pasted'> = {}): Promise<EventReply> {
    return this.note('user_message', pasted === undefined ? { text } : { text, pasted })
  }

  note(type: string, payload: Json = {}): Promise<EventReply> {
    return this.#call('POST /v1/runs/{run}/events', { params: this.#params, body: { type, payload } })
  }

  read(): Promise<RunView> {
    return this.#call('GET /v1/runs/{run}', { params: this.#params })
  }

  /** The actions that this principal may propose, described for a model. */
  async contracts(): Promise<ContractView[]> {
    const { items } = await this.#call('GET /v1/runs/{run}/contracts', { params: this.#params })
    return items
  }

  /** Asks to end the run as done. A refusal lists what is `missing`, and leaves the run open. */
  async complete(body: Completion = {}): Promise<CompletionReply> {
    const reply = await this.#call('POST /v1/runs/{run}/complete', { params: this.#params, body })
    this.#known.ended ||= reply.accepted
    return reply
  }

  /** Ends the run now, unless it has ended already. */
  async halt(comment?: string): Promise<void> {
    if (this.#known.ended) return
    try {
      await this.#call('POST /v1/runs/{run}/halt', { params: this.#params, body: { comment } })
    } catch (error) {
      if (!hasCode(error, 'run-ended')) throw error
    }
    this.#known.ended = true
  }
}
