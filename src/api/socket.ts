import { z } from 'zod'
import type { ProblemBody } from './common'
import type { StepView } from './steps'

/** What a client sends on a run's socket. `calls` and `key` are a batch's calls and its idempotency key. */
export const frame = z.strictObject({
  id: z.union([z.string().max(128), z.number()], { error: 'Expected a string or a number' }),
  calls: z.unknown(),
  key: z.string().optional(),
})

export type Frame = z.infer<typeof frame>

/** What the guard sends. */
export interface SocketMessage {
  /** With `items`, the answer to a frame. Null where the frame's own could not be read. */
  readonly id?: Frame['id'] | null
  readonly items?: readonly (StepView | ProblemBody)[]
  /** A step of the caller's that has changed. */
  readonly step?: StepView
  /** On an inbox's socket: this log has something new that may be the caller's. */
  readonly log?: string
}
