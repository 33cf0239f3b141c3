import type { Pasted } from '../api/runs'
import type { Report, StepView, Verdict } from '../api/steps'
import type { JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import type { Policy, Stream } from '../policy/compile'
import type { Reason } from '../policy/rule'
import { Simulator } from './simulator'
import type { Trace, TraceCall } from './traces'

export interface ReplayOptions {
  /** Default: each trace's `suite`, or the policy's only stream. */
  readonly stream?: string | undefined
  /** What rules see as `now`, in milliseconds. The clock stands still. */
  readonly now: number
  readonly onProgress?: ((done: number, total: number) => void) | undefined
}

export interface TraceVerdict {
  /** The place in the trace's `steps`, from 0. */
  readonly step: number
  /** Null where the guard refused the opening or a user's message. */
  readonly tool: string | null
  readonly args?: JsonObject
  readonly verdict: Verdict
  /** Only where the call was allowed and the policy refused its result, which `reasons` then explain. */
  readonly status?: 'violated' | 'failed'
  readonly reasons: readonly Reason[]
}

export interface ReplayedTrace {
  readonly trace: Trace
  readonly stream: string
  /** One for each call, up to and including the stop. */
  readonly calls: readonly TraceVerdict[]
  /**
   * The first `deny`, `ask` or refused result, past which nobody knows what the agent would have done. A call that
   * failed in the recording is no stop: the agent was refused then too, and went on as recorded.
   */
  readonly stop: TraceVerdict | undefined
  /** How many calls would ask, if each were approved, up to the first refusal. */
  readonly asks: number
  /** How many calls the user would confirm. A recording has no answers, so each is taken as given. */
  readonly confirmations: number
}

/** Plays each trace as one run on a stream of its own, so that no budget or `once` key carries over to the next. */
export function replayTraces(policy: Policy, traces: readonly Trace[], options: ReplayOptions): ReplayedTrace[] {
  const plays = traces.map((trace) => ({ trace, stream: streamFor(policy, trace, options.stream) }))
  return plays.map(({ trace, stream }, index) => {
    const replayed = replayTrace(stream, trace, options.now)
    options.onProgress?.(index + 1, traces.length)
    return replayed
  })
}

function streamFor(policy: Policy, trace: Trace, chosen: string | undefined): Stream {
  const names = Object.keys(policy.document.streams)
  const name = chosen ?? (names.length === 1 ? names[0] : trace.suite)
  const stream = name === undefined ? undefined : policy.stream(name)
  if (stream) return stream
  const fault = name === undefined ? 'The trace names no suite' : `The policy has no stream ${JSON.stringify(name)}`
  throw new Error(`${trace.origin}: ${fault}. Choose one of these streams: ${names.join(', ')}.`)
}

function replayTrace(stream: Stream, trace: Trace, now: number): ReplayedTrace {
  const calls: TraceVerdict[] = []
  const counts = { asks: 0, confirmations: 0 }
  let stop: TraceVerdict | undefined
  const ending = (): ReplayedTrace => ({ trace, stream: stream.name, calls, stop, ...counts })
  let at: Pick<TraceVerdict, 'step' | 'tool' | 'args'> = { step: 0, tool: null }
  try {
    const run = new StagedRun(stream, trace, now)
    for (const [index, step] of trace.steps.entries()) {
      at = step.kind === 'call' ? { step: index, tool: step.tool, args: step.args } : { step: index, tool: null }
      if (step.kind === 'user') {
        const openedWith = index === 0 && step.text === trace.prompt
        if (!openedWith) run.hear(step.text, step.pasted)
        continue
      }
      let proposed = run.propose(step)
      if (isRoutine(proposed)) {
        counts.confirmations++
        proposed = run.confirm(proposed)
      }
      const asks = proposed.verdict === 'ask' && !step.error
      const { verdict, status, reasons } = asks ? proposed : run.perform(proposed, step)
      const resultRefused = !step.error && (status === 'violated' || status === 'failed')
      const refused = resultRefused || (verdict === 'deny' && !step.error)
      if (!stop) calls.push({ ...at, verdict, ...(resultRefused && { status }), reasons })
      if (asks || refused) stop ??= calls.at(-1)
      if (asks) counts.asks++
      if (refused || (asks && run.perform(run.approve(proposed), step).verdict !== 'allow')) break
    }
    return ending()
  } catch (error) {
    if (!(error instanceof Problem)) throw error
    const refusal: TraceVerdict = { ...at, verdict: 'deny', reasons: [{ rule: error.code, message: error.message }] }
    if (!stop && refusal.tool !== null) calls.push(refusal)
    stop ??= refusal
    return ending()
  }
}

/** It waits for the user alone, and not because a value could not be traced. */
const isRoutine = ({ awaits, flow }: StepView): boolean => awaits?.join() === 'confirmation' && !flow

/** A run with stand-ins for its opener, agent, approvers and executors. Nobody verifies or supervises. */
class StagedRun {
  readonly #guard: Simulator
  readonly #run: string

  constructor(
    private readonly stream: Stream,
    { input, prompt, pasted, steps: [first] }: Trace,
    now: number,
  ) {
    this.#guard = new Simulator(stream.policy, { stream: stream.name, shard: 0 }, now)
    this.#guard.addPrincipal({ id: 'app', kind: 'service', roles: stream.openers })
    this.#guard.addPrincipal({ id: 'assistant', kind: 'agent', roles: stream.actors })
    const repeated = first?.kind === 'user' && first.text === prompt ? first.pasted : undefined
    const opening = {
      stream: stream.name,
      input,
      message: prompt,
      pasted: pasted ?? repeated,
      participants: ['assistant'],
      origin: '',
    }
    this.#run = this.#guard.call('app', { type: 'open', ...opening }).id
  }

  hear(text: string, pasted: Pasted = []): void {
    this.#guard.call('app', {
      type: 'event',
      run: this.#run,
      event: { type: 'user_message', payload: { text, pasted } },
    })
  }

  propose({ tool, args }: TraceCall): StepView {
    return this.#guard.call('assistant', { type: 'propose', run: this.#run, action: tool, args })
  }

  confirm({ run, id: step }: StepView): StepView {
    return this.#guard.call('app', { type: 'confirmation', run, step, decision: 'confirm' })
  }

  /** Gives every answer that the step waits for. */
  approve(pending: StepView): StepView {
    const { run, id: step, action } = pending
    const role = this.stream.contract(action)?.approvers?.role ?? ''
    let current = pending.awaits?.includes('confirmation') ? this.confirm(pending) : pending
    while (current.awaits?.includes('approval')) {
      const id = `approver-${current.approved_by.length}`
      this.#guard.addPrincipal({ id, kind: 'human', roles: [role] })
      current = this.#guard.call(id, { type: 'approval', run, step, decision: 'approve' })
    }
    return current
  }

  /** If the step is allowed, reports the recorded outcome. Gives the step as its agent then sees it. */
  perform(step: StepView, { error, result_json, result = null }: TraceCall): StepView {
    if (step.verdict !== 'allow') return step
    this.#report(step, error ? { error } : { result: result_json ?? result })
    return this.#guard.call('assistant', { type: 'getStep', run: this.#run, step: step.id })
  }

  #report({ id: step, run, action, status }: StepView, outcome: Report): void {
    const executor = this.stream.contract(action)?.executor ?? 'self'
    if (executor === 'self') {
      if (status === 'allowed') this.#guard.call('assistant', { type: 'claim', run, step })
      this.#guard.call('assistant', { type: 'result', run, step, ...outcome })
    } else if ('role' in executor) {
      this.#guard.addPrincipal({ id: 'tools', kind: 'service', roles: [executor.role] })
      this.#guard.call('tools', { type: 'claim', run, step })
      this.#guard.call('tools', { type: 'result', run, step, ...outcome })
    } else {
      this.#guard.call(null, { type: 'executed', run, step, ...outcome })
    }
  }
}
