import type { UnsignedReceipt } from '../api/receipts'
import { type Frame, frame, type SocketMessage } from '../api/socket'
import { decodeText, isLongerThan, isObject } from '../base/json'
import { LIMITS } from '../base/limits'
import { log, logError } from '../base/log'
import { Problem } from '../base/problem'
import { proposerOf } from '../engine/upkeep'
import type { Platform } from '../platform'
import type { Host } from '../stream/host'
import { serve } from '../stream/serve'
import { invoke, parse } from './invoke'
import { getStep, submitBatch } from './operations/steps'
import { asProblem, problemBodyOf } from './problems'
import { bodyTooLarge, parseBody } from './request'
import type { Visitor } from './session'

/** A socket's attachment. It holds the credential, because each frame is authenticated as a request is. */
export interface RunCaller extends Pick<Visitor, 'token' | 'origin' | 'correlationId' | 'traceparent'> {
  readonly run: string
  readonly principal: string
}

/** What is known of a socket while its object is awake. */
interface Line {
  readonly caller: RunCaller
  readonly inFlight: Set<Frame>
  /** How to close it, once nothing is in flight. */
  closing?: readonly [code: number, reason: string]
}

const RUN_ENDED = [1000, 'run-ended'] as const
const UNAUTHENTICATED = [1008, 'unauthenticated'] as const

/** The sockets of one object's runs. A frame takes the path of a batch request, without leaving the object. */
export class RunSockets {
  readonly #lines = new WeakMap<WebSocket, Line>()

  constructor(
    private readonly ctx: DurableObjectState,
    private readonly wake: () => Promise<{ host: Host; platform: Platform }>,
  ) {}

  /** Never throws. A frame that is refused as a whole has the same problem for each of its calls. */
  async receive(socket: WebSocket, data: string | ArrayBuffer): Promise<void> {
    const line = this.#lineOf(socket)
    let text = ''
    let read: Frame | undefined
    try {
      text = typeof data === 'string' ? data : decodeText(data)
      if (isLongerThan(text, LIMITS.bodyBytes)) throw bodyTooLarge()
      read = parse(frame, parseBody(text), 'frame')
      if (line.inFlight.size >= LIMITS.framesInFlight)
        throw new Problem('rate-limited', `A socket has a limit of ${LIMITS.framesInFlight} unanswered frames.`)
      line.inFlight.add(read)
      const input = { params: { run: line.caller.run }, body: { calls: read.calls }, idempotencyKey: read.key }
      const { items } = await invoke(submitBatch, await this.#visitor(line), input)
      send(socket, { id: read.id, items })
    } catch (error) {
      const problem = problemBodyOf(this.#refuse(line, error).data)
      const length = Math.min(callsOf(read).length || 1, LIMITS.batchSize)
      send(socket, { id: read ? read.id : idIn(text), items: Array.from({ length }, () => problem) })
    }
    if (read) line.inFlight.delete(read)
    closeIfDue(socket, line)
  }

  /** Pushes each changed step to its proposer, and closes the sockets of a run that has ended. */
  hear(host: Host, receipts: readonly UnsignedReceipt[]): void {
    // A new step is in the answer to the call that made it.
    const told = new Set(receipts.flatMap(({ type, step }) => (type === 'step.proposed' ? step : [])))
    for (const { run, step, type } of receipts) {
      if (!run || (type !== 'run.ended' && (!step || told.has(step)))) continue
      told.add(step)
      for (const socket of this.ctx.getWebSockets(run)) {
        const line = this.#lineOf(socket)
        if (type === 'run.ended') closeIfDue(socket, Object.assign(line, { closing: RUN_ENDED }))
        else if (
          step &&
          !(type === 'step.result' && isReporting(line, step)) &&
          proposerOf(host.state, run, step) === line.caller.principal
        )
          void this.#push(socket, line, step)
      }
    }
  }

  async #push(socket: WebSocket, line: Line, step: string): Promise<void> {
    try {
      send(socket, {
        step: await invoke(getStep, await this.#visitor(line), { params: { run: line.caller.run, step } }),
      })
    } catch (error) {
      // The client reads its steps again when a socket closes, so no change goes unheard.
      const { code } = this.#refuse(line, error)
      line.closing ??= [1011, code]
      closeIfDue(socket, line)
    }
  }

  async #visitor({ caller: { token, origin, correlationId, traceparent } }: Line): Promise<Visitor> {
    const { host, platform } = await this.wake()
    return {
      platform,
      token,
      origin,
      correlationId,
      traceparent,
      serve(envelope) {
        // A JWT's issuer can pass to another tenant while its socket is open.
        if (envelope.tenant !== host.address.tenant)
          throw new Problem('unauthenticated', 'This token has been revoked.')
        return serve(host, envelope)
      },
    }
  }

  #refuse(line: Line, error: unknown): Problem {
    const problem = asProblem(error)
    if (problem === error) log('frame.refused', { code: problem.code })
    else logError('frame.failed', error, { code: problem.code })
    if (problem.code === 'unauthenticated') line.closing = UNAUTHENTICATED
    return problem
  }

  #lineOf(socket: WebSocket): Line {
    const line = this.#lines.get(socket) ?? { caller: socket.deserializeAttachment(), inFlight: new Set() }
    this.#lines.set(socket, line)
    return line
  }
}

const callsOf = (read: Frame | undefined): unknown[] => (Array.isArray(read?.calls) ? read.calls : [])

/** The answer to that frame will hold the step. */
const isReporting = ({ inFlight }: Line, step: string): boolean =>
  [...inFlight].some((read) => callsOf(read).some((call) => isObject(call) && call.step === step))

/** The id of a frame that was refused unread, if it comes first. */
function idIn(text: string): Frame['id'] | null {
  const [, id] = /^\s*\{\s*"id"\s*:\s*("[\w.:-]{1,128}"|0|[1-9]\d{0,14})\s*[,}]/.exec(text) ?? []
  return id ? JSON.parse(id) : null
}

/** The runtime holds a message back until earlier writes are durable. */
export function send(socket: WebSocket, message: SocketMessage): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message))
}

function closeIfDue(socket: WebSocket, { closing, inFlight }: Line): void {
  if (closing && inFlight.size === 0) socket.close(...closing)
}
