import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'

/** Polls until `probe` gives something other than false, null or undefined, or has assertions and passes them. */
export async function eventually<Value>(probe: () => Value | Promise<Value>, timeout = 20_000) {
  const deadline = Date.now() + timeout
  for (;;) {
    try {
      const { assertionCalls } = expect.getState()
      const value = await probe()
      const hasAsserted = expect.getState().assertionCalls > assertionCalls
      if (value === undefined ? hasAsserted : value !== false && value !== null)
        return value as Exclude<Value, false | null | undefined>
      throw new Error(`Still ${value} after ${timeout} ms: ${probe}`)
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
    await sleep(25)
  }
}
