import type { ServerContext } from '@modelcontextprotocol/server'
import { SECOND } from '../base/duration'

const BEAT_SECONDS = 2

/**
 * Tells a client that asked for progress how many seconds its call has taken, so that it does not give up on one that
 * is still running. An upstream's own progress is not passed on, since no rule has checked it. Gives the way to stop.
 */
export function heartbeat({ mcpReq }: ServerContext): () => void {
  const progressToken = mcpReq._meta?.progressToken
  if (progressToken === undefined) return () => {}
  let beats = 0
  const beat = (): void => {
    const params = { progressToken, progress: BEAT_SECONDS * beats++ }
    // The client may have gone, and the step goes on without it.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => undefined)
  }
  beat()
  const timer = setInterval(beat, BEAT_SECONDS * SECOND)
  return () => clearInterval(timer)
}
