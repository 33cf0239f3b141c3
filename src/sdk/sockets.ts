import { BoundedMap } from '../base/bounded-map'
import { MINUTE, SECOND } from '../base/duration'
import { Socket } from './socket'

/** The longest that a wait trusts a silent socket before it asks again. */
export const SILENCE = 10 * MINUTE

/** One connection's sockets. While none can be opened, the pause between tries doubles, and calls go by HTTP. */
export class Sockets {
  /** By address and credential. Null until its first use. */
  readonly #expected = new BoundedMap<Promise<Socket | undefined> | null>(1000)
  #failures = 0
  #retryAt = 0

  /** Says that this socket would be accepted. It opens only if it is asked for, so a lone call opens none. */
  expect(url: string, token: string): void {
    const key = `${url} ${token}`
    if (!this.#expected.has(key)) this.#expected.set(key, null)
  }

  /** An expected socket, opened again if it has dropped. */
  async get(url: string, token: string, headers: () => Headers): Promise<Socket | undefined> {
    const key = `${url} ${token}`
    const known = this.#expected.get(key)
    if (known === undefined) return undefined
    const socket = await known
    if (socket?.isOpen) return socket
    // Another call may have begun to open it meanwhile.
    if (this.#expected.get(key) === known) this.#expected.set(key, this.open(url, headers()))
    return (await this.#expected.get(key)) ?? undefined
  }

  async open(url: string, headers: Headers): Promise<Socket | undefined> {
    if (Date.now() < this.#retryAt) return undefined
    try {
      const socket = await Socket.open(url, headers)
      this.#failures = 0
      return socket
    } catch {
      this.#retryAt = Date.now() + Math.min(SILENCE, SECOND * 2 ** this.#failures++)
      return undefined
    }
  }
}
