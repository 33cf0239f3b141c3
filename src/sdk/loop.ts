import { hasCode } from '../api/errors'
import type { InboxItem } from '../api/runs'
import type { StepView } from '../api/steps'
import { sleep } from './sleep'
import type { Socket } from './socket'
import { SILENCE } from './sockets'

export interface LoopOptions {
  /** Ends the loop, once the steps in hand are finished. */
  readonly signal?: AbortSignal
  /** Takes what is waiting now and then returns, as a cron trigger or a webhook's handler would. */
  readonly once?: boolean
  readonly stream?: string
  /** Milliseconds between looks at the inbox after an error, and where no socket can be had. Default: 500. */
  readonly interval?: number
  /** Steps in hand at one time. Default: 8. */
  readonly concurrency?: number
  /** Hears of errors that the loop outlives. Default: `console.error`. */
  readonly onError?: (error: unknown, step?: StepView) => void
}

export interface Inbox {
  list(): AsyncIterable<InboxItem>
  /** A socket that hears when there is something new. */
  listen(): Promise<Socket | undefined>
}

/** Hands each step of an inbox to `handle`, never the same one twice at a time. Rejects if the key is refused. */
export async function workThrough(
  inbox: Inbox,
  handle: (step: StepView) => Promise<unknown>,
  { signal, once, interval = 500, concurrency = 8, onError = (error) => console.error(error) }: LoopOptions,
): Promise<void> {
  if (!(concurrency >= 1)) throw new RangeError('concurrency must be at least 1.')
  const inHand = new Map<string, Promise<unknown>>()

  /** Aborts when something is left over that no push will bring up again. */
  let leftOver = new AbortController()
  let socket: Socket | undefined

  async function takeWaiting(): Promise<void> {
    for await (const { step } of inbox.list()) {
      if (!step) continue
      if (inHand.has(step.id)) {
        leftOver.abort()
        continue
      }
      while (inHand.size >= concurrency) await Promise.race(inHand.values())
      if (signal?.aborted) return
      const work = handle(step)
        .catch((error: unknown) => {
          leftOver.abort()
          onError(error, step)
        })
        .finally(() => inHand.delete(step.id))
      inHand.set(step.id, work)
    }
  }

  try {
    while (!signal?.aborted) {
      if (!once && !socket?.isOpen) socket = await inbox.listen().catch(() => undefined)
      leftOver = new AbortController()
      // It listens before it looks, so that nothing new falls between.
      const news = socket?.next(() => true, SILENCE, signal, leftOver.signal)
      await takeWaiting().catch((error: unknown) => {
        if (signal?.aborted) return
        if (once || hasCode(error, 'unauthenticated', 'forbidden')) throw error
        leftOver.abort()
        onError(error)
      })
      if (once) return
      if (!(await news)) await sleep(interval, signal)
    }
  } finally {
    socket?.close()
    await Promise.all(inHand.values())
  }
}
