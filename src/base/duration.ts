import { Cache } from './cache'

export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

const UNITS: Readonly<Record<string, number>> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY }

/** Six digits keep every deadline inside the range of a date. */
export const DURATION = /^(\d{1,6})([smhd])$/

/** Milliseconds in a duration such as `90s`, `15m`, `24h` or `30d`. */
export function parseDuration(text: string): number {
  const [, count, unit] = DURATION.exec(text) ?? []
  const size = unit && UNITS[unit]
  if (!size) throw new Error(`"${text}" is not a duration such as 90s, 15m, 24h or 30d`)
  return Number(count) * size
}

/** Decisions all name the same few seconds, and writing one out takes as long as a rule. */
const seconds = new Cache<string, number>(8)

export function isoTime(time: number): string {
  const second = Math.floor(time / SECOND) * SECOND
  const start = seconds.get(second) ?? seconds.set(second, new Date(second).toISOString().slice(0, -'000Z'.length))
  return [start, String(Math.floor(time - second)).padStart(3, '0'), 'Z'].join('')
}
