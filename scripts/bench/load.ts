import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { text } from 'node:stream/consumers'
import { WebSocket } from 'ws'

/** One client's way to ask a server for decisions. */
export interface Session {
  readonly url: string
  readonly headers?: Readonly<Record<string, string>>
  body(): object
  /** How many of a reply's decisions allow. The generator refuses a run in which any does not. */
  allowed(reply: never): number
  /** In place of a request for each body. */
  readonly socket?: WebSocket
}

export interface Server {
  /** A session whose requests each hold `size` decisions. */
  session(size: number): Promise<Session>
  /** Resolves when no work is left over to slow the next server's turn. */
  readonly settle?: (() => Promise<void>) | undefined
  stop(): Promise<void>
}

export interface Load {
  readonly clients: number
  readonly requests: number
  /** Decisions in a request. */
  readonly size: number
}

export interface Sample {
  readonly latencies: number[]
  readonly decisionsPerSecond: number
}

// An idle socket is dropped here before its server drops it, which would race with the next request.
const agent = new Agent({ keepAlive: true, timeout: 2000 })

function post({ url, headers, body }: Session): Promise<string> {
  const options = {
    method: 'POST',
    agent,
    timeout: 60_000,
    headers: { 'content-type': 'application/json', ...headers },
  }
  return new Promise((resolve, reject) => {
    const call = request(url, options, (reply) => text(reply).then(resolve, reject))
    call.on('error', reject).on('timeout', () => call.destroy(new Error(`${url} did not answer`)))
    call.end(JSON.stringify(body()))
  })
}

export async function onSocket(session: Session): Promise<Session> {
  const socket = new WebSocket(session.url, { headers: session.headers, perMessageDeflate: false })
  await once(socket, 'open')
  return { ...session, socket }
}

/** With an idempotency key, as the SDK sends it. */
async function exchange(socket: WebSocket, body: object): Promise<string> {
  socket.send(JSON.stringify({ id: 0, key: randomUUID(), ...body }))
  const [answer] = await once(socket, 'message')
  return String(answer)
}

/** Milliseconds from building a request to having read and checked its reply. */
export async function time(session: Session, size = 1): Promise<number> {
  const start = performance.now()
  const reply = await (session.socket ? exchange(session.socket, session.body()) : post(session))
  if (session.allowed(JSON.parse(reply) as never) !== size) throw new Error(`Not allowed: ${reply.slice(0, 500)}`)
  return performance.now() - start
}

/** A closed loop: each client sends its next request when the last is answered. */
export async function drive(server: Server, { clients, requests, size }: Load): Promise<Sample> {
  const sessions = await Promise.all(Array.from({ length: clients }, () => server.session(size)))
  const latencies: number[] = []
  let sent = 0
  const start = performance.now()
  await Promise.all(
    sessions.map(async (session) => {
      while (sent++ < requests) latencies.push(await time(session, size))
    }),
  )
  const seconds = (performance.now() - start) / 1000
  for (const { socket } of sessions) socket?.close()
  await server.settle?.()
  return { latencies, decisionsPerSecond: (requests * size) / seconds }
}

export function percentile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * fraction)] ?? Number.NaN
}

export const median = (values: readonly number[]): number => percentile(values, 0.5)
