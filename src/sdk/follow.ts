import type { CallRoute } from '../api/call'
import { hasCode } from '../api/errors'
import { isUnderWay } from '../api/explain'
import type { Confirmation, StepView } from '../api/steps'
import { claim, type Perform, paramsOf, performAndReport } from './perform'
import { sleep } from './sleep'

export interface FollowOptions {
  /** Stops the wait, and withdraws the step if it has not started. */
  readonly signal?: AbortSignal | undefined
  /** With `false`, a step whose verdict is `ask` is given back as it stands, for a later call to take up. */
  readonly wait?: boolean | undefined
  /** Hears of each status that the step waits in, such as `pending`. */
  readonly onWait?: ((step: StepView) => unknown) | undefined
  /**
   * Shows the user a step's exact args, and gives their answer, which is sent as the run's opener. Giving nothing
   * leaves the step waiting for an answer from elsewhere.
   */
  readonly onConfirm?: ((step: StepView) => UserAnswer | PromiseLike<UserAnswer>) | undefined
}

export type UserAnswer = boolean | Confirmation | undefined

/** Under the idle limits of common proxies. */
const HOLD_SECONDS = 25
/** A guard with too many waiters answers at once, and must not be asked in a tight loop. */
const BREATHER = 250

/** Only `executor: self` gives soft evidence, and only then is the step its proposer's to perform. */
const isOwn = (step: StepView): boolean => step.evidence === 'soft'

/**
 * Takes a step that was just proposed to its end: waits, follows an approver's edit, and performs it if it is ours.
 * Without `perform` it stops at the verdict.
 */
export async function follow(
  call: CallRoute,
  proposed: StepView,
  perform: Perform | undefined,
  { signal, wait = true, onWait, onConfirm }: FollowOptions,
  opener: CallRoute = call,
): Promise<StepView> {
  async function next(step: StepView, seconds: number): Promise<StepView> {
    const params = { ...paramsOf(step), step: step.replaced_by ?? step.id }
    const query = step.replaced_by ? {} : { wait: seconds, status: step.status }
    const after = seconds === HOLD_SECONDS && !step.replaced_by ? step.receipt : undefined
    const latest = await call('GET /v1/runs/{run}/steps/{step}', { params, query, signal, after })
    if (latest.status === step.status) await sleep(BREATHER, signal)
    return latest
  }

  // Equal proposals share a step while it waits, so after a wait only a claim says whose it is.
  const startsNow = perform && isOwn(proposed) && proposed.status === 'running' && !proposed.waited
  let step = startsNow ? await performAndReport(call, proposed, perform) : proposed
  let announced: string | undefined
  let shown: string | undefined
  try {
    while (isUnderWay(step) || step.replaced_by) {
      signal?.throwIfAborted()
      if (!perform && step.verdict === 'allow') return step
      if (perform && step.status === 'allowed' && isOwn(step)) {
        const claimed = await claim(call, step)
        // A paused run refuses the claim, and resuming it does not change the step, so that wait is short.
        step = claimed ? await performAndReport(call, claimed, perform) : await next(step, 1)
        continue
      }
      const question = `${step.id} ${step.expires_at}`
      if (onConfirm && step.awaits?.includes('confirmation') && question !== shown) {
        shown = question
        const answer = await onConfirm(step)
        signal?.throwIfAborted()
        await passOn(opener, step, answer)
        step = await next(step, 0)
        continue
      }
      const state = `${step.id} ${step.status} ${step.verdict}`
      if (isUnderWay(step) && state !== announced) await onWait?.(step)
      if (!wait && step.verdict === 'ask') return step
      announced = state
      step = await next(step, HOLD_SECONDS)
    }
    return step
  } catch (error) {
    // Otherwise a later approval would start an action that nobody is waiting for.
    if (wait) await withdraw(call, paramsOf(step)).catch(() => undefined)
    throw error
  }
}

async function passOn(opener: CallRoute, step: StepView, answer: UserAnswer): Promise<void> {
  if (answer === undefined) return
  const body =
    answer && typeof answer === 'object' ? answer : ({ decision: answer === true ? 'confirm' : 'decline' } as const)
  try {
    await opener('POST /v1/runs/{run}/steps/{step}/confirmation', { params: paramsOf(step), body })
  } catch (error) {
    // It expired, or was answered elsewhere, while the user thought.
    if (!hasCode(error, 'wrong-status')) throw error
  }
}

/** Cancels a step, or the one that an approver's edit has just put in its place. */
async function withdraw(call: CallRoute, params: { run: string; step: string }): Promise<void> {
  try {
    await call('POST /v1/runs/{run}/steps/{step}/cancel', { params })
  } catch (error) {
    if (!hasCode(error, 'wrong-status')) throw error
    const { replaced_by } = await call('GET /v1/runs/{run}/steps/{step}', { params })
    if (replaced_by) await withdraw(call, { ...params, step: replaced_by })
  }
}
