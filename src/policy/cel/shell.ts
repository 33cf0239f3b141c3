import { type CelFunc, CelScalar, type CelValue, celFunc, isCelMap } from '@bufbuild/cel'
import { type Analysis, analyse } from '../shell/commands'
import { isUnder } from '../shell/paths'
import type { Meter } from '../work'
import { fromJson } from './values'

const { BOOL, DYN, STRING } = CelScalar

/** The rules of one contract all read the same text, which is parsed once. Each still pays for it. */
let latest: { readonly given: readonly unknown[]; readonly analysis: Analysis } | undefined

function commands(call: CelValue, meter: Meter): CelValue {
  const given = isCelMap(call) ? ['command', 'cwd', 'home'].map((key) => call.get(key)) : [call, undefined, undefined]
  if (given[0] === undefined || given.some((each) => each !== undefined && typeof each !== 'string'))
    throw new Error('commands() needs a text, or a map of the texts command, cwd and home')
  if (!latest || given.some((each, at) => each !== latest?.given[at]))
    latest = { given, analysis: analyse(...(given as Parameters<typeof analyse>)) }
  meter.spend(latest.analysis.work)
  return fromJson(latest.analysis.commands)
}

export const shellFunctions = (meter: () => Meter): CelFunc[] => [
  celFunc('commands', [DYN], DYN, (call) => commands(call, meter())),
  celFunc('under', [STRING, STRING], BOOL, isUnder),
]
