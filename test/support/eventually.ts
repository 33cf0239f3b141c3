import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `probe` neither throws nor gives false or null. Assertions alone will do: undefined is a pass. */
export async function eventually<Value>(probe: () => Value | Promise<Value>, timeout = 20_000) {
  const deadline = Date.now() + timeout
  for (;;) {
    try {
      const value = await probe()
      if (value !== false && value !== null) return value as Exclude<Value, false | null>
      throw new Error(`Still ${value} after ${timeout} ms: ${probe}`)
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
    await sleep(50)
  }
}
