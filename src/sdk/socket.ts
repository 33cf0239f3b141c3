import type { WebSocket } from 'ws'
import type { SocketMessage } from '../api/socket'
import type { StepView } from '../api/steps'
import { BoundedMap } from '../base/bounded-map'
import { SECOND } from '../base/duration'
import { isObject } from '../base/json'
import { isStep, parsed } from './replies'

/** Named apart from its import, so that a bundle for a Worker or a browser leaves it out. */
const LIBRARY: string = 'ws'

const HANDSHAKE = 3 * SECOND
/** Pings are free, and do not wake the guard's object. */
const HEARTBEAT = 15 * SECOND
/** Heartbeats with nobody listening, after which it is closed. */
const MAX_IDLE = 8

/** Hears each message, and then nothing, which means that the socket has closed. */
type Listener = (message?: SocketMessage) => void

/** Those in the answer to a frame. */
export const stepsIn = ({ items }: SocketMessage): StepView[] => (Array.isArray(items) ? items.filter(isStep) : [])

/** One WebSocket to the guard. It keeps the process alive only while someone listens. */
export class Socket {
  /** By step: the last receipt that this socket told of. It will tell of the next too. */
  readonly told = new BoundedMap<string>(1000)
  readonly #listeners = new Set<Listener>()
  #awaitsPong = false
  #idle = 0

  private constructor(
    private readonly socket: WebSocket,
    private readonly stream: { ref(): unknown; unref(): unknown },
  ) {
    const heart = setInterval(() => this.#beat(), HEARTBEAT).unref()
    stream.unref()
    socket.on('pong', () => {
      this.#awaitsPong = false
    })
    socket.on('message', (data) => {
      const message = parsed(String(data))
      if (isObject(message)) this.#hear(message)
    })
    socket.on('close', () => {
      clearInterval(heart)
      for (const listener of this.#listeners) listener()
    })
  }

  /** Rejects if the guard refuses, and outside Node. */
  static async open(url: string, headers: Headers): Promise<Socket> {
    const { WebSocket: Client }: typeof import('ws') = await import(
      /* webpackIgnore: true */ /* @vite-ignore */ LIBRARY
    )
    const socket = new Client(url, {
      headers: Object.fromEntries(headers),
      handshakeTimeout: HANDSHAKE,
      perMessageDeflate: false,
    })
    return new Promise((resolve, reject) => {
      socket.on('error', reject)
      socket.on('upgrade', (response) => socket.on('open', () => resolve(new Socket(socket, response.socket))))
    })
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN
  }

  get listening(): number {
    return this.#listeners.size
  }

  send(text: string): void {
    this.socket.send(text)
  }

  close(): void {
    this.socket.close(1000)
  }

  /** The next message that is wanted. Nothing if the socket closes, the time is up or a signal aborts first. */
  next(
    isWanted: (message: SocketMessage) => boolean,
    timeout: number,
    ...signals: (AbortSignal | undefined)[]
  ): Promise<SocketMessage | undefined> {
    if (!this.isOpen || signals.some((signal) => signal?.aborted)) return Promise.resolve(undefined)
    return new Promise((resolve) => {
      const listener: Listener = (message) => {
        if (message && !isWanted(message)) return
        clearTimeout(timer)
        for (const signal of signals) signal?.removeEventListener('abort', giveUp)
        this.#listeners.delete(listener)
        if (this.#listeners.size === 0) this.stream.unref()
        resolve(message)
      }
      const giveUp = (): void => listener()
      const timer = setTimeout(giveUp, timeout)
      for (const signal of signals) signal?.addEventListener('abort', giveUp)
      this.#listeners.add(listener)
      this.#idle = 0
      this.stream.ref()
    })
  }

  #hear(message: SocketMessage): void {
    const { step } = message
    if (isStep(step)) this.told.set(step.id, step.receipt)
    // An answer and a push can overtake each other, so where they differ neither is known to be the last.
    for (const { id, receipt } of stepsIn(message))
      this.told.set(id, (this.told.get(id) ?? receipt) === receipt ? receipt : '')
    for (const listener of this.#listeners) listener(message)
  }

  #beat(): void {
    const isUnused = this.#listeners.size === 0 && ++this.#idle > MAX_IDLE
    if (this.#awaitsPong) this.socket.terminate()
    else if (isUnused) this.close()
    else this.socket.ping()
    this.#awaitsPong = true
  }
}
