import { type CelValue, isCelList, isCelMap } from '@bufbuild/cel'
import { sha256 } from '../base/hash'
import type { Json } from '../base/json'
import { LIMITS } from '../base/limits'
import type { Scope } from '../policy/cel/expression'
import { type MapKey, toJson, toKey } from '../policy/cel/values'
import type { Contract } from '../policy/contract'
import type { Meter } from '../policy/work'
import type { RunContext } from './context'
import type { Fact } from './state/model'
import type { Step } from './state/step'

/** What it costs to store or list one key of a fact, in units of work. */
export const FACT_COST = 50

/** Keeps 7 apart from "7", as CEL does. */
export function factRow(key: MapKey): string {
  const text = JSON.stringify(key)
  return text.length > 128 ? sha256(text) : encodeURIComponent(text)
}

/** No size is stored for a fact that is empty, or that release b706c5a learned. */
export const sizeOfFact = ({ tables }: RunContext, fact: string): number =>
  tables.factSizes.get(fact) ?? tables.facts.within(fact).values().length

/** Adds what a verified step teaches, and returns the facts whose expression failed and so taught nothing. */
export function learn(context: RunContext, contract: Contract, step: Step, scope: Scope): string[] {
  const { run } = context
  // All are evaluated before any is stored, so that their order does not matter.
  const lessons = contract.learn.map(([fact, expression]) => {
    try {
      const entries = entriesOf(expression.evaluate(scope), scope.meter)
      const bytes = JSON.stringify(entries).length
      if (bytes > LIMITS.bodyBytes || run.bytes > LIMITS.runBytes) return { fact, overLimit: true }
      run.bytes += bytes
      return { fact, entries }
    } catch {
      // Where another fact is incomplete, this may have failed on reading it.
      return { fact, overLimit: scope.meter.exhausted || run.incomplete.length > 0 }
    }
  })
  // A verifier or a supervisor can answer after a later step has taught the same key.
  const { finishedSeq = 0 } = step
  const isNewer = (known: Fact | undefined): boolean =>
    known !== undefined && (context.step(known.step).finishedSeq ?? 0) > finishedSeq
  for (const { fact, entries = [], overLimit } of lessons) {
    // An agent can fill its run on purpose, and must not keep a list of blocked payees empty that way.
    if (overLimit && !run.incomplete.includes(fact)) run.incomplete = [...run.incomplete, fact]
    const table = context.tables.facts.within(fact)
    let size = sizeOfFact(context, fact)
    for (const [key, value] of entries) {
      const row = factRow(key)
      const known = table.get(row)
      if (!known) size++
      if (finishedSeq === run.head.size || !isNewer(known)) table.put(row, { key, value, step: step.id })
    }
    context.tables.factSizes.put(fact, size)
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
