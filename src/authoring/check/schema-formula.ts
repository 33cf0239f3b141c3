import { isObject, type Json } from '../../base/json'
import type { JsonSchema, SchemaObject } from '../../policy/schema-format'
import { type Bound, type Domain, intersect, type Kind, PRESENT } from './domain'
import { ANYTHING, type Formula } from './formula'
import { type Scalar, spelled } from './reads'

const MAX_NODES = 500
const MAX_DEPTH = 12

/** The schema that a plain `$ref` such as `#/$defs/address` names. */
export function referenced({ $ref }: SchemaObject, root: JsonSchema): JsonSchema | undefined {
  const [, keyword, name] = /^#\/(\$defs|definitions)\/([\w.-]+)$/.exec(String($ref)) ?? []
  if (!keyword || !name || typeof root === 'boolean') return undefined
  const definitions = (root[keyword] ?? {}) as Record<string, JsonSchema>
  return Object.hasOwn(definitions, name) ? definitions[name] : undefined
}

/** What a schema demands of a variable and its members, through types, ranges, enums and `required`. */
export function schemaFormula(root: JsonSchema | undefined, variable: string): Formula {
  let nodes = 0

  function demands(schema: JsonSchema | undefined, fields: string[], optional: boolean, depth: number): Formula {
    if (schema === undefined || schema === true || ++nodes > MAX_NODES || depth > MAX_DEPTH) return ANYTHING
    const term = spelled({ root: variable, fields })
    const absent: Kind[] = optional ? ['absent'] : []
    if (schema === false) return { term, domain: { kinds: absent } }
    const own = domainOf(schema)
    const same = (part: JsonSchema | undefined): Formula => demands(part, fields, optional, depth + 1)
    const parts = (keyword: string): Formula[] => ((schema[keyword] ?? []) as JsonSchema[]).map(same)
    const all: Formula[] = [{ term, domain: { ...own, kinds: [...own.kinds, ...absent] } }]
    all.push({ all: parts('allOf') }, same(referenced(schema, root ?? true)))
    for (const keyword of ['anyOf', 'oneOf']) if (keyword in schema) all.push({ any: parts(keyword) })

    const isMap = schema.type === 'object' || (variable === 'args' && fields.length === 0)
    const required = new Set(isMap && !optional ? schema.required : [])
    const { properties = {}, additionalProperties = true } = schema
    for (const key of new Set([...required, ...Object.keys(properties)])) {
      const member = Object.hasOwn(properties, key) ? properties[key] : additionalProperties
      all.push(demands(member === true ? {} : member, [...fields, key], !required.has(key), depth + 1))
    }
    return { all: all.filter((part) => part !== ANYTHING) }
  }

  return demands(root, [], false, 0)
}

function domainOf(schema: SchemaObject): Domain {
  const types = schema.type === undefined ? undefined : [schema.type].flat()
  const bound = (at: number | undefined, open: boolean): Bound | undefined =>
    at === undefined ? undefined : { at, open }
  return intersect(
    {
      kinds: types?.map((type) => (type === 'integer' ? 'number' : type)) ?? PRESENT,
      integer: types?.includes('integer') && !types.includes('number'),
      only: scalars(schema.enum),
      min: bound(schema.minimum, false),
      max: bound(schema.maximum, false),
    },
    {
      kinds: PRESENT,
      only: scalars(schema.const === undefined ? undefined : [schema.const]),
      min: bound(schema.exclusiveMinimum, true),
      max: bound(schema.exclusiveMaximum, true),
    },
  )
}

const isScalar = (value: Json): value is Scalar => !isObject(value) && !Array.isArray(value)
const scalars = (values: readonly Json[] | undefined): Set<Scalar> | undefined =>
  values?.every(isScalar) ? new Set(values) : undefined
