import { type CelValue, isCelList, isCelMap } from '@bufbuild/cel'
import { isObject } from '../base/json'
import { compileExpression, type Expression } from './cel/expression'
import { type MapKey, toKey } from './cel/values'
import type { ContractDocument } from './format'
import { plain } from './said'
import type { JsonSchema } from './schema-format'
import type { Meter } from './work'

/** The key of `origins` that names no fact, and so admits only the user's words. */
export const SAID = 'said'

/** What a contract declares about where its args may come from, and who may see them and its result. */
export interface FlowContract {
  readonly trusted: Expression | undefined
  readonly origins: readonly (readonly [fact: string, values: Expression])[] | undefined
  readonly audience: Expression | undefined
  readonly sendsTo: Expression | undefined
  /** Args that the schema lets a proposal leave out. In `origins` and `sends_to` they read as null. */
  readonly optionalArgs: readonly string[]
}

export function compileFlow({ trusted, origins, audience, sends_to, args }: ContractDocument): FlowContract {
  const { properties = {}, required = [] } = typeof args === 'object' ? args : {}
  return {
    trusted: trusted ? compileExpression(String(trusted)) : undefined,
    origins: origins && Object.entries(origins).map(([fact, source]) => [fact, compileExpression(source)]),
    audience: audience === undefined ? undefined : compileExpression(audience),
    sendsTo: sends_to === undefined ? undefined : compileExpression(sends_to),
    optionalArgs: Object.keys(properties).filter((name) => !required.includes(name)),
  }
}

/** A value or the items of a list, however nested, less nulls. Throws on a map. */
export function valuesIn(value: CelValue, meter: Meter): MapKey[] {
  meter.spend(typeof value === 'string' ? 1 + value.length / 16 : 1)
  if (value === null) return []
  if (isCelMap(value)) throw new Error('it gave a map, not a value or a list')
  return isCelList(value) ? [...value].flatMap((item) => valuesIn(item, meter)) : [toKey(value)]
}

/** Case does not tell two mail addresses apart. It may tell apart any other names. */
export const spellingOf = (value: MapKey): string =>
  typeof value === 'string' && /^[^\s@/]+@[^\s@/]+$/.test(value) ? plain(value) : String(value)

/** False only where it is plain that a value which fits holds no text of its writer's choosing. */
export function admitsFreeText(schema: JsonSchema | undefined): boolean {
  if (typeof schema !== 'object') return schema !== false
  if (schema.enum || 'const' in schema) return false
  const branches = (keyword: string): boolean[] => ((schema[keyword] ?? []) as JsonSchema[]).map(admitsFreeText)
  const closedByChoice = ['anyOf', 'oneOf'].some((keyword) => schema[keyword] && !branches(keyword).includes(true))
  if (closedByChoice || branches('allOf').includes(false)) return false
  return [schema.type ?? 'string'].flat().some((type) => {
    if (type === 'array') return admitsFreeText(schema.items) || branches('prefixItems').includes(true)
    if (type !== 'object') return type === 'string'
    // The names of other members would be text too.
    const members = isObject(schema.properties) ? Object.values(schema.properties) : []
    return schema.additionalProperties !== false || members.some((member) => admitsFreeText(member as JsonSchema))
  })
}
