import { dereference, format, type OutputUnit, type Schema, validate } from '@cfworker/json-schema'
import { isObject, type Json } from '../base/json'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { compilePattern, matches } from './pattern'
import { type JsonSchema, SUBSCHEMAS } from './schema-format'
import { Meter } from './work'

/** Says what is wrong with a value, or nothing if it fits. `name` is what the message calls the value. */
export type SchemaCheck = (value: Json, name: string, shared?: Meter) => string | undefined

const MAX_REPORTED = 5

/**
 * The library normally stops at the first error, but beneath these keywords it collects them all, as it does when a
 * failed value is checked again for the message. Errors can fill an isolate's memory, so there each one costs work.
 */
const COLLECTS_ERRORS = ['contains', 'propertyNames', 'unevaluatedItems', 'unevaluatedProperties']
const ERROR_COST = 8

/** Listing the keys of an object that has this many costs work. */
const WIDE = 256

/**
 * The library validates; this keeps it bounded. It would run `pattern` on the built-in `RegExp`, so each pattern
 * becomes a format that calls RE2. Throws if a pattern or a `$ref` is unusable.
 */
export function compileSchema(schema: JsonSchema): SchemaCheck {
  let meter: Meter
  /** A `$ref` beneath one of `COLLECTS_ERRORS` can lead to any node, so then all of them pay for errors. */
  let collectsEverywhere = false
  let explaining = false
  const formats: Record<string, (text: string) => boolean> = {}
  const nodes: Schema[] = []

  /** A copy of the schema that spends work each time the library applies a node of it. */
  function metered(node: JsonSchema, collects = false): Schema | boolean {
    if (node === false) return node
    // `{}` means the same as `true`, and can be metered.
    if (node === true) return metered({}, collects)
    const { pattern, format: named, default: _default, examples: _examples, ...rest } = node
    const copy = rest as Schema
    for (const keyword of SUBSCHEMAS.one)
      if (keyword in copy)
        copy[keyword as string] = metered(node[keyword] as JsonSchema, collects || COLLECTS_ERRORS.includes(keyword))
    for (const keyword of SUBSCHEMAS.list)
      if (keyword in copy)
        copy[keyword as string] = (node[keyword] as JsonSchema[]).map((member) => metered(member, collects))
    for (const keyword of SUBSCHEMAS.map) {
      const members = Object.entries((node[keyword] ?? {}) as Record<string, JsonSchema>)
      if (members.length > 0)
        copy[keyword as string] = Object.fromEntries(members.map(([key, member]) => [key, metered(member, collects)]))
    }
    const addFormat = (name: string, test: (text: string) => boolean): void => {
      formats[name] = test
      copy.allOf = [...(copy.allOf ?? []), { format: name }]
    }
    if (pattern !== undefined) {
      compilePattern(pattern)
      addFormat(`pattern ${pattern}`, (text) => matches(pattern, text, meter))
    }
    if (named !== undefined) {
      addFormat(`format ${named}`, (text) => {
        meter.spend(text.length)
        return text.length <= LIMITS.formattedLength && format[named]?.(text) === true
      })
    }
    if (copy.minLength !== undefined || copy.maxLength !== undefined) {
      addFormat('counted length', (text) => {
        meter.spend(text.length / 32)
        return true
      })
    }
    nodes.push(copy)
    // The library reads this keyword each time it applies a schema, which makes it the place to count.
    const listed = [copy.enum, copy.const, copy.required, copy.dependentRequired, Object.keys(copy.properties ?? {})]
    const cost = 4 + JSON.stringify(listed).length / 64
    const mostErrors = 1 + [copy.required ?? [], ...Object.values(copy.dependentRequired ?? {})].flat().length
    collectsEverywhere ||= collects && copy.$ref !== undefined
    const spend = (): void =>
      meter.spend(collects || collectsEverywhere || explaining ? cost + mostErrors * ERROR_COST : cost)
    return Object.defineProperty(copy, '$recursiveAnchor', { get: spend })
  }

  const root = metered(schema)
  const lookup = dereference(root)
  const dangling = nodes.find((node) => node.$ref !== undefined && lookup[node.__absolute_ref__ ?? ''] === undefined)
  if (dangling) throw new Error(`$ref ${dangling.$ref} points at nothing`)
  const uniqueChecks = nodes.filter((node) => node.uniqueItems).length

  /** For the message. Gives nothing if finding them all passes the work limit. */
  function everyError(value: Json): OutputUnit[] | undefined {
    meter = new Meter()
    explaining = true
    try {
      return validate(withMeteredKeys(value, meter), root, '2020-12', lookup, false).errors
    } catch {
      return undefined
    } finally {
      explaining = false
    }
  }

  return (value, name, shared) => {
    Object.assign(format, formats)
    try {
      meter = shared ?? new Meter()
      // `uniqueItems` is charged for the whole value, even where the value never reaches it.
      if (uniqueChecks > 0) meter.spend((uniqueChecks * measure(value).comparisons) / 64)
      const { valid, errors } = validate(withMeteredKeys(value, meter), root, '2020-12', lookup, true)
      return valid ? undefined : describe(everyError(value) ?? errors, name)
    } catch (error) {
      return `${name} could not be checked: ${messageOf(error)}`
    } finally {
      for (const key in formats) delete format[key]
    }
  }
}

