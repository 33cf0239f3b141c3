import { isObject, type Json } from '../base/json'

/** A copy without the members at `paths`, such as `patient.ssn`. `*` is any member; lists are entered unasked. */
export const redact = (value: Json, paths: readonly string[]): Json =>
  paths.reduce((rest, path) => without(rest, path.split('.')), value)

function without(value: Json, path: readonly string[]): Json {
  // Text where the policy expects members may be those members, encoded.
  if (typeof value === 'string') return path[0] === '*' && !/^\s*[[{]/.test(value) ? value : null
  if (typeof value !== 'object' || value === null) return value
  const [head, ...rest] = path
  if (isObject(value)) {
    const kept = Object.entries(value).flatMap(([key, member]): [string, Json][] => {
      if (head !== '*' && head !== key) return [[key, member]]
      return rest.length > 0 ? [[key, without(member, rest)]] : []
    })
    return Object.fromEntries(kept)
  }
  return value.map((item, index) => {
    if (head !== '*' && head !== String(index))
      return /^\d+$/.test(head ?? '') && !isObject(item) ? item : without(item, path)
    return rest.length > 0 ? without(item, rest) : null
  })
}
