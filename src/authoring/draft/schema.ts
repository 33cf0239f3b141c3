import { isObject, type Json, parseJson } from '../../base/json'
import { compilePattern } from '../../policy/pattern'
import { jsonSchema, SUBSCHEMAS } from '../../policy/schema-format'

const holds = (keywords: readonly string[], keyword: string): boolean => keywords.includes(keyword)

/** A copy of a tool's schema with only what the guard enforces. `dropped` receives the path of all else. */
export function enforceable(schema: Json, dropped: string[], path = 'args'): Json {
  if (typeof schema === 'boolean') return schema
  if (!isObject(schema)) {
    dropped.push(path)
    return true
  }
  const kept = Object.entries(schema).flatMap(([keyword, value]): [string, Json][] => {
    const at = `${path}.${keyword}`
    const inner = (member: Json, key: string | number): Json => enforceable(member, dropped, `${at}.${key}`)
    // It may name an older dialect, and the guard has only one.
    if (keyword === '$schema') return []
    if (holds(SUBSCHEMAS.one, keyword) && !Array.isArray(value)) return [[keyword, enforceable(value, dropped, at)]]
    if (holds(SUBSCHEMAS.list, keyword) && Array.isArray(value) && value.length > 0)
      return [[keyword, value.map(inner)]]
    if (holds(SUBSCHEMAS.map, keyword) && isObject(value)) {
      return [[keyword, Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inner(member, key)]))]]
    }
    if (isEnforced(keyword, value)) return [[keyword, value]]
    dropped.push(at)
    return []
  })
  return Object.fromEntries(kept)
}

function isEnforced(keyword: string, value: Json): boolean {
  if (keyword === '__proto__' || !jsonSchema.safeParse({ [keyword]: value }).success) return false
  try {
    // It refuses a number that may have been rounded.
    parseJson(JSON.stringify(value))
    if (keyword === 'pattern') compilePattern(String(value))
    return true
  } catch {
    return false
  }
}
