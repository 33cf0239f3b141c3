import { type CelValue, isCelList, isCelMap } from '@bufbuild/cel'
import { sha256 } from '../base/hash'
import type { Json } from '../base/json'
import { LIMITS } from '../base/limits'
import type { Scope } from '../policy/cel/expression'
import { type MapKey, toJson, toKey } from '../policy/cel/values'
import type { Contract } from '../policy/contract'
import type { Meter } from '../policy/work'
import type { RunContext } from './context'
import type { Step } from './state/model'

/** What it costs to store or list one key of a fact, in units of work. */
export const FACT_COST = 50

/** Keeps 7 apart from "7", as CEL does. */
export function factRow(key: MapKey): string {
  const text = JSON.stringify(key)
  return text.length > 128 ? sha256(text) : encodeURIComponent(text)
}

/** Adds what a verified step teaches, and returns the facts whose expression failed and so taught nothing. */
export function learn(context: RunContext, contract: Contract, step: Step, scope: Scope): string[] {
  // All are evaluated before any is stored, so that their order does not matter.
  const lessons = contract.learn.map(([fact, expression]) => {
    try {
      const entries = entriesOf(expression.evaluate(scope), scope.meter)
      const bytes = JSON.stringify(entries).length
      if (bytes > LIMITS.bodyBytes || context.run.bytes > LIMITS.runBytes) return { fact }
      context.run.bytes += bytes
      return { fact, entries }
    } catch {
      return { fact }
    }
  })
  for (const { fact, entries = [] } of lessons) {
    const table = context.tables.facts.within(fact)
    for (const [key, value] of entries) table.put(factRow(key), { key, value, step: step.id })
  }
  return lessons.filter(({ entries }) => !entries).map(({ fact }) => fact)
}

function entriesOf(value: CelValue, meter: Meter): [MapKey, Json][] {
  const keyOf = (key: CelValue): MapKey => {
    meter.spend(FACT_COST)
    return toJson(toKey(key), meter) as MapKey
  }
  if (isCelMap(value)) return Array.from(value, ([key, member]) => [keyOf(key), toJson(member, meter)])
  if (!isCelList(value)) throw new Error('`learn` must give a map or a list')
  return [...value].flatMap((item): [MapKey, Json][] => {
    meter.spend(1)
    if (item === null) return []
    return isCelList(item) ? entriesOf(item, meter) : [[keyOf(item), true]]
  })
}
