import type { Call, Command } from '../../engine/commands'
import type { Principal } from '../../engine/directory'
import type { Step } from '../../engine/state/step'
import type { Executor } from '../../policy/format'

// A candidate may give an action to another executor than the one that performed it. A stand-in then does that part,
// with the recorded outcome, so that the replay shows what the rules change and nothing else.

/** No real principal's id holds a colon. */
const STAND_IN = 'executor:'

export const standIn = (id: string): Principal | undefined =>
  id.startsWith(STAND_IN)
    ? { id, kind: 'service', roles: [id.slice(STAND_IN.length)], attributes: {}, status: 'active', revokedKeys: [] }
    : undefined

/** Null for the guard. */
export function performerOf(executor: Executor, { proposer }: Step): Call['caller'] {
  const id = executor === 'self' ? proposer.id : 'role' in executor ? STAND_IN + executor.role : undefined
  return id === undefined ? null : { id, key: null, environment: null }
}

/** A recorded call about a step, as its new performer would have made it. Other people's calls stay as they are. */
export function recast({ caller, command }: Call, performer: Call['caller']): Call {
  if (command.type === 'result' || command.type === 'executed')
    return { caller: performer, command: { ...command, type: performer ? 'result' : 'executed' } as Command }
  if (command.type === 'claim' || command.type === 'postpone')
    return { caller: null, command: { type: 'sweep', run: command.run } }
  return { caller, command }
}
