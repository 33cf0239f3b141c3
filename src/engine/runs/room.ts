import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import type { RunContext } from '../context'

export function countBytes({ run }: RunContext, value: unknown): void {
  run.bytes += JSON.stringify(value).length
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
