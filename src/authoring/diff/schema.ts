import { hashOf } from '../../base/hash'
import { ANNOTATIONS, type JsonSchema, type SchemaObject } from '../../policy/schema-format'
import {
  combined,
  higherIsLooser,
  higherIsTighter,
  moreIsLooser,
  moreIsTighter,
  restriction,
  type Shift,
  same,
} from './direction'

/** Which of two schemas admits more. A change of wording, or one that cannot be ordered, is `changed`. */
export const compareSchemas = (before: JsonSchema | undefined, after: JsonSchema | undefined): Shift =>
  shiftOf(before, after) ?? 'changed'

function shiftOf(before: JsonSchema = true, after: JsonSchema = true): Shift {
  if (before === after) return undefined
  if (before === false || after === false) return before === false ? 'loosened' : 'tightened'
  const [old, next] = [before === true ? {} : before, after === true ? {} : after]
  const keywords = Object.keys({ ...old, ...next }).filter((keyword) => !ANNOTATIONS.includes(keyword))
  return combined(
    ...keywords.map((keyword) => (same(old[keyword], next[keyword]) ? undefined : keywordShift(keyword, old, next))),
  )
}

/** A keyword's value, or what stands in for it where it is absent. */
function valueIn(schema: SchemaObject, keyword: string): unknown {
  const absent = { minContains: 1, additionalProperties: schema.unevaluatedProperties, items: schema.unevaluatedItems }
  return keyword in schema ? schema[keyword] : absent[keyword as keyof typeof absent]
}

function keywordShift(keyword: string, old: SchemaObject, next: SchemaObject): Shift {
  const [before, after] = [valueIn(old, keyword), valueIn(next, keyword)]
  if (/^(?:min|exclusiveMin)/.test(keyword)) return restriction(before as number, after as number, higherIsTighter)
  if (/^(?:max|exclusiveMax)/.test(keyword)) return restriction(before as number, after as number, higherIsLooser)
  switch (keyword) {
    case 'type':
      return restriction(old.type, next.type, (a, b) => moreIsLooser(typesIn(a), typesIn(b)))
    case 'enum':
      return restriction(old.enum, next.enum, (a, b) =>
        moreIsLooser(
          a.map((v) => hashOf(v)),
          b.map((v) => hashOf(v)),
        ),
      )
    case 'required':
      return moreIsTighter(old.required, next.required)
    case 'properties':
      return Object.keys({ ...old.properties, ...next.properties })
        .map((key) => shiftOf(memberOf(old, key), memberOf(next, key)))
        .reduce((a, b) => combined(a, b), undefined)
    case 'additionalProperties':
    case 'unevaluatedProperties':
    case 'propertyNames':
    case 'items':
      return shiftOf(before as JsonSchema, after as JsonSchema)
    case 'uniqueItems':
      return higherIsTighter(Number(before ?? false), Number(after ?? false))
    case 'pattern':
    case 'format':
    case 'const':
    case 'multipleOf':
      return restriction(before, after)
    default:
      return 'changed'
  }
}

const typesIn = (type: string | readonly string[]): string[] =>
  [type].flat().flatMap((name) => (name === 'number' ? ['number', 'integer'] : name))

const memberOf = ({ properties = {}, additionalProperties, unevaluatedProperties }: SchemaObject, key: string) =>
  Object.hasOwn(properties, key) ? properties[key] : (additionalProperties ?? (unevaluatedProperties as JsonSchema))
