import { hasCode } from '../api/errors'
import type { InboxItem } from '../api/runs'
import type { StepView } from '../api/steps'
import { sleep } from './sleep'

export interface LoopOptions {
  /** Ends the loop, once the steps in hand are finished. */
  readonly signal?: AbortSignal
  /** Takes what is waiting now and then returns, as a cron trigger or a webhook's handler would. */
  readonly once?: boolean
  readonly stream?: string
  /** Milliseconds between looks at the inbox. Default: 500. */
  readonly interval?: number
  /** Steps in hand at one time. Default: 8. */
  readonly concurrency?: number
  /** Hears of errors that the loop outlives. Default: `console.error`. */
  readonly onError?: (error: unknown, step?: StepView) => void
}

/** Hands each step of an inbox to `handle`, never the same one twice at a time. Rejects if the key is refused. */
export async function workThrough(
  inbox: () => AsyncIterable<InboxItem>,
  handle: (step: StepView) => Promise<unknown>,
  { signal, once, interval = 500, concurrency = 8, onError = (error) => console.error(error) }: LoopOptions,
): Promise<void> {
  if (!(concurrency >= 1)) throw new RangeError('concurrency must be at least 1.')
  const inHand = new Map<string, Promise<unknown>>()

  async function takeWaiting(): Promise<void> {
    for await (const { step } of inbox()) {
      if (!step || inHand.has(step.id)) continue
      while (inHand.size >= concurrency) await Promise.race(inHand.values())
      if (signal?.aborted) return
      const work = handle(step)
        .catch((error: unknown) => onError(error, step))
        .finally(() => inHand.delete(step.id))
      inHand.set(step.id, work)
    }
  }

  try {
    while (!signal?.aborted) {
      await takeWaiting().catch((error: unknown) => {
        if (signal?.aborted) return
        if (once || hasCode(error, 'unauthenticated', 'forbidden')) throw error
        onError(error)
      })
      if (once) return
      await sleep(interval, signal)
    }
  } finally {
    await Promise.all(inHand.values())
  }
}
