import type { Parts } from '../api/call'
import { GuardError } from '../api/errors'
import type { StepView } from '../api/steps'
import { isObject } from '../base/json'
import { isProblem, isStep } from './replies'
import { type Socket, stepsIn } from './socket'
import { SILENCE } from './sockets'

// A step's calls over its run's socket. A frame is a batch, so one that goes unanswered can be repeated under its key on
// a new socket, or as a batch by HTTP.

export const BATCH = 'POST /v1/runs/{run}/batch'
const PROPOSE = 'POST /v1/runs/{run}/steps'
const REPORT = 'POST /v1/runs/{run}/steps/{step}/result'

/** A call as a batch's body, if it can be one. A key that the caller chose belongs to the route that it was given for. */
export function asBatch(route: string, { params, query = {}, body, idempotencyKey }: Parts): unknown {
  if (route === BATCH) return body
  if (idempotencyKey !== undefined || Object.keys(query).length > 0 || !isObject(body)) return undefined
  if (route === PROPOSE) return { calls: [body] }
  return route === REPORT ? { calls: [{ step: params?.step, ...body }] } : undefined
}

/** Only a run's members propose, and only they may open its socket. */
export const proposes = (route: string, { body }: Parts): boolean =>
  route === PROPOSE || (route === BATCH && (body as { calls: object[] }).calls.some((call) => 'action' in call))

let frames = 0

/** Gives what the batch route would: its reply, or the first problem if every call met one. */
export async function sendFrame(
  socket: Socket,
  { body, key, timeout, signal }: { body: string; key: string; timeout: number; signal: AbortSignal | undefined },
): Promise<{ status: number; reply: unknown } | GuardError> {
  const id = frames++
  const answered = socket.next((message) => message.id === id, timeout, signal)
  socket.send(`{"id":${id},"key":${JSON.stringify(key)},${body.slice(1)}`)
  const answer = await answered
  if (!answer) return new GuardError('unreachable', 'The guard did not answer on its socket.')
  const { items } = answer
  const refusal = Array.isArray(items) && items.every(isProblem) ? items[0] : undefined
  return refusal ? { status: refusal.status, reply: refusal } : { status: 200, reply: { items } }
}

/** Waits for a step to have a receipt past `after`. It listens before it reads, so that no change falls between. */
export async function nextChange(
  socket: Socket,
  { params, after, signal }: Parts,
  read: () => Promise<StepView>,
): Promise<StepView> {
  const done = new AbortController()
  const isChanged = (step: unknown): step is StepView =>
    isStep(step) && step.id === params?.step && step.receipt !== after
  // Another call on this socket may report the step, and the answer to that is then the only word of it.
  const pushed = socket.next(
    (message) => [message.step, ...stepsIn(message)].some(isChanged),
    SILENCE,
    signal,
    done.signal,
  )
  try {
    const now = socket.told.get(params?.step ?? '') === after ? undefined : await read()
    return now && now.receipt !== after ? now : ((await pushed)?.step ?? (await read()))
  } finally {
    done.abort()
  }
}
