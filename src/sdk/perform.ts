import type { CallRoute } from '../api/call'
import { GuardError, hasCode, NotPerformed } from '../api/errors'
import type { Report, StepView } from '../api/steps'
import { MINUTE } from '../base/duration'
import type { JsonObject } from '../base/json'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { recordable } from './to-json'

/** Does the real work, with the args that the guard allowed. `step.id` makes a good idempotency key upstream. */
export type Perform<Args = JsonObject> = {
  // As a method, so that a function may declare the args that its contract's schema guarantees.
  method(args: Args, step: StepView): unknown
}['method']

export const paramsOf = ({ run, id }: StepView): { run: string; step: string } => ({ run, step: id })

/** A claim or a report that is given up leaves its step unknown, so these outlast a short outage. */
const PATIENCE = MINUTE

/** Fits a message to what the guard takes. */
export const brief = (text: string): string => text.slice(0, LIMITS.messageLength).toWellFormed()

/** The step, running and the caller's to perform. Nothing if another has it, or if it may not start now. */
export async function claim(call: CallRoute, step: StepView): Promise<StepView | undefined> {
  try {
    // Never aborted: a claim whose reply goes unread leaves a step running with nobody to perform it.
    const claimed = await call('POST /v1/runs/{run}/steps/{step}/claim', { params: paramsOf(step), patience: PATIENCE })
    return claimed.status === 'running' ? claimed : undefined
  } catch (error) {
    if (hasCode(error, 'wrong-status', 'no-longer-allowed')) return undefined
    throw error
  }
}

/** Calls `perform` once for a running step, and reports what came of it. */
export async function performAndReport(call: CallRoute, step: StepView, perform: Perform): Promise<StepView> {
  if (!step.args) throw new GuardError('unreadable', `The guard gave no args for ${step.action}.`)
  const report = (body: Report, patience = PATIENCE): Promise<StepView> =>
    call('POST /v1/runs/{run}/steps/{step}/result', { params: paramsOf(step), body, patience })

  /** The step need not wait for its timeout to become unknown, though it will if this report is lost too. */
  async function giveUp(error: unknown): Promise<never> {
    await report({ unknown: brief(messageOf(error)) }, 0).catch(() => undefined)
    throw error
  }

  let result: unknown
  try {
    result = await perform(step.args, step)
  } catch (error) {
    // An outside executor's failure frees the `once` key, so a timeout must not pass for one.
    const failed = step.evidence === 'soft' || error instanceof NotPerformed
    return failed ? report({ error: brief(messageOf(error)) }) : giveUp(error)
  }
  return report({ result: recordable(result) }).catch((error: unknown) => {
    const message = `${step.action} was performed, but its result was not recorded: ${messageOf(error)}`
    return giveUp(new GuardError(error instanceof GuardError ? error.code : 'malformed', message))
  })
}
