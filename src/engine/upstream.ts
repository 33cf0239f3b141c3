import type { Report } from '../api/steps'
import { SECOND } from '../base/duration'
import type { Json, JsonObject } from '../base/json'
import { LIMITS } from '../base/limits'
import { readsInput, targetOf, type Upstream } from '../policy/executor'
import type { RunContext } from './context'
import type { Progress, UpstreamCall } from './state/model'
import type { Step } from './state/step'
import { setTimer } from './state/tables'
import { originalOf } from './steps/save'

// The calls that the guard makes itself. Each has a row from its step's start until its outcome, so that a restart
// knows which were in flight, and which wait to be retried or polled.

export type { Progress }

/** One attempt for the host to make, once the transaction that asked for it is durable. */
export interface Execution {
  readonly run: string
  readonly step: string
  readonly action: string
  readonly args: JsonObject
  readonly input?: Json | undefined
  readonly executor: Upstream
  /** For all attempts together, from when the first one leaves. */
  readonly timeout: number
  readonly progress?: Progress | undefined
}

/** What came of a call. `error` says that it had no effect; whenever it may have, it is `unknown`. */
export interface Outcome extends Report {
  /** Why a reply that looks like success may not be one. */
  readonly doubt?: string | undefined
}

/** In place of an outcome: when to make the next attempt. */
export interface Postponement {
  readonly at: number
  readonly progress: Progress
}

/** Leaves time to record an upstream's answer that comes at the last moment. */
const RECORDING_TIME = 5 * SECOND

/** Asks for a step's first attempt, and gives the time by which the step must have its outcome. */
export function startCall(context: RunContext, step: Step, executor: Upstream): number {
  const { tx, run, tables } = context
  // A call's timeout starts once it has a connection, and those ahead of it can each take the longest time.
  const queued = Math.floor(run.calling / LIMITS.connections) * (LIMITS.upstreamSeconds * SECOND + RECORDING_TIME)
  const deadline = tx.now + queued + context.contractOf(step).timeout
  const input = readsInput(executor)
    ? (tables.start.get('')?.input ?? originalOf(context, step)?.rollback?.offer?.input)
    : undefined
  send(context, step, { run: run.id, input, repeatUntil: targetOf(executor).idempotent ? deadline : undefined })
  return deadline + RECORDING_TIME
}

function send(context: RunContext, step: Step, call: UpstreamCall): void {
  const { id, action, args = {} } = step
  const { executor, timeout } = context.contractOf(step)
  const { run, input, progress } = call
  context.tx.tables.calls.put(id, call)
  context.tx.executions.push({ run, step: id, action, args, input, executor: executor as Upstream, timeout, progress })
}

/** Each retry is receipted, and of the polls the first. */
export function postpone(context: RunContext, { step: id, at, progress }: Postponement & { step: string }): void {
  const { tables } = context.tx
  const call = tables.calls.get(id)
  if (!call) return
  tables.calls.put(id, { ...call, progress, waitsUntil: at })
  setTimer(tables, { at, kind: 'call', id })
  if (call.progress?.poll) return
  const { action } = context.storedStep(id)
  context.record('call.postponed', { step: id, action, decision: progress.poll ? 'poll' : 'retry' })
}

export function resumeCall(context: RunContext, id: string, { waitsUntil: _, ...call }: UpstreamCall): void {
  send(context, context.step(id), call)
}

/** What follows for a call that was in flight when the guard restarted. */
export function afterRestart({ progress, repeatUntil }: UpstreamCall, now: number): Outcome | Postponement {
  const deadline = progress?.poll ? progress.deadline : repeatUntil
  if (deadline === undefined || deadline <= now) return { unknown: 'The guard restarted while it was performing this.' }
  return { at: now, progress: { deadline, ...progress, sends: (progress?.sends ?? 0) + 1, unclear: true } }
}
