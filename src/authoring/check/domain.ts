import type { Scalar } from './reads'

/** `absent` stands for a read that fails, such as a member that is not there. */
export const KINDS = ['number', 'string', 'boolean', 'null', 'array', 'object', 'absent'] as const
export type Kind = (typeof KINDS)[number]

export interface Bound {
  readonly at: number
  readonly open: boolean
}

/** A set of values. `min`, `max` and `integer` say nothing of a value that is not a number. */
export interface Domain {
  readonly kinds: readonly Kind[]
  readonly only?: ReadonlySet<Scalar> | undefined
  readonly except?: ReadonlySet<Scalar> | undefined
  readonly min?: Bound | undefined
  readonly max?: Bound | undefined
  readonly integer?: boolean | undefined
}

export const allBut = (...kinds: Kind[]): Kind[] => KINDS.filter((kind) => !kinds.includes(kind))
export const PRESENT = allBut('absent')

export const sizeOf = ({ only, except }: Domain): number => 1 + (only?.size ?? 0) + (except?.size ?? 0)

function tighter(a: Bound | undefined, b: Bound | undefined, direction: 1 | -1): Bound | undefined {
  if (!a || !b) return a ?? b
  if (a.at === b.at) return a.open ? a : b
  return a.at * direction > b.at * direction ? a : b
}

export function intersect(a: Domain, b: Domain): Domain {
  return {
    kinds: a.kinds.filter((kind) => b.kinds.includes(kind)),
    only: a.only && b.only ? new Set([...a.only].filter((value) => b.only?.has(value))) : (a.only ?? b.only),
    except: a.except && b.except ? new Set([...a.except, ...b.except]) : (a.except ?? b.except),
    min: tighter(a.min, b.min, 1),
    max: tighter(a.max, b.max, -1),
    integer: a.integer || b.integer,
  }
}

export function contains({ kinds, only, except, min, max, integer }: Domain, value: Scalar): boolean {
  if (!kinds.includes(value === null ? 'null' : (typeof value as Kind))) return false
  if (only?.has(value) === false || except?.has(value)) return false
  if (typeof value !== 'number') return true
  if (min && (min.open ? value <= min.at : value < min.at)) return false
  if (max && (max.open ? value >= max.at : value > max.at)) return false
  return !integer || Number.isInteger(value)
}

/** True only when it is certain. */
export function isEmpty(domain: Domain): boolean {
  const { kinds, only } = domain
  if (kinds.includes('absent')) return false
  if (only) return ![...only].some((value) => contains(domain, value))
  return kinds.every((kind) => {
    if (kind === 'boolean') return !contains(domain, true) && !contains(domain, false)
    if (kind === 'null') return !contains(domain, null)
    return kind === 'number' && !hasNumber(domain)
  })
}

function hasNumber(domain: Domain): boolean {
  const { min, max, integer, except } = domain
  if (!min || !max) return true
  if (min.at >= max.at) return contains(domain, min.at)
  if (!integer || Math.abs(min.at) > 2 ** 52) return true
  const first = Math.ceil(min.at)
  return Array.from({ length: (except?.size ?? 0) + 2 }, (_, step) => first + step).some((n) => contains(domain, n))
}
