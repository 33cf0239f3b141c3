import { isObject, type Json, type JsonObject } from '../../base/json'

const MAX_DEPTH = 5
/** An object with more names than this is taken for a map, whose keys are data. */
const MAX_FIELDS = 48

const isFieldName = (name: string): boolean => /^[\w$@.-]{1,64}$/.test(name) && name !== '__proto__'

const typeOf = (value: Json): string => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)

/** By name, the values that a field had in those of the objects that have it. */
export function fieldsOf(objects: readonly JsonObject[]): Map<string, Json[]> {
  const fields = new Map<string, Json[]>()
  for (const [name, value] of objects.flatMap((object) => Object.entries(object))) {
    if (!fields.has(name)) fields.set(name, [])
    fields.get(name)?.push(value)
  }
  return fields
}

/** The shape that all of these values share. It bounds no value, since a schema can only deny. */
export function inferSchema(values: readonly Json[], depth = 0): JsonObject {
  const types = [...new Set(values.map(typeOf))].sort()
  const schema: Record<string, Json> = { type: types.length === 1 ? (types[0] as string) : types }
  if (depth === MAX_DEPTH) return schema

  const items = values.filter(Array.isArray).flat()
  if (items.length > 0) schema.items = inferSchema(items, depth + 1)
  const objects = values.filter(isObject)
  const fields = [...fieldsOf(objects)]
  if (objects.length === 0 || fields.length > MAX_FIELDS || !fields.every(([name]) => isFieldName(name))) return schema
  const required = fields.filter(([, seen]) => seen.length === objects.length).map(([name]) => name)
  return {
    ...schema,
    ...(required.length > 0 && { required }),
    additionalProperties: false,
    properties: Object.fromEntries(fields.map(([name, seen]) => [name, inferSchema(seen, depth + 1)])),
  }
}
