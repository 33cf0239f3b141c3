import {
  type CelFunc,
  type CelList,
  CelScalar,
  type CelValue,
  celFunc,
  celList,
  celMethod,
  celUint,
  isCelList,
  isCelMap,
  listType,
} from '@bufbuild/cel'
import { strings } from '@bufbuild/cel/ext'
import { fold } from '../../base/fold'
import { hostsIn, linksIn } from '../hosts'
import { matches } from '../pattern'
import type { Meter } from '../work'
import { calendarFunctions, timeConversions } from './calendar'
import { listFunctions } from './lists'
import { shellFunctions } from './shell'
import { textFunctions } from './text'
import { toNumber } from './values'

/** What the run has seen so far. */
export interface History {
  /** The user's messages, oldest first. */
  messages(): string[]
  said(value: string | number): boolean
  count(action: string): number
  last(action: string): CelValue
  /** The executed steps, in the order they started. */
  steps(): CelValue[]
}

export interface Context {
  readonly meter: Meter
  readonly history?: History
}

export const HISTORY_FUNCTIONS: readonly string[] = ['said', 'messages', 'count', 'last', 'history']

const { BOOL, DOUBLE, DYN, INT, STRING, UINT } = CelScalar
const LIST = listType(DYN)

const ARITHMETIC: Readonly<Record<string, (left: number, right: number) => number>> = {
  '_+_': (left, right) => left + right,
  '_-_': (left, right) => left - right,
  '_*_': (left, right) => left * right,
  '_/_': (left, right) => left / right,
  '_%_': (left, right) => left % right,
}

/** JSON numbers are doubles and CEL does not mix them with integers, so `args.amount * 2` needs these. */
const mixedArithmetic = Object.entries(ARITHMETIC).flatMap(([name, apply]) => [
  celFunc(name, [DOUBLE, INT], DOUBLE, (left, right) => apply(left, Number(right))),
  celFunc(name, [INT, DOUBLE], DOUBLE, (left, right) => apply(Number(left), right)),
  celFunc(name, [DOUBLE, DOUBLE], DOUBLE, apply),
])

function parseInteger(text: string, least: bigint, most: bigint): bigint {
  const value = /^[+-]?\d{1,32}$/.test(text) ? BigInt(text) : undefined
  if (value === undefined || value < least || value > most) throw new Error('the text is not an integer in range')
  return value
}

function parseDouble(text: string): number {
  const value = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN
  if (!Number.isFinite(value)) throw new Error('the text is not a finite number')
  return value
}

/** The library reads '' as 0 and '5,000' as NaN, and either would slip under a limit. */
const strictConversions = [
  celFunc('double', [STRING], DOUBLE, parseDouble),
  celFunc('int', [STRING], INT, (text) => parseInteger(text, -(2n ** 63n), 2n ** 63n - 1n)),
  celFunc('uint', [STRING], UINT, (text) => celUint(parseInteger(text, 0n, 2n ** 64n - 1n))),
]

/** Every text in a value, a map's keys included, charged as `hosts` charges its own. */
function textsIn(value: CelValue, meter: Meter): string[] {
  meter.spend(typeof value === 'string' ? 20 + value.length / 2 : 1)
  if (isCelList(value) || isCelMap(value)) return [...value].flat().flatMap((part) => textsIn(part as CelValue, meter))
  return typeof value === 'string' ? [value] : []
}

/** Everything a rule can call beyond standard CEL. `current` gives the evaluation under way. */
export function policyFunctions(current: () => Context): CelFunc[] {
  function history(): History {
    const { history } = current()
    if (!history) throw new Error("the run's history cannot be read here")
    return history
  }

  // The library's version copies the whole text for each match.
  function replace(this: string, old: string, next: string, limit = -1n): string {
    let left = Number(limit)
    return this.replaceAll(old, () => {
      current().meter.spend(1 + next.length / 16)
      if (left === 0) return old
      left--
      return next
    })
  }

  return [
    ...strings,
    ...textFunctions,
    ...timeConversions,
    ...mixedArithmetic,
    ...strictConversions,
    ...calendarFunctions(() => current().meter),
    ...shellFunctions(() => current().meter),
    ...listFunctions(() => current().meter),
    celFunc('said', [DYN], BOOL, (value) => history().said(typeof value === 'string' ? value : toNumber(value))),
    celFunc('messages', [], LIST, () => history().messages()),
    celFunc('count', [STRING], INT, (action) => BigInt(history().count(action))),
    celFunc('last', [STRING], DYN, (action) => history().last(action)),
    celFunc('history', [], LIST, () => history().steps()),
    celFunc('fold', [STRING], STRING, fold),
    // Changes nothing here. `compileKey` finds the call, and does not fold what it wraps.
    celFunc('exact', [DYN], DYN, (value) => value),
    celFunc('hosts', [STRING], LIST, hostsIn),
    celFunc('links', [DYN], LIST, (value) => [...new Set(textsIn(value, current().meter).flatMap(linksIn))]),
    // The library chains lists instead of copying them, and a long chain overflows the stack.
    celFunc('_+_', [LIST, LIST], LIST, (left: CelList, right: CelList) => celList([...left, ...right])),
    celMethod('replace', STRING, [STRING, STRING], STRING, replace),
    celMethod('replace', STRING, [STRING, STRING, INT], STRING, replace),
    celMethod('matches', STRING, [STRING], BOOL, function (pattern) {
      return matches(pattern, this, current().meter)
    }),
  ]
}
