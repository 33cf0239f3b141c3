import { format, type Schema, ucs2length } from '@cfworker/json-schema'
import { isObject, type Json } from '../base/json'
import { ANNOTATIONS } from './schema-format'

// The library spends most of its time on the paths of errors that it never reports. This passes the plain schemas of
// most contracts without that. It never refuses: where it gives false, the library decides, and says why.

export type Shortcut = (value: Json) => boolean

/** An object with this many keys is left to the library, where listing them is paid for. */
export const WIDE = 256

const unsure: Shortcut = () => false

/** `pay` is called wherever the library would apply a node, so that both count the same work. */
export function compileShortcut(schema: Schema | boolean, pay: (node: Schema) => void): Shortcut {
  if (typeof schema === 'boolean') return () => schema
  const tests = Object.keys(schema)
    .filter((keyword) => !ANNOTATIONS.includes(keyword))
    .map((keyword) => testOf(keyword, schema, (inner) => compileShortcut(inner, pay)))
  if (tests.includes(unsure)) return unsure
  return (value) => {
    pay(schema)
    return !(isObject(value) && Object.keys(value).length >= WIDE) && tests.every((test) => test(value))
  }
}

function testOf(keyword: string, schema: Schema, compile: (inner: Schema | boolean) => Shortcut): Shortcut {
  const given = schema[keyword]
  switch (keyword) {
    case 'type': {
      const types: string[] = [given].flat()
      return (value) => types.includes(typeOf(value)) || (types.includes('integer') && Number.isInteger(value))
    }
    case 'const':
      return (value) => value === given
    case 'enum':
      return (value) => given.includes(value)
    case 'minimum':
      return (value) => typeof value !== 'number' || value >= given
    case 'maximum':
      return (value) => typeof value !== 'number' || value <= given
    case 'exclusiveMinimum':
      return (value) => typeof value !== 'number' || value > given
    case 'exclusiveMaximum':
      return (value) => typeof value !== 'number' || value < given
    case 'minLength':
      return (value) => typeof value !== 'string' || ucs2length(value) >= given
    case 'maxLength':
      return (value) => typeof value !== 'string' || ucs2length(value) <= given
    case 'format':
      return (value) => typeof value !== 'string' || format[given]?.(value) === true
    case 'required':
      return (value) => !isObject(value) || given.every((key: string) => Object.hasOwn(value, key))
    case 'properties': {
      const members = Object.entries<Schema | boolean>(given).map(([key, inner]) => ({ key, test: compile(inner) }))
      return (value) =>
        !isObject(value) || members.every(({ key, test }) => !Object.hasOwn(value, key) || test(value[key] as Json))
    }
    case 'additionalProperties': {
      const [declared, test] = [schema.properties ?? {}, compile(given)]
      return (value) =>
        !isObject(value) || Object.keys(value).every((key) => Object.hasOwn(declared, key) || test(value[key] as Json))
    }
    case 'items': {
      const test = compile(given)
      return (value) => !Array.isArray(value) || value.every(test)
    }
    case 'minItems':
      return (value) => !Array.isArray(value) || value.length >= given
    case 'maxItems':
      return (value) => !Array.isArray(value) || value.length <= given
    case 'allOf': {
      const tests: Shortcut[] = given.map(compile)
      return (value) => tests.every((test) => test(value))
    }
    default:
      return unsure
  }
}

const typeOf = (value: Json): string => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)
