import { DAY, HOUR, MINUTE, SECOND } from '../../base/duration'
import type { JsonPath } from '../../base/json'

/** `pay_invoice` as "Pay invoice". */
export const titled = (name: string): string =>
  name.replaceAll('_', ' ').replace(/^[a-z]/, (first) => first.toUpperCase())

/** Groups the whole part of a number or an exact decimal, and rounds nothing. */
export const grouped = (value: number | string): string =>
  String(value).replace(/\d+/, (whole) => BigInt(whole).toLocaleString('en'))

export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`

export const percent = (part: number, whole: number): string => `${Math.round((100 * part) / (whole || 1))}%`

export function span(ms: number): string {
  if (ms < SECOND) return 'under 1 s'
  if (ms < MINUTE) return `${Math.floor(ms / SECOND)} s`
  if (ms < 2 * HOUR) return `${Math.round(ms / MINUTE)} min`
  return ms < 2 * DAY ? `${Math.round(ms / HOUR)} h` : `${Math.round(ms / DAY)} days`
}

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now
  if (Math.abs(ahead) < MINUTE) return ahead > 5 * SECOND ? 'in under a minute' : 'just now'
  return ahead > 0 ? `in ${span(ahead)}` : `${span(-ahead)} ago`
}

export const utc = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`

export const shortHash = (hash: string): string => hash.replace('sha256:', '').slice(0, 12)

/** The random end of a run's id, which is enough to tell runs apart by eye. */
export const shortRun = (run: string): string => run.slice(0, run.indexOf('.')).slice(-6)

/** A place in a value, with items counted from 1: "lines › 2 › amount". */
export const pathLabel = (path: JsonPath): string =>
  path.map((key) => (typeof key === 'number' ? key + 1 : key)).join(' › ')