/** The library lists an object's keys for each schema that it applies, so a wide object charges for each listing. */
function withMeteredKeys(value: Json, meter: Meter): Json {
  if (typeof value !== 'object' || value === null) return value
  const members = Object.values(value)
  const inner = members.map((member) => withMeteredKeys(member, meter))
  const same = inner.every((member, index) => member === members[index])
  if (!isObject(value)) return same ? value : inner
  const object = same ? value : Object.fromEntries(Object.keys(value).map((key, index) => [key, inner[index] as Json]))
  if (members.length < WIDE) return object
  return new Proxy(object, {
    ownKeys(target) {
      meter.spend(members.length * 2)
      return Reflect.ownKeys(target)
    },
  })
}

/** `uniqueItems` compares every item of a list with every other. */
function measure(value: Json): { size: number; comparisons: number } {
  const total = { size: 1, comparisons: 0 }
  if (typeof value !== 'object' || value === null) return total
  for (const member of Object.values(value)) {
    const { size, comparisons } = measure(member)
    total.size += size
    total.comparisons += comparisons
  }
  if (!isObject(value)) total.comparisons += value.length * total.size
  return total
}

const WRAPPERS = new Set([
  'properties',
  'items',
  'prefixItems',
  'allOf',
  '$ref',
  'additionalProperties',
  'unevaluatedProperties',
])

/** Reading an error's path makes a copy of it, and a path can be as long as the value. */
const MAX_PATHS_READ = 1_000_000

function describe(all: readonly OutputUnit[], name: string): string {
  let read = 0
  const errors = all.filter(({ instanceLocation }) => {
    read += instanceLocation.length
    return read <= MAX_PATHS_READ
  })
  const causes = errors.filter(({ keyword }) => !WRAPPERS.has(keyword))
  // The library also calls a declared property that failed "additional".
  const explained = new Set(errors.filter(({ keyword }) => keyword !== 'false').map((error) => error.instanceLocation))
  const lines = causes
    .filter(({ keyword, instanceLocation }) => keyword !== 'false' || !explained.has(instanceLocation))
    .map(({ keyword, instanceLocation, error }) => {
      const path = name + decodeURI(instanceLocation.slice(1)).replaceAll('/', '.')
      return `${path}: ${keyword === 'false' ? 'Not allowed.' : withOwnFormats(error)}`
    })
  const more = lines.length > MAX_REPORTED ? ` And ${lines.length - MAX_REPORTED} more.` : ''
  return lines.slice(0, MAX_REPORTED).join(' ') + more || `${name} does not fit its schema.`
}

const withOwnFormats = (error: string): string =>
  error
    .replace('format "pattern ', 'pattern "')
    .replace(/format "format ([\w-]+)"/, `format "$1", in up to ${LIMITS.formattedLength} characters`)
