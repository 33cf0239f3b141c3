import { isObject, type Json, type JsonObject } from '../base/json'
import { isRecord } from './to-json'

/**
 * In OpenAI's strict mode a model cannot leave a field out, and sends null instead.
 * This drops each null that `schema` would refuse, where it would accept no value at all.
 */
export function withoutStrictNulls(input: unknown, schema: Json | undefined): unknown {
  const formsOf = (schemas: readonly (Json | undefined)[]): JsonObject[] => schemas.flatMap((one) => forms(one, schema))

  function prune(value: unknown, shapes: readonly JsonObject[]): unknown {
    if (shapes.length === 0) return value
    if (Array.isArray(value)) return value.map((item) => prune(item, formsOf(shapes.map(({ items }) => items))))
    if (!isRecord(value)) return value
    const kept = Object.entries(value).flatMap(([key, member]) => {
      const declared = formsOf(shapes.map(({ properties }) => (isObject(properties) ? properties[key] : undefined)))
      const isOptional = !shapes.some(({ required }) => listOf(required).includes(key))
      const isAbsent = member === null && isOptional && declared.length > 0 && declared.every(refusesNull)
      return isAbsent ? [] : [[key, prune(member, declared)]]
    })
    return Object.fromEntries(kept)
  }
  return prune(input, formsOf([schema]))
}

const listOf = (value: Json | undefined): readonly Json[] => (value === undefined ? [] : [value].flat())

const refusesNull = ({ type, enum: choices, const: only }: JsonObject): boolean =>
  [listOf(type).map((name) => (name === 'null' ? null : name)), listOf(choices), listOf(only)].some(
    (allowed) => allowed.length > 0 && !allowed.includes(null),
  )

/** The schemas that one stands for, through references and combinations. */
function forms(schema: Json | undefined, root: Json | undefined, seen: readonly Json[] = []): JsonObject[] {
  if (!isObject(schema) || seen.includes(schema)) return []
  const { $ref, anyOf, oneOf, allOf, type, properties } = schema
  const parts = [anyOf, oneOf, allOf, typeof $ref === 'string' ? resolve($ref, root) : undefined].flatMap(listOf)
  const own = parts.length === 0 || type || properties ? [schema] : []
  return [...own, ...parts.flatMap((part) => forms(part, root, [...seen, schema]))]
}

const resolve = (pointer: string, root: Json | undefined): Json | undefined =>
  pointer
    .split('/')
    .slice(1)
    .reduce((at, key) => (isObject(at) ? at[key] : undefined), root)
