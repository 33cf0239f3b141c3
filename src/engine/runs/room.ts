import { isLongerThan } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import type { RunContext } from '../context'

export function countBytes({ run }: RunContext, value: unknown): void {
  run.bytes += JSON.stringify(value).length
}

/** Bounds what one step holds, so that its row always has room to be timed out, halted or resolved. */
export function requireFit(...payloads: unknown[]): void {
  if (isLongerThan(JSON.stringify(payloads), LIMITS.stepBytes))
    throw new Problem('too-large', `A step's args and result have a limit of ${LIMITS.stepBytes} bytes together.`)
}

/** Bounds a run, so that ending or completing it always fits in memory. Results are counted but never refused. */
export function takeRoom(context: RunContext, kind: 'step' | 'event', stored: unknown): void {
  const { steps, events } = context.run
  const [count, limit] = kind === 'step' ? [steps, LIMITS.stepsPerRun] : [events, LIMITS.eventsPerRun]
  if (count >= limit)
    throw new Problem('run-full', `A run has a limit of ${limit} ${kind}s. Complete it and open another.`)
  countBytes(context, stored)
  if (context.run.bytes > LIMITS.runBytes) {
    throw new Problem('run-full', `A run has a limit of ${LIMITS.runBytes} bytes of args, results, facts and messages.`)
  }
}
