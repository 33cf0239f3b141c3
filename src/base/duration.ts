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

export const isoTime = (time: number): string => new Date(time).toISOString()

export const roundUp = (time: number, unit: number): number => Math.ceil(time / unit) * unit
